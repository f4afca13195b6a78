/* The layouts `yolo`, `voc` and `coco`. Their annotations are recognised and count as unread, and
 * their images are read without labels. */
#include "formats/arrays/layouts/search.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/io/file_types.h"

#define NO_BOXES_YET ", and shardvet does not check boxes or polygons"
#define PROBED_BYTES (64 * KIB)

enum {
    MAX_PROBED_FILES = 24,
    MIN_YOLO_NUMBERS = 5, /* A class and a box. */
};

struct annotation_kind {
    enum dataset_layout layout;
    struct file_type type;
    const char *extension;
    bool is_one_for_each_image;
    bool (*starts_one)(const char *text);
};

static bool starts_yolo(const char *text)
{
    size_t numbers = 0;
    for (text += strspn(text, "\xef\xbb\xbf\r\n \t"); *text && !strchr("\r\n", *text); numbers++) {
        const size_t length = strspn(text, "0123456789.+-eE");
        if (length == 0)
            return false;
        text += length + strspn(text + length, " \t,");
    }
    return numbers >= MIN_YOLO_NUMBERS;
}

static bool starts_voc(const char *text)
{
    return strstr(text, "<annotation>") || strstr(text, "<annotation ");
}

static bool starts_coco(const char *text)
{
    return strstr(text, "\"category_id\"") || strstr(text, "\"supercategory\"") ||
           (strstr(text, "\"images\"") && strstr(text, "\"file_name\""));
}

static const struct annotation_kind kinds[] = {
    {.layout = LAYOUT_YOLO,
     .type = {"YOLO labels", .use = USE_DATA, "a YOLO label file" NO_BOXES_YET},
     .extension = ".txt",
     .is_one_for_each_image = true,
     .starts_one = starts_yolo},
    {.layout = LAYOUT_VOC,
     .type = {"VOC annotations", .use = USE_DATA, "a Pascal VOC annotation" NO_BOXES_YET},
     .extension = ".xml",
     .is_one_for_each_image = true,
     .starts_one = starts_voc},
    {.layout = LAYOUT_COCO,
     .type = {"COCO annotations", .use = USE_DATA, "a COCO annotation file" NO_BOXES_YET},
     .extension = ".json",
     .starts_one = starts_coco},
};

/* Text files may be captions, so a YOLO set whose labels are all garbage is known by its names. */
static bool is_named_as_yolo(const struct search *search, const struct buffer *labels)
{
    const bool has_images = folder_root(search).samples > 0;
    for (size_t i = 0; has_images && i < catalog_count(search->catalog); i++) {
        if (is_one_of_any_case(path_last_part(catalog_at(search->catalog, i)->name),
                               WORDS("data.yaml", "data.yml", "obj.names", "obj.data")))
            return true;
    }
    return has_images && entries_count(labels) > 1 &&
           name_has_word(path_folders(entries_at(labels, 0)->name), WORDS("labels"));
}

static void list_candidates(const struct search *search, const struct annotation_kind *kind,
                            struct buffer *found)
{
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        if (!is_free_file(entry) || !text_ends_with(entry->name, kind->extension) ||
            is_litter(entry->name) || strcmp(path_last_part(entry->name), "classes.txt") == 0)
            continue;
        const bool is_beside = sample_of_same_name(search, i) != NULL;
        if (!kind->is_one_for_each_image
                ? !is_beside
                : is_beside || kind->layout == LAYOUT_VOC ||
                      meaning_of(path_folders(entry->name)).parts & NAMES_MASKS)
            entries_add(found, entry);
    }
}

static bool find_kind(struct search *search, const struct annotation_kind *kind)
{
    struct buffer found = {0}, text = {0};
    list_candidates(search, kind, &found);
    const size_t count = entries_count(&found);
    bool is_found = count > 0 && kind->layout == LAYOUT_YOLO && is_named_as_yolo(search, &found);
    for (size_t i = 0; i < count && !(is_found && kind->is_one_for_each_image);
         i += step_for(count, MAX_PROBED_FILES)) {
        struct entry *entry = entries_at(&found, i);
        if (kind->starts_one(read_start(search, entry, PROBED_BYTES, &text))) {
            entry->left_as = &kind->type;
            is_found = true;
        }
    }
    for (size_t i = 0; is_found && kind->is_one_for_each_image && i < count; i++)
        entries_at(&found, i)->left_as = &kind->type;
    search->failed |= found.failed;
    buffer_free(&found);
    buffer_free(&text);
    return is_found;
}

bool find_annotations(struct search *search)
{
    unsigned layouts = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        layouts |= find_kind(search, &kinds[i]) ? LAYOUT_BIT(kinds[i].layout) : 0;
    search->gathering->layouts |= layouts;
    return layouts != 0;
}
