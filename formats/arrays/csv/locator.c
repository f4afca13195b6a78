#include "formats/arrays/csv/locator.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/stamp.h"
#include "formats/codecs/image.h"
#include "formats/io/archives/entry.h"
#include "formats/io/name_words.h"
#include "formats/io/walk.h"

static const char *const extensions[] = {"",     ".jpg",  ".png", ".jpeg", ".JPEG", ".JPG", ".PNG",
                                         ".tif", ".tiff", ".bmp", ".webp", ".ppm",  ".pgm"};

struct found_file {
    struct stat status; /* Set for a file on disk. */
    char path[PATH_MAX];
    const struct entry *entry; /* Set for a file in an archive. */
    size_t extension;
};

static bool add_parts(const char *path, bool resolves_parents, char out[PATH_MAX], size_t *size)
{
    while (*path) {
        const char *part = path;
        const size_t length = take_path_part(&path);
        if (part_is_current(part, length))
            continue;
        const char *last = path_last_part(out);
        if (resolves_parents && part_is_parent(part, length) && *last && strcmp(last, "..") != 0) {
            *size = (size_t)(last - out) - (last > out + 1);
        } else {
            if (*size + length + 2 > PATH_MAX)
                return false;
            if (*last)
                out[(*size)++] = '/';
            memcpy(out + *size, part, length);
            *size += length;
        }
        out[*size] = '\0';
    }
    return true;
}

bool join_normalised(const char *folder, const char *path, bool resolves_parents,
                     char out[PATH_MAX])
{
    size_t size = *path == '/' || *folder == '/';
    out[0] = '/';
    out[size] = '\0';
    return (*path == '/' || add_parts(folder, resolves_parents, out, &size)) &&
           add_parts(path, resolves_parents, out, &size);
}

void base_folder_of_listed(const struct listed_files *listed, struct base_folder *base)
{
    const struct catalog *catalog = listed->catalog;
    *base = (struct base_folder){.archive = catalog->is_archive ? catalog : NULL, .listed = listed};
    join_normalised(catalog->is_archive ? "" : catalog->path, listed->base, false, base->folder);
}

/* A table that is given by itself may have its images in a folder beside it, as train.csv has them
 * in train_images. The last of the `count` bases is the table's own folder, and stays last. */
static size_t add_neighbours(const struct opening *opening, struct base_folder *bases, size_t count)
{
    const struct base_folder own = bases[count - 1];
    struct buffer names = {0};
    list_folder(*own.folder ? own.folder : ".", &names);
    for (size_t i = 0; i < strings_count(&names) && count + 1 < MAX_BASE_FOLDERS; i++) {
        const char *name = strings_get(&names, i);
        const struct split_name split = split_of_folder(name, strlen(name));
        const bool fits = split.text[0]
                              ? split_rank(split.text) == split_rank(opening->split)
                              : word_is_one_of(span_of_text(name), WORDS("images", "imgs", "img"));
        bases[count] = own;
        count += fits && join_normalised(own.folder, name, false, bases[count].folder);
    }
    strings_free(&names);
    bases[count] = own;
    return count + 1;
}

size_t list_base_folders(const struct opening *opening, struct base_folder bases[MAX_BASE_FOLDERS])
{
    const char *root = opening->dataset->options->root;
    const bool is_on_disk = opening->place.path && !opening->stream->source.is_pipe;
    const char *own = opening->archive ? opening->member : is_on_disk ? opening->place.path : "";
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(path_last_part(own) - own), own);

    const struct {
        bool applies;
        const struct catalog *archive;
        const char *folder;
    } places[] = {{opening->archive && root, opening->archive, ""},
                  {opening->archive || !root, opening->archive, folder},
                  {root != NULL, NULL, ""}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i].applies)
            continue;
        struct base_folder *base = &bases[count++];
        *base = (struct base_folder){.archive = places[i].archive};
        join_normalised(places[i].folder, root ? root : "", base->archive != NULL, base->folder);
    }
    return is_on_disk && !opening->archive && !root ? add_neighbours(opening, bases, count) : count;
}

static size_t extensions_to_try(const char *path)
{
    return image_name_class(path) == NOT_AN_IMAGE_NAME ? COUNT_OF(extensions) : 1;
}

static bool find_file(const struct base_folder *base, const char *path, struct found_file *found)
{
    found->entry = base->listed ? find_listed_file(base->listed, path) : NULL;
    if (found->entry) {
        snprintf(found->path, PATH_MAX, "%s",
                 base->archive ? found->entry->name : found->entry->place.path);
        found->extension = base->likely_extension;
        return true;
    }
    if (!*path || !join_normalised(base->folder, path, base->archive != NULL, found->path))
        return false;
    const size_t size = strlen(found->path);
    const size_t count = extensions_to_try(path);
    for (size_t step = 0; step < count; step++) {
        found->extension = (base->likely_extension + step) % count;
        snprintf(found->path + size, PATH_MAX - size, "%s", extensions[found->extension]);
        found->entry = base->archive ? catalog_find(base->archive, found->path) : NULL;
        if (base->archive
                ? found->entry && found->entry->kind == ENTRY_FILE
                : stat(found->path, &found->status) == 0 && S_ISREG(found->status.st_mode))
            return true;
    }
    return false;
}

static bool is_image(const struct found_file *found)
{
    static const atomic_bool never = false;
    if (image_name_class(found->path) != NOT_AN_IMAGE_NAME)
        return true;
    const struct place place =
        found->entry ? found->entry->place : (struct place){.path = found->path};
    struct stream *stream =
        found->entry && found->entry->damage ? NULL : stream_open(&place, &never);
    if (stream)
        stream_peek(stream, KIB);
    const bool starts_image = stream && image_kind_of(stream->ahead.data, stream->ahead.size);
    stream_close(stream);
    return starts_image;
}

bool base_folder_has_image(struct base_folder *base, const char *path)
{
    struct found_file found;
    const bool is_found = find_file(base, path, &found) && is_image(&found);
    base->likely_extension = is_found ? found.extension : base->likely_extension;
    return is_found;
}

/* Makes the key of a name in `spellings`. The empty name records that a folder has been listed. */
static const char *key_of(struct buffer *key, const char *folder, const char *name, size_t length)
{
    key->size = 0;
    buffer_printf(key, "%s/", folder);
    for (size_t i = 0; i < length; i++) {
        const char lower = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] | 0x20 : name[i]);
        buffer_append(key, &lower, 1);
    }
    return buffer_text(key);
}

static void add_spelling(struct locator *locator, struct buffer *key, const char *folder,
                         const char *name)
{
    json_object_set_new_nocheck(locator->spellings, key_of(key, folder, name, strlen(name)),
                                json_string_nocheck(name));
}

/* Returns the name in `folder` that differs from `name` only in case, or NULL. An archive counts as
 * one folder whose names are whole paths. */
static const char *real_spelling(struct locator *locator, const char *folder, const char *name,
                                 size_t length)
{
    const struct catalog *archive = locator->base_folder.archive;
    struct buffer key = {0};
    if (!json_object_get(locator->spellings, key_of(&key, folder, "", 0))) {
        struct buffer names = {0};
        if (!archive)
            list_folder(*folder ? folder : ".", &names);
        for (size_t i = 0; i < (archive ? catalog_count(archive) : strings_count(&names)); i++)
            add_spelling(locator, &key, folder,
                         archive ? catalog_at(archive, i)->name : strings_get(&names, i));
        add_spelling(locator, &key, folder, "");
        strings_free(&names);
    }
    const json_t *real = json_object_get(locator->spellings, key_of(&key, folder, name, length));
    buffer_free(&key);
    return json_string_value(real);
}

/* Finds a path that differs only in letter case. Each folder is listed once. */
static bool find_in_other_case(struct locator *locator, const char *path, char real[PATH_MAX])
{
    const struct base_folder *base = &locator->base_folder;
    char wanted[PATH_MAX];
    if (!join_normalised(base->archive ? base->folder : "", path, base->archive != NULL, wanted))
        return false;
    size_t size = (size_t)snprintf(real, PATH_MAX, "%s",
                                   base->archive  ? ""
                                   : *path == '/' ? "/"
                                                  : base->folder);
    pthread_mutex_lock(&locator->mutex);
    locator->spellings = locator->spellings ? locator->spellings : json_object();
    bool is_found = locator->spellings && *wanted;
    size_t length;
    for (const char *at = wanted; is_found && *at; at += length + (at[length] == '/')) {
        length = base->archive ? strlen(at) : strcspn(at, "/");
        const char *name = real_spelling(locator, real, at, length);
        is_found = name && add_parts(name, false, real, &size);
    }
    pthread_mutex_unlock(&locator->mutex);
    return is_found;
}

static void explain_absence(struct locator *locator, const char *path, struct buffer *out)
{
    const struct base_folder *base = &locator->base_folder;
    struct found_file found;
    char other[PATH_MAX];
    snprintf(other, sizeof other, "%s%s", path,
             extensions_to_try(path) > 1 ? extensions[base->likely_extension] : "");
    for (char *at = strchr(other, '\\'); at; at = strchr(at, '\\'))
        *at = '/';
    buffer_printf(out, "there is no file \"%.300s\"", path);
    if (*path != '/' && *base->folder)
        buffer_printf(out, " in %s", base->folder);
    if (strchr(path, '\\'))
        buffer_print(out, "; backslashes separate folders only on Windows");
    if (!find_file(base, other, &found) && find_in_other_case(locator, other, found.path) &&
        extensions_to_try(found.path) == 1)
        buffer_printf(out, "; %.300s differs in letter case", found.path);
}

bool locator_finds(const struct locator *locator, const char *path)
{
    struct found_file found;
    return find_file(&locator->base_folder, path, &found);
}

bool locator_load(struct locator *locator, struct table *table, size_t index, const char *path,
                  struct cell *cell, struct error *err)
{
    struct found_file found;
    if (!find_file(&locator->base_folder, path, &found)) {
        struct buffer message = {0};
        explain_absence(locator, path, &message);
        table_fault(table, index, FAULT_MISSING_PART, "%s", buffer_text(&message));
        table->arena.failed |= message.failed;
        buffer_free(&message);
        return true;
    }
    if (found.entry && found.entry->damage) {
        table_rule_fault(table, index, found.entry->damage->rule, "%s: %s", path,
                         found.entry->damage->message);
        return true;
    }
    if (!found.entry && table->dataset->listed_stamp)
        *table->dataset->listed_stamp += stamp_of(&found.status);
    const char *name = arena_copy(&table->arena, found.path, strlen(found.path));
    const struct place place = found.entry ? found.entry->place : (struct place){.path = name};
    return name ? table_load_image(table, index, &place, name, cell, err) : fail_memory(err);
}

void locator_free(struct locator *locator)
{
    json_decref(locator->spellings);
    pthread_mutex_destroy(&locator->mutex);
}
