#include "formats/arrays/hub/saved_datasets.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/common/dataset.h"
#include "formats/io/file_types.h"
#include "formats/io/name_words.h"
#include "formats/io/notices.h"
#include "formats/io/stream.h"

#define MAX_DOCUMENT (16 * MIB)

struct span read_document(const struct entry *entry, const struct gathering *gathering,
                          struct buffer *text)
{
    struct stream *stream = stream_open(&entry->place, gathering->dataset->cancelled);
    if (stream)
        stream_append(stream, text, MAX_DOCUMENT);
    stream_close(stream);
    return span_of(buffer_text(text), text->failed ? 0 : text->size);
}

static bool is_beside(const char *path, const char *other)
{
    return spans_are_equal(path_folders(path), path_folders(other));
}

/* Takes `document`, which may be NULL. */
static void replace_text(struct buffer *text, json_t *document)
{
    char *printed = document ? json_to_text(document, JSON_INDENT(2) | JSON_ENSURE_ASCII) : NULL;
    text->failed |= document && !printed;
    if (printed) {
        text->size = 0;
        buffer_print(text, printed);
    }
    free(printed);
    json_decref(document);
}

static void update_state(struct buffer *text, const char *name, json_t *written)
{
    json_t *state = json_loadb(buffer_text(text), text->size, 0, NULL), *files = json_array(),
           *rows;
    const char *path;
    json_object_foreach (written, path, rows) {
        if (is_beside(path, name) && text_ends_with(path, ".arrow"))
            json_push(&files,
                      json_pack("{s o}", "filename", json_from_bytes(path_last_part(path))));
    }
    json_object_set_new(state, "_data_files", files);
    replace_text(text, state);
}

/* A split's files lie in a folder of its name, or start with its name. */
static bool belongs_to_split(const char *path, const char *split)
{
    const size_t length = strlen(split);
    for (const char *at = path; at; at = strchr(at, '/')) {
        at += *at == '/';
        if (strncmp(at, split, length) == 0 && at[length] && strchr("/-.", at[length]))
            return true;
    }
    return false;
}

static void update_splits(json_t *splits, const char *name, json_t *written)
{
    const char *split, *path;
    json_t *info, *rows;
    json_object_foreach (splits, split, info) {
        uint64_t count = 0;
        json_object_foreach (written, path, rows)
            count += belongs_to_split(path, split) ||
                             (json_object_size(splits) == 1 && is_beside(path, name))
                         ? count_of(rows)
                         : 0;
        if (count > 0 && count != count_at(info, "num_examples")) {
            json_object_set_new(info, "num_examples", json_from_count(count));
            json_object_del(info, "shard_lengths");
        }
    }
}

/* dataset_info.json has "splits". The older dataset_infos.json has one such object for each
 * configuration, and is updated only if there is one. */
static void update_info(struct buffer *text, const char *name, json_t *written)
{
    json_t *document = json_loadb(buffer_text(text), text->size, 0, NULL);
    json_t *info = json_object_size(document) == 1 && text_ends_with(name, "infos.json")
                       ? json_object_iter_value(json_object_iter(document))
                       : document;
    update_splits(json_object_get(info, "splits"), name, written);
    replace_text(text, document);
}

/* Returns whether the file or folder that `owner` names is there. */
static bool find_named(struct gathering *gathering, const struct entry *owner, const char *name,
                       json_t *found)
{
    char *path =
        text_printf("%.*s%s", (int)span_size(path_folders(owner->name)), owner->name, name);
    const bool exists = path && (catalog_find(gathering->catalog, path) ||
                                 catalog_has_folder(gathering->catalog, path));
    gathering->notices->failed |= !path;
    if (exists)
        json_object_set_new_nocheck(found, path, json_true());
    free(path);
    return exists;
}

/* Other Arrow files in the folder are caches of `map` and `filter`, which loaders do not read. */
static void inspect_state(struct gathering *gathering, const struct entry *entry, json_t *files)
{
    static const struct file_type cache = {.use = USE_COMPANION};
    json_t *found = json_object(), *file;
    size_t index;
    json_array_foreach (files, index, file) {
        const char *name = text_at(file, "filename");
        if (!find_named(gathering, entry, name, found) && index - json_object_size(found) == 0)
            add_whole_finding(gathering->notices, RULE_SHARD_MISSING,
                              "%.200s lists %.200s, and there is no such file", entry->name, name);
    }
    for (size_t i = 0; found && i < catalog_count(gathering->catalog); i++) {
        struct entry *other = catalog_at(gathering->catalog, i);
        if (text_ends_with(other->name, ".arrow") && is_beside(other->name, entry->name) &&
            !json_object_get(found, other->name))
            other->left_as = &cache;
    }
    json_decref(found);
}

void inspect_saved_dataset(struct gathering *gathering, struct entry *entry)
{
    static const struct file_type state = {
        .use = USE_DOCUMENT, .is_read = true, .rewrite = update_state};
    static const struct file_type info = {.use = USE_DOCUMENT, .rewrite = update_info};
    static const struct file_type splits = {.use = USE_DOCUMENT, .is_read = true};
    const char *name = path_last_part(entry->name);
    if (is_one_of(name, WORDS("dataset_info.json", "dataset_infos.json")))
        entry->left_as = &info;
    if (!is_one_of(name, WORDS("state.json", "dataset_dict.json")))
        return;
    struct buffer text = {0};
    const struct span bytes = read_document(entry, gathering, &text);
    json_t *document = json_loadb((const char *)bytes.at, span_size(bytes), 0, NULL), *split;
    json_t *files = json_object_get(document, "_data_files");
    size_t index;
    if (files)
        inspect_state(gathering, entry, files);
    else if (!document &&
             (memmem(bytes.at, span_size(bytes), "_data_files", strlen("_data_files")) ||
              name[0] == 'd'))
        add_whole_finding(gathering->notices, RULE_MANIFEST, "%.200s is no valid JSON",
                          entry->name);
    json_array_foreach (json_object_get(document, "splits"), index, split) {
        if (!find_named(gathering, entry, text_of(split), NULL) && !gathering->has_exclusions)
            add_whole_finding(gathering->notices, RULE_SHARD_MISSING,
                              "%.200s lists the split \"%.200s\", and there is no such folder",
                              entry->name, text_of(split));
    }
    entry->left_as = files ? &state : name[0] == 'd' ? &splits : NULL;
    json_decref(document);
    buffer_free(&text);
}
