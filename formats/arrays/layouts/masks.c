#include "formats/arrays/layouts/gather.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"

/* Returns the length of a name without its extension and `suffix`, or 0 if it lacks the suffix. The
 * suffix may include the extension. */
static size_t stem_length(const char *name, const char *suffix)
{
    const size_t length = (size_t)(strrchr(name, '.') - name);
    const size_t suffix_length = suffix ? strlen(suffix) : 0;
    if (suffix && text_ends_with(name, suffix))
        return strlen(name) - suffix_length;
    return length > suffix_length &&
                   strncmp(name + length - suffix_length, suffix ? suffix : "", suffix_length) == 0
               ? length - suffix_length
               : 0;
}

static struct split_name split_of_folders(const char *name)
{
    struct split_name split = {""};
    for (const char *at = name; strchr(at, '/') && !split.text[0]; at = strchr(at, '/') + 1)
        split = split_of_folder(at, strcspn(at, "/"));
    return split;
}

/* Returns the split that one of the last two parts names, as in data/train/masks or masks/train. */
static struct split_name split_of_end(const char *path)
{
    struct split_name splits[2] = {{""}, {""}};
    for (const char *at = path; *at; at += strspn(at, "/")) {
        splits[0] = splits[1];
        splits[1] = split_of_folder(at, strcspn(at, "/"));
        at += strcspn(at, "/");
    }
    return splits[splits[1].text[0] != '\0'];
}

/* Makes a key for `by_name` from the split and the last part of the stem. */
static const char *name_key(struct buffer *key, const char *name, size_t stem)
{
    const size_t start = min_u64((size_t)(path_last_part(name) - name), stem);
    key->size = 0;
    buffer_printf(key, "%s/%.*s", split_of_folders(name).text, (int)(stem - start), name + start);
    return buffer_text(key);
}

/* Finds the folder of the masks. It may lie among the images, on disk or in their archive. */
static void locate_folder(struct masks *masks, const struct gathering *gathering)
{
    const struct entry *root = gathering->masks && catalog_count(gathering->masks)
                                   ? catalog_at(gathering->masks, 0)
                                   : NULL;
    struct catalog *own = gathering->catalog;
    masks->catalog = gathering->masks ? gathering->masks : own;
    masks->folder = "";
    for (size_t i = 0; root && !own->is_archive && i < catalog_count(own) && masks->catalog != own;
         i++) {
        const struct entry *entry = catalog_at(own, i);
        if (entry->kind == ENTRY_FOLDER && entry->device == root->device &&
            entry->inode == root->inode) {
            masks->catalog = own;
            masks->folder = entry->name;
        }
    }
    if (!gathering->masks) {
        const char *given = masks->options->masks;
        masks->folder = arena_copy(&own->texts, given, strlen(given) - text_ends_with(given, "/"));
    }
    const bool is_shared = masks->catalog == own && masks->folder && !*masks->folder;
    masks->suffix = masks->options->mask_suffix ? masks->options->mask_suffix
                    : is_shared                 ? ".png"
                                                : NULL;
}

/* Sets `rest` to the name without the masks' folder, which may lie at any depth if `is_anywhere`.
 * Returns false for a file that is not in that folder. */
static bool name_within(const struct masks *masks, const char *name, bool is_anywhere,
                        struct buffer *rest)
{
    const size_t length = strlen(masks->folder);
    const char *at = name;
    while (length > 0 && !(strncmp(at, masks->folder, length) == 0 && at[length] == '/')) {
        if (!is_anywhere || !strchr(at, '/'))
            return false;
        at = strchr(at, '/') + 1;
    }
    rest->size = 0;
    buffer_printf(rest, "%.*s%s", (int)(at - name), name, at + length + (length > 0));
    return true;
}

bool masks_open(struct masks *masks, const struct gathering *gathering)
{
    *masks = (struct masks){
        .options = gathering->dataset->options, .by_path = json_object(), .by_name = json_object()};
    struct buffer key = {0};
    struct buffer rest = {0};
    locate_folder(masks, gathering);
    masks->split = gathering->masks ? split_of_end(masks->options->masks) : (struct split_name){""};
    masks->failed = !masks->by_path || !masks->by_name || !masks->folder;
    for (size_t i = 0; !masks->failed && i < catalog_count(masks->catalog); i++) {
        struct entry *entry = catalog_at(masks->catalog, i);
        if (entry->kind != ENTRY_FILE || !image_name_class(entry->name) ||
            (entry->damage && entry->damage->rule == RULE_UNSAFE_NAME) ||
            !name_within(masks, entry->name, !gathering->masks, &rest) || rest.failed)
            continue;
        const char *name = buffer_text(&rest);
        const size_t stem =
            name[0] == '.' || strstr(name, "/.") ? 0 : stem_length(name, masks->suffix);
        entry->is_taken = masks->catalog == gathering->catalog && (stem || *masks->folder);
        if (!stem)
            continue;
        const json_int_t index =
            json_object_get(masks->by_name, name_key(&key, name, stem)) ? -1 : (json_int_t)i;
        masks->failed |= json_object_set_new_nocheck(masks->by_name, buffer_text(&key),
                                                     json_integer(index)) != 0;
        /* Of x.jpg and x.png, the second is the likelier mask. */
        if (!json_object_getn(masks->by_path, name, stem) || text_ends_with(name, ".png"))
            masks->failed |=
                json_object_setn_new_nocheck(masks->by_path, name, stem, json_from_count(i)) != 0;
    }
    masks->failed |= key.failed || rest.failed;
    buffer_free(&key);
    buffer_free(&rest);
    return !masks->failed;
}

void masks_close(struct masks *masks)
{
    json_decref(masks->by_path);
    json_decref(masks->by_name);
}

bool masks_admit_image(const struct masks *masks, const char *name)
{
    return stem_length(name, masks->options->image_suffix) > 0;
}

static void assign_mask(struct masks *masks, struct image_file *image_file, const json_t *index)
{
    struct entry *mask = json_integer_value(index) >= 0 && index
                             ? catalog_at(masks->catalog, (size_t)json_integer_value(index))
                             : NULL;
    if (!mask || mask->is_claimed)
        return;
    image_file->mask = mask;
    mask->is_claimed = true;
}

/* Matches images and masks whose paths are equal once the first `dropped_folders` folders of the
 * image are left out. Returns false if no image lies that deep. */
static bool match_paths(struct masks *masks, struct image_file *image_files, size_t count,
                        size_t dropped_folders)
{
    bool is_deep = false;
    for (struct image_file *image_file = image_files; image_file < image_files + count;
         image_file++) {
        const char *tail = image_file->image->name;
        const char *end = tail + stem_length(tail, masks->options->image_suffix);
        for (size_t i = 0; i < dropped_folders && tail < end; i++)
            tail += strcspn(tail, "/") + 1;
        is_deep |= tail < end;
        if (tail < end && !image_file->mask)
            assign_mask(masks, image_file,
                        json_object_getn(masks->by_path, tail, (size_t)(end - tail)));
    }
    return is_deep;
}

/* An image gets the mask with which it shares the longest end of a path, or else the only mask of
 * its name in the split. */
void masks_match(struct masks *masks, const char *split, struct image_file *image_files,
                 size_t count)
{
    struct buffer key = {0};
    if (split && masks->split.text[0] && strcmp(split, masks->split.text) != 0)
        return;
    for (size_t dropped = 0; match_paths(masks, image_files, count, dropped); dropped++)
        continue;
    for (struct image_file *image_file = image_files; image_file < image_files + count;
         image_file++) {
        const char *name = image_file->image->name;
        const size_t stem = stem_length(name, masks->options->image_suffix);
        if (!image_file->mask)
            assign_mask(masks, image_file,
                        json_object_get(masks->by_name, name_key(&key, name, stem)));
    }
    masks->failed |= key.failed;
    buffer_free(&key);
}

void masks_list_unmatched(struct masks *masks, const char *split, struct buffer *findings)
{
    const char *path;
    json_t *index;
    json_object_foreach (masks->by_path, path, index) {
        struct entry *mask = catalog_at(masks->catalog, (size_t)json_integer_value(index));
        const struct split_name own = split_of_folders(path);
        if (mask->is_claimed || mask->is_unwanted ||
            (own.text[0] && split && strcmp(own.text, split) != 0))
            continue;
        mask->is_claimed = true;
        buffer_append(findings,
                      &(struct folder_finding){.name = mask->name, .rule = RULE_MISSING_PART},
                      sizeof(struct folder_finding));
    }
}
