/* Finds the COCO files of a folder, and the images that they name. */
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/coco.h"
#include "formats/arrays/annotations/finder.h"
#include "formats/arrays/csv/locator.h"
#include "formats/io/spool.h"

enum {
    MAX_PROBED_NAMES = 64,
    MAX_MATCHES = 256, /* No more folders than this are compared for one name. */
    MAX_MISSES = 64, /* After so many other JSON files in a row, the rest of a folder is skipped. */
};

struct coco_file {
    struct finder *finder;
    struct entry *entry;
    struct coco_index index;
    struct split_name split;
    struct image_index outside; /* It is used if the images lie outside the finder's catalog. */
    struct image_index *images;
    const char *top;  /* The resolved path of the images' catalog, and a slash. */
    const char *base; /* The folder of that catalog from which the names start, or NULL. */
};

static bool looks_like_coco(const char *text)
{
    return strstr(text, "\"category_id\"") || strstr(text, "\"supercategory\"") ||
           (strstr(text, "\"images\"") &&
            (strstr(text, "\"file_name\"") || strstr(text, "\"coco_url\""))) ||
           (strstr(text, "\"annotations\"") &&
            (strstr(text, "\"image_id\"") || strstr(text, "\"segmentation\"") ||
             strstr(text, "\"categories\"")));
}

/* Gives a name as a path below some folder. Returns false if there is no such path. */
static bool relative_name(const struct coco_file *file, const char *name, char out[PATH_MAX])
{
    if (!name || !join_normalised("", name, true, out))
        return false;
    const size_t size = file->top && text_starts_with(out, file->top) ? strlen(file->top) : 0;
    memmove(out, out + size, strlen(out + size) + 1);
    return *out && *out != '/';
}

static size_t common_start(const char *a, const char *b)
{
    size_t size = 0, folders = 0;
    for (; a[size] && a[size] == b[size]; size++)
        folders += a[size] == '/';
    return folders;
}

/* Rates how well a folder suits the file: train2017 suits instances_train2017.json. */
static size_t suitability(const struct coco_file *file, const char *base)
{
    const struct name_meaning meaning = meaning_of(span_of_text(base));
    const enum split_rank split = split_rank(file->split.text);
    const size_t by_name = span_is(path_folders(file->entry->name), base)                   ? 6
                           : meaning.parts & NAMES_MASKS && !(meaning.parts & NAMES_IMAGES) ? 0
                           : strcasecmp(split_of_path(base).text, file->split.text) == 0 && split
                               ? 5
                           : meaning.split == split ? 4
                           : !meaning.split         ? 3
                                                    : 1;
    return 2 * (by_name * PATH_MAX + common_start(base, file->entry->name)) +
           (meaning.parts == NAMES_IMAGES);
}

/* Counts, for each folder, how many of a sample of the names lead to an image from there. */
static json_t *count_bases(struct coco_file *file)
{
    json_t *counts = json_object();
    const size_t count = file->index.image_count;
    char name[PATH_MAX];
    for (size_t i = 0; counts && i < count; i += step_for(count, MAX_PROBED_NAMES)) {
        if (!relative_name(file, file->index.images[i].file_name, name))
            continue;
        const char *ending = name;
        while (text_starts_with(ending, "../"))
            ending += strlen("../");
        const struct image_range range = images_with_stem(file->images, path_stem(name));
        for (const struct indexed_image *at = range.at;
             at < range.end && at - range.at < MAX_MATCHES; at++) {
            const char *path = at->entry->name;
            const size_t size = strlen(path) - min_u64(strlen(path), strlen(ending));
            if (strcmp(path + size, ending) != 0 || (size > 0 && path[size - 1] != '/'))
                continue;
            const struct span base =
                ending > name ? path_folders(file->entry->name) : span_of(path, size);
            const uint64_t seen =
                count_of(json_object_getn(counts, (const char *)base.at, span_size(base)));
            file->finder->search.failed |=
                json_object_setn_new_nocheck(counts, (const char *)base.at, span_size(base),
                                             json_from_count(seen + 1)) != 0;
        }
    }
    file->finder->search.failed |= !counts;
    return counts;
}

static void choose_base(struct coco_file *file)
{
    json_t *counts = count_bases(file), *count;
    const char *base, *best = NULL, *rival = NULL;
    uint64_t most = 0;
    json_object_foreach (counts, base, count)
        most = max_u64(most, count_of(count));
    json_object_foreach (counts, base, count) {
        if (2 * count_of(count) < most ||
            (best && suitability(file, base) < suitability(file, best)))
            continue;
        rival = best && suitability(file, base) == suitability(file, best) ? best : NULL;
        best = base;
    }
    if (rival)
        search_refuse(&file->finder->search,
                      "the names in %.200s fit the images of both %.200s and %.200s; --root says "
                      "which folder is meant",
                      file->entry->name, *rival ? rival : "./", *best ? best : "./");
    file->base = best ? finder_text(file->finder, "%s", best) : NULL;
    json_decref(counts);
}

static size_t count_on_disk(struct coco_file *file, const char *folder)
{
    const size_t count = file->index.image_count;
    size_t found = 0;
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < count; i += step_for(count, MAX_PROBED_NAMES)) {
        const char *name = file->index.images[i].file_name;
        found += name && *name != '/' && join_normalised(folder, name, false, path) &&
                 stat(path, &status) == 0;
    }
    return found;
}

static void use_folder_on_disk(struct coco_file *file, const char *path, const char *prefix)
{
    file->outside.catalog = finder_list_folder(file->finder, path, prefix);
    file->images = file->outside.catalog ? &file->outside : file->images;
    file->base = "";
}

/* Nothing beside a file that is given by itself has been listed, so the usual places are tried. */
static void seek_images_on_disk(struct coco_file *file)
{
    struct finder *finder = file->finder;
    const char *name = file->entry->name;
    const struct span stem = path_stem(name);
    const uint8_t *last_word = memrchr(stem.at, '_', span_size(stem));
    const uint8_t *start = last_word ? last_word + 1 : stem.at;
    const char *subset = finder_text(finder, "%.*s", (int)(stem.end - start), start);
    const char *const folders[] = {
        finder_text(finder, "%.*s", (int)span_size(path_folders(name)), name),
        subset,
        finder_text(finder, "images/%s", subset),
        finder_text(finder, "%s/images", subset),
        file->split.text,
        finder_text(finder, "images/%s", file->split.text),
        "images",
        "JPEGImages",
        "data",
        ""};
    size_t best = 0, most = 0;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path =
            text_starts_with(subset, "..") ? NULL : finder_folder_on_disk(finder, folders[i]);
        const size_t count = path ? count_on_disk(file, path) : 0;
        best = count > 2 * most ? i : best;
        most = count > 2 * most ? count : most;
    }
    char prefix[PATH_MAX];
    if (most > 0 && join_normalised("", folders[best], true, prefix))
        use_folder_on_disk(file, finder_folder_on_disk(finder, prefix), prefix);
}

static void use_root(struct coco_file *file, const char *root)
{
    struct finder *finder = file->finder;
    const struct catalog *catalog = finder->search.catalog;
    char relative[PATH_MAX];
    struct stat status;
    const bool is_on_disk = stat(root, &status) == 0 && S_ISDIR(status.st_mode);
    const struct entry *folder =
        is_on_disk ? catalog_find_folder(catalog, status.st_dev, status.st_ino) : NULL;
    if (folder) {
        file->base = folder->name;
    } else if (is_on_disk) {
        char *path = path_resolve(root);
        use_folder_on_disk(file, root, path ? path_last_part(path) : "images");
        free(path);
    } else if (join_normalised("", root, true, relative) && catalog_has_folder(catalog, relative)) {
        file->base = finder_text(finder, "%s", relative);
    } else {
        search_refuse(&finder->search, "--root %s: there is no such folder", root);
    }
}

static void find_top(struct coco_file *file)
{
    const struct catalog *catalog = file->images->catalog;
    char *path = catalog->is_archive ? NULL : path_resolve(catalog->path);
    file->top = path ? finder_text(file->finder, "%s/", path) : NULL;
    free(path);
}

/* Returns an image whose name differs only in its separators, letter case, extension or folder. */
static const struct entry *find_similar(struct coco_file *file, const char *name)
{
    const char *backslash = strrchr(name, '\\');
    const struct image_range range =
        images_with_stem(file->images, path_stem(backslash ? backslash + 1 : name));
    return range.at < range.end ? range.at->entry : NULL;
}

static void find_image_fault(struct coco_file *file, const struct coco_image *listed,
                             struct annotated_image *image)
{
    struct finder *finder = file->finder;
    const bool has_size =
        listed->width > 0 && listed->height > 0 && isfinite(listed->width + listed->height);
    const char *flaw = !listed->id ? "has no \"id\""
                       : listed->is_id_repeated
                           ? "has the same id as another, so the two cannot be told apart"
                       : file->base && !listed->file_name ? "has no \"file_name\""
                       : !has_size && file->index.kind == COCO_OBJECTS
                           ? "has no \"width\" and \"height\" that are numbers above 0"
                           : NULL;
    if (flaw) {
        image->fault = FAULT_ANNOTATION_INVALID;
        image->message = finder_text(finder, "%.200s: image %s %s", file->entry->name,
                                     listed->id ? listed->id : image->name, flaw);
    } else if (file->base && !image->image) {
        const struct entry *similar = find_similar(file, listed->file_name);
        image->fault = FAULT_MISSING_PART;
        image->message = finder_text(
            finder, "%.200s: the file of image %s is not in %.200s%s%.200s", file->entry->name,
            listed->id, *file->base ? file->base : file->images->catalog->path,
            similar ? "; a file with a similar name is " : "", similar ? similar->name : "");
    }
}

static void add_images(struct coco_file *file)
{
    char name[PATH_MAX];
    for (size_t i = 0; i < file->index.image_count && !file->finder->search.failed; i++) {
        const struct coco_image *listed = &file->index.images[i];
        struct annotated_image image = {.number = i, .name = listed->file_name};
        if (!image.name)
            image.name =
                finder_text(file->finder, "image %s", listed->id ? listed->id : "without an id");
        if (file->base && relative_name(file, listed->file_name, name))
            image.image =
                find_file_in(file->images->catalog,
                             span_of_text(*listed->file_name == '/' ? "" : file->base), name);
        find_image_fault(file, listed, &image);
        finder_add_image(file->finder, image);
    }
}

static bool has_similar_images(struct coco_file *file)
{
    const size_t count = file->index.image_count;
    bool is_found = false;
    for (size_t i = 0; !is_found && i < count; i += step_for(count, MAX_PROBED_NAMES))
        is_found =
            file->index.images[i].file_name && find_similar(file, file->index.images[i].file_name);
    return is_found;
}

static void add_coco_set(struct coco_file *file, const struct place *source)
{
    struct finder *finder = file->finder;
    const struct gathering *gathering = finder->search.gathering;
    char task[NAME_SIZE];
    split_in_name(finder_text(finder, "%.100s", path_last_part(file->entry->name)), task);
    file->split = split_of_path(file->entry->name);
    file->split = file->split.text[0] ? file->split
                                      : split_of_folder(gathering->name, strlen(gathering->name));
    find_top(file);
    if (finder->search.options->root)
        use_root(file, finder->search.options->root);
    else if (gathering->is_one_file)
        seek_images_on_disk(file);
    else
        choose_base(file);
    find_top(file);
    /* If the images are there under other names, each record says so. */
    if (!file->base && has_similar_images(file))
        file->base = "";
    add_images(file);
    file->entry->is_taken = true;
    finder_add_set(
        finder,
        (struct annotated_set){
            .base = {.folder = file->entry->name, .split = file->split.text, .size = source->size},
            .catalog = file->images->catalog,
            .source = *source,
            .classes = file->index.classes,
            .task = finder_text(finder, "%.*s", (int)strcspn(task, "0123456789"), task),
            .has_images = file->base != NULL,
            .has_objects = file->index.kind == COCO_OBJECTS,
            .priv = arena_copy(&finder->search.catalog->texts, &file->index, sizeof file->index)});
}

/* Opens the file so that it can be read at any offset. A compressed member is unpacked first. */
static struct stream *open_plain(struct finder *finder, const struct entry *entry,
                                 struct place *place)
{
    struct search *search = &finder->search;
    const atomic_bool *cancelled = search->gathering->dataset->cancelled;
    struct stream *stream = stream_open(&entry->place, cancelled);
    struct damage damage = {0};
    struct error cause;
    if (!(stream || fail_errno(&cause, "cannot open")) ||
        !spool_stream(search->gathering->spool, stream, place, &damage, &cause))
        search_refuse(search, "%s: %s", entry->name, cause.message);
    stream_close(stream);
    if (damage.records)
        add_whole_finding(&finder->set_notices, damage.rule, "%s", damage.message);
    stream = search->failed ? NULL : stream_open(place, cancelled);
    if (!stream)
        search_refuse(search, "cannot open %s: %s", entry->name, errno_text(errno).text);
    return stream;
}

static void read_coco_file(struct finder *finder, struct entry *entry, bool is_likely)
{
    static const struct file_type unread[] = {
        [COCO_WITHOUT_BOXES] = {"COCO annotations without boxes", .use = USE_DATA,
                                "a COCO file whose annotations have neither boxes nor captions"},
        [COCO_PANOPTIC] = {"panoptic annotations", .use = USE_DATA,
                           "a panoptic COCO file, which shardvet does not read"},
        [COCO_RESULTS] = {"COCO results", .use = USE_UNKNOWN,
                          "a list of a model's detections, and no dataset"}};
    struct coco_file file = {.finder = finder, .entry = entry, .images = &finder->images};
    struct place place;
    struct stream *stream = open_plain(finder, entry, &place);
    if (stream)
        read_coco_index(finder, entry->name, &stream->source, &file.index);
    stream_close(stream);
    if (!is_likely && file.index.kind <= COCO_IMAGES_ALONE && file.index.image_count == 0)
        file.index.kind = NOT_COCO;
    if (file.index.kind > COCO_IMAGES_ALONE) {
        entry->left_as = file.index.kind == NOT_COCO ? NULL : &unread[file.index.kind];
        notices_free(&finder->set_notices);
    } else if (!finder->search.failed && !*finder->search.gathering->dataset->cancelled) {
        add_coco_set(&file, &place);
    }
    buffer_free(&file.outside.items);
}

void find_coco_sets(struct finder *finder)
{
    struct search *search = &finder->search;
    struct buffer text = {0};
    struct span folder = span_of_text("");
    for (size_t i = 0, misses = 0; i < catalog_count(search->catalog) && !search->failed; i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (!text_ends_with(entry->name, ".json") || !is_free_file(entry) ||
            is_litter(entry->name) || sample_of_same_name(search, i))
            continue;
        misses *= spans_are_equal(folder, path_folders(entry->name));
        folder = path_folders(entry->name);
        const bool is_named_so = name_has_word(path_stem(entry->name), WORDS("coco", "instances"));
        if (misses >= MAX_MISSES && !is_named_so)
            continue;
        const char *start = read_start(search, entry, PROBED_BYTES, &text);
        const bool is_likely =
            looks_like_coco(start) ||
            (is_named_so && (strstr(start, "\"info\"") || text_starts_with(start, UTF16LE_MARK)));
        /* Other keys may fill the start of a file. */
        const bool is_possible = entry->place.size > PROBED_BYTES &&
                                 start[strspn(start, " \t\r\n")] == '{' &&
                                 (is_named_so || search->gathering->is_one_file ||
                                  meaning_of(span_of_text(entry->name)).parts & NAMES_MASKS);
        if (is_likely || is_possible)
            read_coco_file(finder, entry, is_likely);
        misses = entry->is_taken ? 0 : misses + 1;
    }
    buffer_free(&text);
}
