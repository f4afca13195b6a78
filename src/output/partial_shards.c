#include "src/output/partial_shards.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/io/walk.h"

/* `folder` may be empty, because a nearly finished run moves a single split out of its folder. */
static char *resume_path(const struct staging *staging, const char *folder, size_t folder_length,
                         const char *name)
{
    return text_printf("%s/%.*s+%s", staging->resume_folder, (int)folder_length, folder, name);
}

static enum walk_verdict move_to_resume_folder(void *staging, const struct walk_entry *entry)
{
    struct stat own;
    if (lstat(entry->path, &own) != 0 || S_ISLNK(own.st_mode))
        return WALK_SKIP;
    /* A shard with another hard link is part of a merged output, which appending would damage. */
    if (!S_ISREG(own.st_mode) || own.st_nlink > 1 || !text_ends_with(entry->path, SHARD_EXTENSION))
        return WALK_CONTINUE;
    const char *name = path_last_part(entry->relative);
    char *place = resume_path(staging, entry->relative,
                              name == entry->relative ? 0 : strcspn(entry->relative, "/"), name);
    if (place)
        (void)rename(entry->path, place);
    free(place);
    return WALK_CONTINUE;
}

bool partial_shards_gather(struct staging *staging, struct error *err)
{
    struct stat status;
    if (!staging_lock(staging, err))
        return false;
    const bool exists = lstat(staging->resume_folder, &status) == 0;
    staging->is_kept = exists;
    if (exists && !S_ISDIR(status.st_mode))
        return fail(err, "%s is in the way, and shardvet did not make it", staging->resume_folder);
    if (exists)
        walk_folder(staging->payload, move_to_resume_folder, staging, &(struct error){""});
    staging_clear(staging);
    return true;
}

static uint64_t key_of(const char *split, uint64_t shard)
{
    return XXH3_64bits_withSeed(split, strlen(split), shard);
}

bool partial_shards_note(void *resume_log, const char *folder, const struct buffer *state)
{
    const uint64_t shard = state->failed ? 0 : shard_of_state(state);
    return resume_log_put(resume_log, key_of(path_last_part(folder), shard), state);
}

static bool offer(const struct staging *staging, const char *folder, uint64_t shard,
                  const struct buffer *state, struct shard_writer *writer)
{
    char *place = resume_path(staging, folder, strlen(folder), shard_name(shard).text);
    const bool is_taken = place && shard_writer_reopen(writer, state, place);
    if (place)
        unlink(place);
    free(place);
    return is_taken;
}

void partial_shards_hand_over(const struct staging *staging, const struct resume_log *log,
                              const char *split, struct shard_writer *writer,
                              const atomic_bool *cancelled)
{
    struct buffer state = {0};
    for (uint64_t shard = 0; !*cancelled && resume_log_get(log, key_of(split, shard), &state) &&
                             (offer(staging, split, shard, &state, writer) ||
                              offer(staging, "", shard, &state, writer));
         shard++)
        continue;
    buffer_free(&state);
}

static enum walk_verdict compare_manifest(void *target, const struct walk_entry *entry)
{
    if (entry->is_folder || !text_ends_with(entry->path, ".json"))
        return entry->error ? WALK_STOP : WALK_CONTINUE;
    struct buffer own = {0};
    struct buffer other = {0};
    char *path = path_join(target, entry->relative);
    const size_t size = (size_t)entry->status.st_size;
    const bool is_same = path && read_file_head(entry->path, size + 1, &own) &&
                         read_file_head(path, size + 1, &other) && own.size == other.size &&
                         memcmp(own.data, other.data, own.size) == 0;
    free(path);
    buffer_free(&own);
    buffer_free(&other);
    return is_same ? WALK_CONTINUE : WALK_STOP;
}

bool repeats_target(const struct staging *staging)
{
    return walk_folder(staging->payload, compare_manifest, staging->target, &(struct error){""});
}
