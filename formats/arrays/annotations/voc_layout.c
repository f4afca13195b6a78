/* Finds the XML files of Pascal VOC, their images and masks, and the lists that make the splits. */
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/finder.h"
#include "formats/arrays/annotations/voc.h"

#define MAX_ID_LIST GIB
#define PROBED_XML_BYTES (4 * KIB)

enum {
    MAX_PROBED_FILES = 3, /* So many XML files of each folder are looked at. */
    MAX_NEIGHBOURS = 32,
};

struct voc_finder {
    struct finder *finder;
    struct catalog *catalog;
    struct image_index outside; /* It is used if the images lie outside the finder's catalog. */
    struct image_index *images;
    struct buffer files; /* The XML files. */
    bool reads_masks;    /* The records are the photos with masks, and their boxes are not read. */
    bool has_images, has_masks;
    struct buffer lists;   /* The id_lists that have been read. */
    json_t *splits_of_ids; /* For each id, the index of the list in which it came first. */
    struct buffer path;
};

static void list_xml_files(struct voc_finder *voc)
{
    struct buffer text = {0};
    struct span folder = span_of_text("");
    size_t probed = 0, first = 0;
    bool is_voc = false;
    for (size_t i = 0; i < catalog_count(voc->catalog); i++) {
        const struct entry *entry = catalog_at(voc->catalog, i);
        if (!text_ends_with(entry->name, ".xml") || entry->kind != ENTRY_FILE || entry->left_as ||
            is_litter(entry->name) || (entry->damage && entry->damage->rule == RULE_UNSAFE_NAME))
            continue;
        if (!spans_are_equal(folder, path_folders(entry->name))) {
            voc->files.size = is_voc ? voc->files.size : first;
            folder = path_folders(entry->name);
            first = voc->files.size;
            probed = 0;
            is_voc = false;
        }
        if (!is_voc && probed++ < MAX_PROBED_FILES) {
            const char *start = read_start(&voc->finder->search, entry, PROBED_XML_BYTES, &text);
            is_voc = (strstr(start, "<annotation>") || strstr(start, "<annotation ")) &&
                     !strstr(start, "<imagesize>");
        }
        entries_add(&voc->files, entry);
    }
    voc->files.size = is_voc ? voc->files.size : first;
    buffer_free(&text);
}

static const char *path_of(struct voc_finder *voc, struct span root, const char *folder,
                           struct span id, const char *extension)
{
    voc->path.size = 0;
    buffer_printf(&voc->path, "%.*s%s%.*s%s", (int)span_size(root), root.at, folder,
                  (int)min_u64(span_size(id), PATH_MAX), id.at, extension);
    return buffer_text(&voc->path);
}

/* Of the images with the file's name, this takes the one whose path starts most like the file's. */
static struct entry *nearest_image(struct voc_finder *voc, const struct entry *file)
{
    struct image_range range = images_with_stem(voc->images, path_stem(file->name));
    while (voc->images->catalog == voc->catalog && range.end - range.at > MAX_NEIGHBOURS) {
        const ptrdiff_t quarter = (range.end - range.at) / 4;
        if (range.at[2 * quarter].entry < file)
            range.at += quarter;
        else
            range.end -= quarter;
    }
    struct entry *best = NULL;
    size_t best_score = 0;
    for (const struct indexed_image *at = range.at;
         at < range.end && at - range.at < MAX_NEIGHBOURS; at++) {
        const char *name = at->entry->name;
        const struct name_meaning meaning = meaning_of(path_folders(name));
        const enum split_rank split = split_of_folders(file->name);
        size_t score = 1;
        for (size_t i = 0; name[i] && name[i] == file->name[i]; i++)
            score += name[i] == '/';
        const bool is_mask = meaning.parts & NAMES_MASKS && !(meaning.parts & NAMES_IMAGES);
        if (score > best_score && !is_mask &&
            (!split || !meaning.split || split == meaning.split) &&
            spans_are_equal(path_stem(name), path_stem(file->name))) {
            best = at->entry;
            best_score = score;
        }
    }
    return best;
}

static struct entry *image_of_file(struct voc_finder *voc, const struct entry *file)
{
    static const char *const folders[] = {"JPEGImages/", "Data/", "images/"};
    const struct span stem = path_without_extension(file->name), none = span_of_text("");
    const char *annotations = strcasestr(file->name, "Annotations/");
    struct entry *image = image_at_stem(voc->images->catalog, path_of(voc, none, "", stem, ""));
    for (size_t i = 0; !image && annotations && i < COUNT_OF(folders); i++)
        image = image_at_stem(
            voc->images->catalog,
            path_of(voc, span_of(file->name, (size_t)(annotations - file->name)), folders[i],
                    (struct span){(const uint8_t *)annotations + strlen("Annotations/"), stem.end},
                    ""));
    return image ? image : nearest_image(voc, file);
}

static void attach(struct entry *image, struct entry *sidecar, const struct file_type *type)
{
    if (!sidecar || !is_free_file(sidecar))
        return;
    sidecar->left_as = type;
    sidecar->is_sidecar = true;
    sidecar->next_sidecar = image->next_sidecar;
    image->next_sidecar = sidecar;
}

/* Returns a record with the files that the id has below `root`. */
static struct annotated_image files_of_id(struct voc_finder *voc, struct span root, struct span id)
{
    struct annotated_image image = {
        .file = find_file_in(voc->catalog, span_of_text(""),
                             path_of(voc, root, "Annotations/", id, ".xml"))};
    image.image = image.file
                      ? image_of_file(voc, image.file)
                      : image_at_stem(voc->catalog, path_of(voc, root, "JPEGImages/", id, ""));
    image.mask = image_at_stem(voc->catalog, path_of(voc, root, "SegmentationClass/", id, ""));
    return image;
}

static void add_record(struct voc_finder *voc, struct annotated_image image, struct span root,
                       struct span id)
{
    static const struct file_type instances = {
        "instance masks", .use = USE_UNKNOWN,
        "a mask of single objects, which shardvet does not check"};
    static const struct file_type boxes = {"VOC annotations", .use = USE_SIDECAR};
    if (image.image)
        attach(image.image,
               image_at_stem(voc->catalog, path_of(voc, root, "SegmentationObject/", id, "")),
               &instances);
    if (voc->reads_masks && image.image)
        attach(image.image, image.file, &boxes);
    image.file = voc->reads_masks ? NULL : image.file;
    image.name = image.file ? image.file->name : image.name;
    if (!image.image && !image.message && voc->has_images) {
        image.fault = FAULT_MISSING_PART;
        image.message = "there is no image of the same name";
    }
    voc->has_masks |= image.mask != NULL;
    finder_add_image(voc->finder, image);
}

static void end_set(struct voc_finder *voc, const char *folder, const char *split)
{
    finder_add_set(voc->finder, (struct annotated_set){.base = {.folder = folder, .split = split},
                                                       .catalog = voc->images->catalog,
                                                       .has_images = voc->has_images,
                                                       .has_objects = !voc->reads_masks,
                                                       .has_masks = voc->has_masks});
    voc->has_masks = false;
}

struct id_list {
    struct entry *entry;
    struct span root, text;
    bool is_of_masks;
    bool is_split; /* Other lists, such as those of one class, are only kept in step by `clean`. */
    struct split_name split;
};

/* Returns true if the line is a record of the latest list. An id that came before is read again
 * only for --dedupe, so that it can be dropped from one list and stay in the other. */
static bool claim_id(struct voc_finder *voc, const struct id_list *list, struct span id,
                     size_t *leaks)
{
    const char *key = path_of(voc, list->root, "", id, "");
    const json_t *earlier = json_object_get(voc->splits_of_ids, key);
    /* trainval has the ids of two splits by design, and the tasks split the images differently. */
    const bool is_compared =
        !strcasestr(list->split.text, "trainval") && list->is_of_masks == voc->reads_masks;
    if (!earlier) {
        voc->finder->search.failed |=
            json_object_set_new_nocheck(
                voc->splits_of_ids, key,
                json_from_count(BUFFER_COUNT(&voc->lists, struct id_list) - 1)) != 0;
        return true;
    }
    const struct id_list *first =
        BUFFER_ITEMS(&voc->lists, struct id_list) + json_integer_value(earlier);
    const enum split_rank rank = split_rank(list->split.text),
                          first_rank = split_rank(first->split.text);
    const bool is_leak = is_compared && rank != first_rank;
    const bool is_read_again = voc->finder->search.gathering->dataset->dedupes &&
                               (first->entry == list->entry || (is_leak && rank && first_rank));
    *leaks += is_leak && !is_read_again;
    return is_read_again;
}

static void read_list(struct voc_finder *voc, const struct id_list *list)
{
    struct finder *finder = voc->finder;
    struct buffer parts = {0};
    struct span text = list->text, id;
    size_t leaks = 0;
    buffer_append(&voc->lists, list, sizeof *list);
    finder->search.failed |= voc->lists.failed;
    for (size_t number = 1; span_size(text) > 0 && !finder->search.failed; number++) {
        const struct span line = take_text_line(&text, &id);
        if (span_size(id) == 0)
            continue;
        struct annotated_image image = files_of_id(voc, list->root, id);
        if (!list->is_split && !image.file && !image.image) {
            id.end = id.at + min_u64(span_size(id), strcspn((const char *)id.at, " \t\n"));
            image = files_of_id(voc, list->root, id);
        }
        if (!list->is_split || !claim_id(voc, list, id, &leaks)) {
            const struct entry *file = image.image ? image.image : image.file;
            if (file)
                add_file_part(&parts, line, &file->is_kept);
            continue;
        }
        image.is_line_kept = add_record_line(finder, &parts, line);
        const char *lack = split_may_lack_labels(list->split.text) && image.image ? NULL
                           : list->is_of_masks
                               ? (image.mask ? NULL : "no mask in SegmentationClass")
                           : image.file ? NULL
                                        : "no file in Annotations";
        image.name = finder_text(finder, "%.*s", (int)min_u64(span_size(id), 200), id.at);
        image.fault = FAULT_MISSING_PART;
        image.message = lack ? finder_text(finder, "%.200s, line %zu: the id has %s",
                                           list->entry->name, number, lack)
                             : NULL;
        add_record(voc, image, list->root, id);
    }
    if (leaks > 0) {
        add_whole_finding(finder->notices, RULE_LEAK,
                          "%s has %s id%s of another split, and each was read only there",
                          finder_title(finder, list->entry), grouped(leaks).text, plural(leaks));
        notice_set_doubt(finder->notices, true);
    }
    list->entry->left_as = &description_file_type;
    finder_set_parts(finder, list->entry, &parts);
    if (list->is_split)
        end_set(voc, list->entry->name, list->split.text);
}

/* A list of one class has a second column of 1, 0 or -1. */
static bool has_second_column(struct span text)
{
    struct span line;
    take_text_line(&text, &line);
    const size_t size = span_size(line);
    return size > 2 && strchr("01", line.end[-1]) &&
           (line.end[-2] == ' ' || line.end[-2] == '\t' ||
            (line.end[-2] == '-' && line.end[-3] == ' '));
}

/* The lists of the task come first, and among them those that join other lists come last. */
static void read_lists(struct voc_finder *voc)
{
    const size_t passes = 5;
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < catalog_count(voc->catalog) && !voc->finder->search.failed; i++) {
            struct entry *entry = catalog_at(voc->catalog, i);
            const char *sets =
                text_ends_with(entry->name, ".txt") ? strstr(entry->name, "ImageSets/") : NULL;
            if (!sets || !is_free_file(entry) || is_litter(entry->name))
                continue;
            const char *task = sets + strlen("ImageSets/");
            const struct span stem = path_stem(entry->name);
            struct id_list list = {entry, span_of(entry->name, (size_t)(sets - entry->name)),
                                   .is_of_masks = text_starts_with(task, "Segmentation/"),
                                   .split = split_of_text(stem.at, span_size(stem))};
            const bool is_main = text_starts_with(task, "Main/") || !strchr(task, '/');
            const bool may_be_split = list.is_of_masks || (is_main && !voc->reads_masks);
            const size_t own_pass = !may_be_split ? passes - 1
                                                  : 2 * (size_t)list.is_of_masks +
                                                        (strcasestr(list.split.text, "trainval") ||
                                                         span_is(stem, "all"));
            if (own_pass != pass)
                continue;
            list.text = finder_read(voc->finder, entry, MAX_ID_LIST);
            skip_byte_order_mark(&list.text);
            list.is_split = may_be_split && !has_second_column(list.text);
            read_list(voc, &list);
        }
    }
}

/* Files that no list names are read too, as a split of their own if there are lists. */
static void add_unlisted(struct voc_finder *voc, bool has_lists)
{
    struct buffer *files = &voc->files;
    size_t count = 0;
    for (size_t i = 0; i < entries_count(files); i++) {
        if (!entries_at(files, i)->is_taken)
            BUFFER_ITEMS(files, struct entry *)[count++] = entries_at(files, i);
    }
    for (size_t first = 0, end; first < count; first = end) {
        const struct split_name split = split_of_entry(voc->finder, entries_at(files, first));
        for (end = first;
             end < count &&
             strcmp(split_of_entry(voc->finder, entries_at(files, end)).text, split.text) == 0;
             end++) {
            struct entry *file = entries_at(files, end);
            const char *folder = strstr(file->name, "Annotations/");
            const struct span root =
                span_of(file->name, folder ? (size_t)(folder - file->name) : 0);
            const struct span id = path_stem(file->name);
            add_record(voc,
                       (struct annotated_image){
                           .image = image_of_file(voc, file),
                           .file = file,
                           .mask = image_at_stem(voc->catalog,
                                                 path_of(voc, root, "SegmentationClass/", id, ""))},
                       root, id);
        }
        end_set(voc,
                common_folder(voc->finder, entries_at(files, first), entries_at(files, end - 1)),
                has_lists ? "unlisted" : split.text);
    }
}

static bool has_mask_lists(const struct catalog *catalog)
{
    bool is_found = false;
    for (size_t i = 0; !is_found && i < catalog_count(catalog); i++)
        is_found = strstr(catalog_at(catalog, i)->name, "ImageSets/Segmentation/") != NULL;
    return is_found;
}

static void seek_images_outside(struct voc_finder *voc)
{
    struct finder *finder = voc->finder;
    const char *root = finder->search.options->root, *prefix = "JPEGImages";
    struct stat status;
    if (root && stat(root, &status) != 0)
        search_refuse(&finder->search, "--root %s: there is no such folder", root);
    if (root && !finder->search.failed &&
        catalog_find_folder(voc->catalog, status.st_dev, status.st_ino))
        return;
    if (!root && finder->search.gathering->is_one_file) {
        const struct entry *file = entries_at(&voc->files, 0);
        const char *name = file->name;
        for (const char *const *extension = WORDS("jpg", "jpeg", "png", "bmp", "JPG", "JPEG");
             *extension; extension++) {
            if (stat(finder_text(finder, "%s/%.*s.%s", voc->catalog->path,
                                 (int)span_size(path_without_extension(name)), name, *extension),
                     &status) == 0)
                prefix = common_folder(finder, file, file);
        }
        root = finder_folder_on_disk(finder, prefix);
    }
    voc->outside.catalog = root ? finder_list_folder(finder, root, prefix) : NULL;
    voc->images = voc->outside.catalog ? &voc->outside : voc->images;
}

/* Only some photos have masks, so in that task the others are no loss. */
static void leave_other_files(const struct voc_finder *voc)
{
    for (size_t i = 0; i < catalog_count(voc->catalog); i++) {
        struct entry *entry = catalog_at(voc->catalog, i);
        if (is_free_file(entry) &&
            (strstr(entry->name, "JPEGImages/") || strstr(entry->name, "Annotations/")))
            entry->left_as = &ignored_file_type;
    }
}

void find_voc_sets(struct finder *finder)
{
    struct search *search = &finder->search;
    struct voc_finder voc = {
        .finder = finder, .catalog = search->catalog, .images = &finder->images};
    const size_t sets_before = search->gathering->bundles.size;
    list_xml_files(&voc);
    voc.reads_masks =
        voc.files.size == 0 || (is_stated(search, LAYOUT_MASKS) && !is_stated(search, LAYOUT_VOC));
    if (!voc.reads_masks || has_mask_lists(voc.catalog)) {
        voc.splits_of_ids = json_object();
        if (!voc.reads_masks)
            seek_images_outside(&voc);
        voc.has_images = voc.reads_masks;
        for (size_t i = 0; !voc.has_images && i < entries_count(&voc.files); i++)
            voc.has_images = image_of_file(&voc, entries_at(&voc.files, i)) != NULL;
        read_lists(&voc);
        if (voc.reads_masks)
            leave_other_files(&voc);
        else
            add_unlisted(&voc, search->gathering->bundles.size > sets_before);
    }
    search->failed |= voc.files.failed || voc.path.failed;
    json_decref(voc.splits_of_ids);
    buffer_free(&voc.lists);
    buffer_free(&voc.outside.items);
    buffer_free(&voc.files);
    buffer_free(&voc.path);
}
