/* A source's entry in the listing is "/source SIZE HASH NAME", with both numbers in 16 hexadecimal
 * digits. A later entry for a name replaces an earlier one. */
#include "src/output/increment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/shards/manifest.h"
#include "src/output/listing.h"

#define SOURCE_PREFIX "/source "
#define WHOLE_FILE UINT64_MAX

enum {
    /* Reading old inputs whole would take the time that --skip-existing is there to save. */
    HASHED_BLOCKS = 16,
    BLOCK_SIZE = 4096,
    NUMBER_WIDTH = 17, /* 16 digits and a space. */
};

/* Hashes blocks that are spread evenly over the first `size` bytes, from the start to the end. */
static bool hash_blocks(const struct source *source, uint64_t size, uint64_t *hash)
{
    uint8_t block[BLOCK_SIZE];
    const size_t length = min_u64(size, BLOCK_SIZE);
    const uint64_t count = min_u64(HASHED_BLOCKS, (size + BLOCK_SIZE - 1) / BLOCK_SIZE);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t offset = i ? (size - length) * i / (count - 1) : 0;
        if (read_at(source->fd, block, length, source->start + offset) < length)
            return false;
        *hash = digest_of(block, length, *hash).low;
    }
    return true;
}

/* Adds the first `size` bytes of a file to the hash. */
static bool hash_place(const struct place *place, const struct job *job, uint64_t size,
                       uint64_t *hash)
{
    if (place->has_crc) {
        *hash = scramble(*hash) ^ place->crc;
        return true;
    }
    struct source source;
    const bool is_hashed = source_open(&source, place, &job->stopped) &&
                           hash_blocks(&source, size == WHOLE_FILE ? source.size : size, hash);
    const int cause = errno;
    source_close(&source);
    errno = cause;
    return is_hashed;
}

/* A shard folder is identified by its manifest, which has the checksums of its shards. */
static bool hash_input(const struct input *input, const struct job *job, uint64_t size,
                       uint64_t *hash)
{
    *hash = 0;
    char *manifest = input->is_shards ? path_join(input->path, MANIFEST_NAME) : NULL;
    bool is_hashed = input->is_shards ? manifest && hash_place(&(struct place){.path = manifest},
                                                               job, WHOLE_FILE, hash)
                                      : hash_place(&input->place, job, size, hash);
    free(manifest);
    for (size_t i = 0; is_hashed && i < BUFFER_COUNT(&input->companions, struct companion); i++)
        is_hashed = hash_place(&BUFFER_ITEMS(&input->companions, struct companion)[i].place, job,
                               WHOLE_FILE, hash);
    return is_hashed;
}

static bool has_own_file(const struct input *input)
{
    return !input->bundle && !input->is_pipe;
}

bool sources_record(const struct plan *plan, const struct job *job, const struct input_list *inputs,
                    struct buffer *listing, struct error *err)
{
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        uint64_t hash;
        if (input->skipped || input->written == 0 || !has_own_file(input))
            continue;
        /* An input may be gone by now. Its output then has no recorded source. */
        if (!hash_input(input, job, input->size, &hash)) {
            if (errno && errno != ENOENT)
                return fail_errno(err, "%s: cannot read", input_title(input).text);
            continue;
        }
        char *name = plan_mirror_name(plan, input);
        if (!name)
            return fail_memory(err);
        buffer_printf(listing, SOURCE_PREFIX "%016" PRIx64 " %016" PRIx64 " ", input->size, hash);
        listing_add(listing, name);
        free(name);
    }
    return true;
}

json_t *sources_read(const char *mirror, struct error *err)
{
    struct buffer entries = {0};
    json_t *sources = listing_read(mirror, &entries) || errno == ENOENT ? json_object() : NULL;
    for (size_t i = 0; sources && i < strings_count(&entries); i++) {
        const char *entry = strings_get(&entries, i);
        const size_t name_start = strlen(SOURCE_PREFIX) + 2 * (size_t)NUMBER_WIDTH;
        const bool is_source = text_starts_with(entry, SOURCE_PREFIX) && strlen(entry) > name_start;
        if (json_object_set_new_nocheck(sources, entry + (is_source ? name_start : 0),
                                        is_source
                                            ? json_string_nocheck(entry + strlen(SOURCE_PREFIX))
                                            : json_null()) != 0) {
            json_decref(sources);
            sources = NULL;
        }
    }
    if (!sources)
        error_set_errno(err, "%s: cannot read " LISTING_NAME, mirror);
    strings_free(&entries);
    return sources;
}

bool sources_match(const json_t *sources, const char *name, const struct input *input,
                   const struct job *job, enum source_match *match, struct error *err)
{
    const json_t *entry = json_object_get(sources, name);
    *match = entry || !has_own_file(input) || input->is_shards ? SOURCE_UNRECORDED : SOURCE_FOREIGN;
    if (!json_is_string(entry) || !has_own_file(input))
        return true;
    const uint64_t size = strtoull(text_of(entry), NULL, 16);
    uint64_t hash = 0;
    if (input->size >= size && !hash_input(input, job, size, &hash))
        return fail_errno(err, "%s: cannot read", input_title(input).text);
    const bool begins_alike =
        input->size >= size && hash == strtoull(text_of(entry) + NUMBER_WIDTH, NULL, 16);
    *match = !begins_alike ? SOURCE_OTHER : input->size > size ? SOURCE_GROWN : SOURCE_SAME;
    return true;
}
