#include "formats/arrays/annotations/finder.h"

#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"

const struct file_type description_file_type = {.use = USE_DOCUMENT, .is_read = true};
const struct file_type ignored_file_type = {.use = USE_COMPANION};

const char *finder_text(struct finder *finder, const char *format, ...)
{
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    const char *kept = move_to_arena(&finder->search, &text);
    return kept ? kept : "";
}

static const char *const *keep_strings(struct finder *finder, const struct buffer *strings)
{
    struct buffer kept = {.failed = strings->failed};
    for (size_t i = 0; i < strings_count(strings); i++) {
        const char *text = finder_text(finder, "%s", strings_get(strings, i));
        buffer_append(&kept, (const void *)&text, sizeof text);
    }
    return (const char *const *)move_to_arena(&finder->search, &kept);
}

struct class_list finder_classes(struct finder *finder, const struct buffer *names,
                                 const struct buffer *ids)
{
    const struct class_list classes = {.names = keep_strings(finder, names),
                                       .ids = ids ? keep_strings(finder, ids) : NULL,
                                       .count = strings_count(names)};
    return finder->search.failed || finder->search.catalog->texts.failed || classes.count == 0
               ? (struct class_list){0}
               : classes;
}

const char *finder_title(struct finder *finder, const struct entry *entry)
{
    const struct catalog *catalog = finder->search.catalog;
    return catalog->is_archive ? finder_text(finder, "%s: %s", catalog->path, entry->name)
                               : entry->place.path;
}

struct catalog *finder_list_folder(struct finder *finder, const char *path, const char *prefix)
{
    struct gathering *gathering = finder->search.gathering;
    struct catalog *catalog =
        finder->search.failed ? NULL : gathering->list_folder(gathering, path);
    const char *top = finder->search.catalog->mirror;
    if (catalog)
        catalog->mirror = finder_text(finder, "%s%s%s", top, *top && *prefix ? "/" : "", prefix);
    else if (!finder->search.failed)
        finder->search.failed = finder->search.is_refused = true;
    return catalog;
}

const char *finder_folder_on_disk(struct finder *finder, const char *relative)
{
    struct stat status;
    const char *path = *relative == '/' ? relative
                       : *relative
                           ? finder_text(finder, "%s/%s", finder->search.catalog->path, relative)
                           : finder->search.catalog->path;
    return !finder->search.catalog->is_archive && stat(path, &status) == 0 &&
                   S_ISDIR(status.st_mode)
               ? path
               : NULL;
}

void add_file_part(struct buffer *parts, struct span text, const bool *is_kept)
{
    buffer_append(parts, &(struct file_part){text, is_kept}, sizeof(struct file_part));
}

bool *add_record_line(struct finder *finder, struct buffer *parts, struct span line)
{
    if (!finder->search.gathering->dataset->is_cleaned)
        return NULL;
    bool *is_kept = arena_zeros(&finder->search.catalog->texts, sizeof *is_kept);
    finder->search.failed |= !is_kept;
    add_file_part(parts, line, is_kept);
    return is_kept;
}

void finder_set_parts(struct finder *finder, struct entry *entry, struct buffer *parts)
{
    if (finder->search.gathering->dataset->is_cleaned && !entry->parts) {
        buffer_append(parts, &(struct file_part){0}, sizeof(struct file_part));
        entry->parts = move_to_arena(&finder->search, parts);
    }
    buffer_free(parts);
}

struct span finder_read(struct finder *finder, const struct entry *entry, size_t limit)
{
    struct buffer text = {0};
    read_start(&finder->search, entry, limit + 1, &text);
    const bool is_too_large = text.size > limit, is_cut = text.size < entry->place.size;
    if (is_too_large)
        add_whole_finding(finder->notices, RULE_TOO_LARGE, "%s has more than the limit of %s MiB",
                          finder_title(finder, entry), grouped(limit / MIB).text);
    else if (is_cut || entry->damage)
        add_whole_finding(finder->notices, RULE_UNREADABLE, "%s cannot be read to its end",
                          finder_title(finder, entry));
    const size_t size = text.size = is_too_large || is_cut ? 0 : text.size;
    const char *kept = move_to_arena(&finder->search, &text);
    return kept ? span_of(kept, size) : span_of_text("");
}

struct split_name split_of_entry(const struct finder *finder, const struct entry *entry)
{
    const char *top = path_last_part(finder->search.gathering->name);
    struct split_name split = split_of_folder(top, strlen(top));
    for (const char *at = entry->name, *end; (end = strchr(at, '/')); at = end + 1) {
        const struct split_name inner = split_of_folder(at, (size_t)(end - at));
        split = inner.text[0] ? inner : split;
    }
    return split;
}

const char *common_folder(struct finder *finder, const struct entry *first,
                          const struct entry *last)
{
    size_t size = 0;
    for (size_t i = 0; first->name[i] && first->name[i] == last->name[i]; i++)
        size = first->name[i] == '/' ? i : size;
    return finder_text(finder, "%.*s", (int)size, first->name);
}

void finder_add_image(struct finder *finder, struct annotated_image image)
{
    struct entry *const files[] = {image.image, image.file, image.mask};
    /* --include and --exclude choose among the records by their images. */
    const struct entry *chosen = image.image ? image.image : image.file;
    const bool is_wanted = !chosen || !chosen->is_unwanted;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i] && is_wanted) {
            files[i]->is_shared = files[i]->is_taken;
            files[i]->is_taken = true;
        } else if (files[i] && !files[i]->is_taken) {
            files[i]->is_unwanted = true;
        }
    }
    image.name = image.image ? image.image->name : image.name;
    if (is_wanted)
        buffer_append(&finder->set_images, &image, sizeof image);
}

static size_t common_folder_size(const struct annotated_set *set)
{
    const char *first = NULL;
    size_t size = 0;
    for (size_t i = 0; i < set->count; i++) {
        const char *name = set->images[i].name;
        if (set->has_images && !set->images[i].image)
            continue;
        size = first ? size : strlen(name);
        first = first ? first : name;
        size_t same = 0;
        while (same < size && name[same] == first[same])
            same++;
        size = same;
    }
    while (size > 0 && first[size - 1] != '/')
        size--;
    return size;
}

/* The copy's strings are in the arena too, so it must not be freed. */
static const struct buffer *keep_notices(struct finder *finder)
{
    struct buffer *notices = &finder->set_notices, copies = {.failed = notices->failed};
    for (size_t i = 0; i < notice_count(notices); i++) {
        struct notice copy = *notice_at(notices, i);
        copy.message = (char *)finder_text(finder, "%s", copy.message);
        copy.member = copy.member ? (char *)finder_text(finder, "%s", copy.member) : NULL;
        buffer_append(&copies, &copy, sizeof copy);
    }
    notices_free(notices);
    struct buffer kept = {.size = copies.size};
    kept.data = (uint8_t *)move_to_arena(&finder->search, &copies);
    return (const void *)arena_copy(&finder->search.catalog->texts, &kept, sizeof kept);
}

static void refuse_lack_of_images(struct finder *finder, const struct annotated_set *set)
{
    const enum purpose purpose = finder->search.gathering->dataset->purpose;
    const char *advice = finder->format == &yolo_format ? "" : "; --root says where they are";
    if (purpose == PURPOSE_SHARDS ||
        (converts_formats(finder->search.gathering->dataset) && finder->format == &yolo_format))
        search_refuse(&finder->search, "none of the images of %.200s was found%s",
                      *set->base.folder ? set->base.folder : "the annotations", advice);
    add_whole_finding(&finder->set_notices, RULE_UNCHECKED,
                      "none of the images was found, so only the annotations were checked%s",
                      advice);
}

void finder_add_set(struct finder *finder, struct annotated_set set)
{
    struct search *search = &finder->search;
    set.base.format = finder->format;
    set.base.split =
        set.base.split && *set.base.split ? finder_text(finder, "%s", set.base.split) : NULL;
    set.catalog = set.catalog ? set.catalog : search->catalog;
    set.own_catalog = search->catalog;
    set.task = set.task ? set.task : "";
    set.count = BUFFER_COUNT(&finder->set_images, struct annotated_image);
    set.images = move_to_arena(search, &finder->set_images);
    set.count *= set.images != NULL;
    for (size_t i = 0; i < set.count; i++)
        set.base.size += size_of_files(&set.images[i]);
    set.folder_size = common_folder_size(&set);
    if (!set.has_images && set.count > 0)
        refuse_lack_of_images(finder, &set);
    if (set.count == 0 && finder->set_notices.size == 0)
        return;
    set.notices = keep_notices(finder);
    struct annotated_set *kept = (void *)arena_copy(&search->catalog->texts, &set, sizeof set);
    if (!kept || search->failed)
        return;
    link_set(finder, kept);
    finder->first = finder->first ? finder->first : kept;
    buffer_append(&search->gathering->bundles, (const void *)&kept, sizeof(void *));
    search->gathering->layouts |= set.has_masks && !set.has_objects ? LAYOUT_BIT(LAYOUT_MASKS)
                                  : finder->format == &coco_format  ? LAYOUT_BIT(LAYOUT_COCO)
                                  : finder->format == &yolo_format  ? LAYOUT_BIT(LAYOUT_YOLO)
                                                                    : LAYOUT_BIT(LAYOUT_VOC);
    search->catalog->has_labels = search->catalog->has_samples = true;
}

static bool has_test_set(const struct finder *finder)
{
    const struct annotated_set *set = finder->first;
    while (set && split_rank(set->base.split) != RANK_TEST)
        set = set->next;
    return set != NULL;
}

/* Test images often come without annotations. Any other image that is left over is not read. */
static void place_other_images(struct finder *finder)
{
    static const struct file_type unlisted = {
        "unlisted images", .use = USE_UNKNOWN,
        "an image that no annotation is about; give its folder by itself"};
    struct search *search = &finder->search;
    const bool seeks_tests = !has_test_set(finder);
    const struct entry *first = NULL, *last = NULL;
    finder->format = finder->first->base.format;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (!search->is_sample[i] || !is_free_file(entry))
            continue;
        const struct name_meaning meaning = meaning_of(path_folders(entry->name));
        const bool is_mask = meaning.parts & (NAMES_MASKS | NAMES_TARGETS);
        if (seeks_tests && meaning.split == RANK_TEST && !is_mask && !is_litter(entry->name)) {
            first = first ? first : entry;
            last = entry;
            finder_add_image(finder, (struct annotated_image){.image = entry});
        } else {
            entry->left_as = is_litter(entry->name) ? &ignored_file_type : &unlisted;
        }
    }
    if (first)
        finder_add_set(finder,
                       (struct annotated_set){
                           .base = {.folder = common_folder(finder, first, last), .split = "test"},
                           .classes = finder->first->classes,
                           .task = finder->first->task,
                           .has_images = true});
}

static bool is_allowed(const struct finder *finder, enum dataset_layout layout)
{
    const struct search *search = &finder->search;
    const struct format *forced = search->gathering->forced;
    const unsigned stated = search->options->dataset_layouts;
    const unsigned own = LAYOUT_BIT(layout) | (layout == LAYOUT_VOC ? LAYOUT_BIT(LAYOUT_MASKS) : 0);
    return forced ? forced == finder->format : !stated || stated & own;
}

bool gather_annotated_sets(struct gathering *gathering)
{
    static const struct {
        const struct format *format;
        enum dataset_layout layout;
    } kinds[] = {
        {&coco_format, LAYOUT_COCO}, {&yolo_format, LAYOUT_YOLO}, {&voc_format, LAYOUT_VOC}};
    struct finder finder = {.images.catalog = gathering->catalog, .notices = gathering->notices};
    const struct array_options *options = gathering->dataset->options;
    if (options->masks)
        return true;
    if (!search_begin(&finder.search, gathering))
        return false;
    leave_out_extras(&finder.search, false);
    for (size_t i = 0; i < COUNT_OF(kinds) && !finder.search.failed; i++) {
        finder.format = kinds[i].format;
        if (is_allowed(&finder, kinds[i].layout) && !options_deny_label(options))
            annotation_format_of(finder.format)->find_sets(&finder);
    }
    if (finder.first && !finder.search.failed)
        place_other_images(&finder);
    finder.search.failed |= finder.notices->failed;
    buffer_free(&finder.images.items);
    buffer_free(&finder.set_images);
    notices_free(&finder.set_notices);
    return search_end(&finder.search);
}
