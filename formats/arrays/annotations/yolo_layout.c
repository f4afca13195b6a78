/* Finds the splits of a YOLO dataset, and pairs its images with their label files. */
#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/yolo_finder.h"

#define PROBED_ROW_BYTES (16 * KIB)

enum {
    MAX_CONFIGS = 64,
    MAX_PROBED_FILES = 24,
};

static void print_with_labels_folder(struct buffer *out, const char *image,
                                     const char *images_folder)
{
    const size_t size = strlen(images_folder);
    const char *last = NULL;
    for (const char *at = image; (at = strstr(at, images_folder)); at++)
        last = at == image || at[-1] == '/' ? at : last;
    const char *rest = last ? last + size : image;
    buffer_append(out, image, last ? (size_t)(last - image) : 0);
    buffer_print(out, last ? "labels/" : "");
    buffer_append(out, rest, span_size(path_without_extension(rest)));
    buffer_print(out, ".txt");
}

void print_label_path(struct buffer *out, const char *image)
{
    print_with_labels_folder(out, image, "images/");
}

/* Darknet also pairs JPEGImages with labels. */
static struct entry *label_of(struct yolo_finder *yolo, const struct entry *image)
{
    struct entry *label = NULL;
    for (size_t i = 0; !label && i < 1 + (strstr(image->name, "JPEGImages/") != NULL); i++) {
        yolo->path.size = 0;
        print_with_labels_folder(&yolo->path, image->name, i ? "JPEGImages/" : "images/");
        label = catalog_find(yolo->catalog, buffer_text(&yolo->path));
    }
    return label && label->kind == ENTRY_FILE ? label : NULL;
}

void yolo_add_image(struct yolo_finder *yolo, struct entry *entry, bool *is_line_kept)
{
    struct annotated_image image = {.image = entry, .file = label_of(yolo, entry)};
    image.is_line_kept = is_line_kept;
    entry->folder_splits += !is_line_kept;
    if (image.file && image.file->is_taken && !entry->is_taken) {
        image.fault = FAULT_ANNOTATION_FLAW;
        image.message = finder_text(
            yolo->finder, "an image with another extension has the same label file, %.200s",
            image.file->name);
    }
    finder_add_image(yolo->finder, image);
}

/* Counts the files among a sample that start with a row of labels, and with a plain box. */
static size_t probe_labels(struct finder *finder, const struct buffer *labels, size_t *boxes)
{
    struct buffer text = {0};
    const size_t count = entries_count(labels);
    size_t rows = 0;
    *boxes = 0;
    for (size_t i = 0; i < count; i += step_for(count, MAX_PROBED_FILES)) {
        const size_t numbers = count_first_row(
            read_start(&finder->search, entries_at(labels, i), PROBED_ROW_BYTES, &text));
        rows += numbers > 0;
        *boxes += numbers == YOLO_BOX_NUMBERS;
    }
    finder->search.failed |= labels->failed;
    buffer_free(&text);
    return rows;
}

void yolo_end_set(struct yolo_finder *yolo, const char *folder, const char *split, bool has_images)
{
    struct finder *finder = yolo->finder;
    struct yolo_task task = yolo->config.task;
    struct buffer labels = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&finder->set_images, struct annotated_image); i++) {
        const struct entry *file =
            BUFFER_ITEMS(&finder->set_images, struct annotated_image)[i].file;
        if (file && file->place.size > 0)
            entries_add(&labels, file);
    }
    size_t boxes;
    const size_t rows = probe_labels(finder, &labels, &boxes);
    task.has_boxes = 2 * boxes > rows;
    if (labels.size == 0 && finder->set_images.size > 0 && split_rank(split) == RANK_VALIDATION)
        add_whole_finding(&finder->set_notices, RULE_MISSING_PART,
                          "no image of %s has a label file, so all would be taken for background",
                          split);
    buffer_free(&labels);
    yolo->sets += finder->set_images.size > 0;
    finder_add_set(finder, (struct annotated_set){.base = {.folder = folder, .split = split},
                                                  .catalog = yolo->catalog,
                                                  .classes = yolo->config.classes,
                                                  .has_images = has_images,
                                                  .has_objects = true,
                                                  .priv = arena_copy(&finder->search.catalog->texts,
                                                                     &task, sizeof task)});
}

static bool is_class_file(const char *name)
{
    return is_one_of_any_case(path_last_part(name), WORDS("classes.txt")) ||
           text_ends_with(name, ".names");
}

static bool lies_among_labels(const char *name)
{
    return meaning_of(path_folders(name)).parts & NAMES_MASKS;
}

static void list_labels(struct yolo_finder *yolo, struct buffer *labels)
{
    const struct search *search = &yolo->finder->search;
    for (size_t i = 0; i < catalog_count(yolo->catalog); i++) {
        const struct entry *entry = catalog_at(yolo->catalog, i);
        if (text_ends_with(entry->name, ".txt") && is_free_file(entry) && !is_litter(entry->name) &&
            !is_class_file(entry->name) &&
            (lies_among_labels(entry->name) ||
             (yolo->catalog == search->catalog && sample_of_same_name(search, i)) ||
             (!strchr(entry->name, '/') &&
              strcmp(path_last_part(search->gathering->name), "labels") == 0)))
            entries_add(labels, entry);
    }
}

/* Makes a set of each run of entries whose folders name the same split. */
static void add_runs(struct yolo_finder *yolo, const struct buffer *entries, bool are_images)
{
    for (size_t first = 0, end; first < entries_count(entries); first = end) {
        const struct split_name split = split_of_entry(yolo->finder, entries_at(entries, first));
        for (end = first;
             end < entries_count(entries) &&
             strcmp(split_of_entry(yolo->finder, entries_at(entries, end)).text, split.text) == 0;
             end++) {
            struct entry *entry = entries_at(entries, end);
            if (are_images)
                yolo_add_image(yolo, entry, NULL);
            else
                finder_add_image(yolo->finder,
                                 (struct annotated_image){.name = entry->name, .file = entry});
        }
        yolo_end_set(
            yolo,
            common_folder(yolo->finder, entries_at(entries, first), entries_at(entries, end - 1)),
            split.text, are_images);
    }
}

/* Without a description, an image belongs to the dataset if it lies under `images`, or if any image
 * of its folder has a label file. */
static void list_images(struct yolo_finder *yolo, struct buffer *images)
{
    const struct search *search = &yolo->finder->search;
    json_t *folders = json_object();
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < catalog_count(yolo->catalog); i++) {
            struct entry *entry = catalog_at(yolo->catalog, i);
            const size_t size = span_size(path_folders(entry->name));
            if (!is_image_entry(entry) || is_hidden(entry->name) ||
                (yolo->catalog == search->catalog && !search->is_sample[i] && !entry->is_unwanted))
                continue;
            const bool is_known = json_object_getn(folders, entry->name, size);
            if (pass == 0 && !is_known &&
                (meaning_of(path_folders(entry->name)).parts & NAMES_IMAGES ||
                 label_of(yolo, entry)))
                images->failed |=
                    json_object_setn_new_nocheck(folders, entry->name, size, json_null()) != 0;
            if (pass == 1 && is_known)
                entries_add(images, entry);
        }
    }
    json_decref(folders);
    yolo->finder->search.failed |= images->failed;
}

static void add_undescribed_sets(struct yolo_finder *yolo, const struct buffer *labels)
{
    struct buffer images = {0};
    for (size_t i = 0; !yolo->config.classes.names && i < catalog_count(yolo->catalog); i++) {
        struct entry *entry = catalog_at(yolo->catalog, i);
        if (is_free_file(entry) && is_class_file(entry->name) && !is_litter(entry->name)) {
            yolo_read_class_file(yolo, entry);
            break;
        }
    }
    list_images(yolo, &images);
    add_runs(yolo, images.size > 0 ? &images : labels, images.size > 0);
    buffer_free(&images);
}

/* Ultralytics leaves caches beside the labels and the images. They are never loaded. */
static void describe_other_files(struct yolo_finder *yolo, const struct buffer *labels)
{
    const struct entry *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < entries_count(labels); i++) {
        struct entry *label = entries_at(labels, i);
        if (!is_free_file(label))
            continue;
        label->left_as = &ignored_file_type;
        first = first ? first : label;
        count++;
    }
    if (first)
        add_whole_finding(yolo->finder->notices, RULE_ANNOTATION_FLAW,
                          "%s label file%s, such as %s, belong%s to no image of a split, and %s "
                          "not checked; the label of images/X.jpg is labels/X.txt",
                          grouped(count).text, plural(count), finder_title(yolo->finder, first),
                          count == 1 ? "s" : "", count == 1 ? "was" : "were");
    for (size_t i = 0; i < catalog_count(yolo->catalog); i++) {
        struct entry *entry = catalog_at(yolo->catalog, i);
        if (is_free_file(entry) && (text_ends_with(entry->name, ".cache") ||
                                    (text_ends_with(entry->name, ".npy") &&
                                     yolo->catalog == yolo->finder->search.catalog &&
                                     sample_of_same_name(&yolo->finder->search, i))))
            entry->left_as = &ignored_file_type;
    }
}

static void end_config(struct yolo_finder *yolo, bool is_used)
{
    if (is_used)
        notices_copy(yolo->finder->notices, &yolo->config.notices);
    if (is_used && yolo->config.entry) {
        yolo->config.entry->left_as = &description_file_type;
        yolo_set_config_parts(yolo);
    }
    yolo_config_free(&yolo->config);
    yolo->config = (struct yolo_config){0};
    buffer_free(&yolo->replacements);
}

static void list_configs(const struct search *search, struct buffer *configs)
{
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0;
             i < catalog_count(search->catalog) && entries_count(configs) < MAX_CONFIGS; i++) {
            const struct entry *entry = catalog_at(search->catalog, i);
            const bool may_be_config = text_ends_with(entry->name, ".yaml") ||
                                       text_ends_with(entry->name, ".yml") ||
                                       text_ends_with(entry->name, ".data");
            if (may_be_config && entry->kind == ENTRY_FILE && !entry->left_as &&
                !is_litter(entry->name) &&
                word_is_one_of(path_stem(entry->name), WORDS("data", "dataset")) == (pass == 0))
                entries_add(configs, entry);
        }
    }
}

/* Text files may be captions, so labels that are all garbage are known by their folder. */
static bool are_yolo_labels(struct yolo_finder *yolo, const struct buffer *labels)
{
    size_t boxes;
    return probe_labels(yolo->finder, labels, &boxes) > 0 ||
           (entries_count(labels) > 1 && folder_root(&yolo->finder->search).samples > 0 &&
            name_has_word(path_folders(entries_at(labels, 0)->name), WORDS("labels")));
}

static bool has_images_folder(const struct catalog *catalog)
{
    bool is_found = false;
    for (size_t i = 0; !is_found && i < catalog_count(catalog); i++)
        is_found = text_starts_with(catalog_at(catalog, i)->name, "images/") ||
                   strstr(catalog_at(catalog, i)->name, "/images/");
    return is_found;
}

/* Of several descriptions in one folder, only the first is used. */
static bool is_beside_earlier(struct finder *finder, const struct buffer *configs, size_t index)
{
    const struct entry *entry = entries_at(configs, index);
    for (size_t i = 0; i < index; i++) {
        const struct entry *earlier = entries_at(configs, i);
        if (earlier->left_as &&
            spans_are_equal(path_folders(earlier->name), path_folders(entry->name))) {
            add_note(finder->notices,
                     "%s describes a dataset too, and was not used. Give it by itself to check "
                     "that one.",
                     finder_title(finder, entry));
            return true;
        }
    }
    return false;
}

void find_yolo_sets(struct finder *finder)
{
    struct yolo_finder yolo = {.finder = finder};
    struct buffer configs = {0}, labels = {0};
    const bool is_one_file = finder->search.gathering->is_one_file;
    yolo_use_catalog(&yolo, finder->search.catalog);
    list_configs(&finder->search, &configs);
    list_labels(&yolo, &labels);
    /* A dataset for classification has a description too, and neither of these. */
    const bool may_be_described =
        is_one_file || labels.size > 0 || (!finder->first && has_images_folder(yolo.catalog));
    for (size_t i = 0; may_be_described && i < entries_count(&configs) && !finder->search.failed;
         i++) {
        const size_t before = yolo.sets;
        if (read_yolo_config(finder, entries_at(&configs, i), &yolo.config) &&
            !is_beside_earlier(finder, &configs, i)) {
            yolo_add_described_sets(&yolo);
            if (is_one_file)
                list_labels(&yolo, &labels);
            if (yolo.sets == 0 && labels.size > 0)
                add_undescribed_sets(&yolo, &labels);
            if (yolo.sets == 0 && is_one_file)
                search_refuse(&finder->search, "%s names no folder or list of images that exists",
                              yolo.config.entry->name);
        }
        end_config(&yolo, yolo.sets > before);
    }
    if (yolo.sets == 0 && !is_one_file && are_yolo_labels(&yolo, &labels)) {
        add_undescribed_sets(&yolo, &labels);
        end_config(&yolo, true);
    }
    if (yolo.sets > 0)
        describe_other_files(&yolo, &labels);
    finder->search.failed |= configs.failed || labels.failed || yolo.path.failed;
    buffer_free(&configs);
    buffer_free(&labels);
    buffer_free(&yolo.path);
}
