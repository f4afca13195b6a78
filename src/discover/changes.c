#include "src/discover/input.h"

#include <stdlib.h>

#include "base/files.h"
#include "formats/detect.h"
#include "formats/shards/manifest.h"

/* A removed or renamed file counts as unchanged, because an open file can still be read. */
static bool differs(const char *path, const struct file_version *listed, struct file_version *now)
{
    struct stat status;
    if (all_zero((const uint8_t *)listed, sizeof *listed) || stat(path, &status) != 0)
        return false;
    *now = version_of(&status);
    return memcmp(now, listed, sizeof *now) != 0;
}

static bool begins_as_before(const struct input *input, const struct job *job)
{
    struct stream *stream = stream_open(&input->place, &job->stopped);
    if (!stream)
        return false;
    const struct first_bytes *before = &input->first_bytes;
    const struct detection detection = {.name = input->name,
                                        .forced = input->format,
                                        .expects_data = true,
                                        .compute = &(struct compute){.simd = job->simd}};
    const struct probe_data now = peek_probe_data(stream, &detection, before->size);
    const bool is_same =
        now.size >= before->size && digest_of(now.head, before->size, 0).low == before->hash;
    stream_close(stream);
    return is_same;
}

enum input_change input_change(const struct input *input, const struct job *job)
{
    const struct file_version *listed = &input->version;
    struct file_version now;
    if (!input->format || input->is_shards || !differs(input->path, listed, &now))
        return INPUT_UNCHANGED;
    /* chmod, or a backup that makes a hard link, changes the status but not the content. */
    const bool keeps_content = now.size == listed->size &&
                               memcmp(now.modified, listed->modified, sizeof now.modified) == 0;
    if (!(keeps_content || now.size > listed->size) || !begins_as_before(input, job))
        return INPUT_REWRITTEN;
    return keeps_content ? INPUT_UNCHANGED : INPUT_GROWN;
}

bool refuse_changed(const char *path, struct error *err)
{
    return fail(err, "%s: it changed while it was being read; run again when nothing writes to it",
                path);
}

static bool confirm(const char *path, const struct file_version *listed, struct error *err)
{
    struct file_version now;
    return !differs(path, listed, &now) || refuse_changed(path, err);
}

bool entry_is_unchanged(const struct entry *entry, struct error *err)
{
    return confirm(entry->place.path, &entry->version, err);
}

static bool confirm_input(const struct input *input, bool every_file, struct error *err)
{
    if (!input->is_shards)
        return !(input->is_companion || (every_file && !input->skipped)) ||
               confirm(input->path, &input->version, err);
    char *manifest = path_join(input->path, MANIFEST_NAME);
    const bool is_same = manifest ? confirm(manifest, &input->version, err) : fail_memory(err);
    free(manifest);
    return is_same;
}

static bool confirm_catalog(const struct catalog *catalog, bool every_file, struct error *err)
{
    bool is_same = confirm(catalog->path, &catalog->version, err);
    for (size_t i = 0; is_same && every_file && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        is_same = entry->kind != ENTRY_FILE || !(entry->is_taken || entry->is_claimed) ||
                  entry_is_unchanged(entry, err);
    }
    return is_same;
}

bool inputs_confirm_unchanged(const struct input_list *list, bool every_file, struct error *err)
{
    bool is_same = true;
    for (size_t i = 0; is_same && i < input_count(list); i++)
        is_same = confirm_input(input_at(list, i), every_file, err);
    for (size_t i = 0; is_same && i < BUFFER_COUNT(&list->catalogs, struct catalog *); i++)
        is_same =
            confirm_catalog(BUFFER_ITEMS(&list->catalogs, struct catalog *)[i], every_file, err);
    return is_same;
}
