#include "src/commands/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/words.h"
#include "formats/common/splits.h"
#include "formats/io/walk.h"
#include "formats/shards/reader.h"
#include "formats/shards/shard_link.h"
#include "src/job/thread_pool.h"
#include "src/output/listing.h"

/* One split of one part. */
struct piece {
    char *folder;
    struct manifest manifest;
    const char *split; /* Empty if the records have no split. */
};

struct piece_shard {
    const struct piece *piece;
    const struct shard_entry *shard;
};

/* Set the run, and zero the rest. */
struct joining {
    struct run *run;
    struct buffer pieces;
    struct buffer splits; /* Their names, in order of first appearance. */
    struct buffer shards; /* A struct piece_shard for each shard. */
    atomic_size_t next_shard;
    int64_t next_serial;
};

static size_t piece_count(const struct joining *joining)
{
    return BUFFER_COUNT(&joining->pieces, struct piece);
}

static struct piece *piece_at(const struct joining *joining, size_t index)
{
    return &BUFFER_ITEMS(&joining->pieces, struct piece)[index];
}

/* Takes ownership of `folder`. */
static bool add_piece(struct joining *joining, const struct joined_part *part, char *folder,
                      uint64_t *records, struct error *err)
{
    struct piece *piece = buffer_extend(&joining->pieces, sizeof *piece);
    struct error problem;
    if (!piece) {
        free(folder);
        return fail_memory(err);
    }
    piece->folder = folder;
    if (!manifest_read(folder, &piece->manifest, &problem))
        return fail(err, "%s: " MANIFEST_NAME " %s", folder, problem.message);
    const json_t *document = piece->manifest.document;
    piece->split = text_at(document, "split");
    if (!json_equal(part->sum, json_object_get(json_object_get(document, "part"), "xxh3")) ||
        strchr(piece->split, '/') || is_one_of(piece->split, WORDS(".", "..")) ||
        strlen(piece->split) >= SPLIT_SIZE)
        return fail(err, "%s: " MANIFEST_NAME " is not the one that this part wrote", folder);
    *records += (uint64_t)json_integer_value(json_object_get(document, "records"));

    size_t index = 0;
    while (index < strings_count(&joining->splits) &&
           strcmp(strings_get(&joining->splits, index), piece->split) != 0)
        index++;
    if (index == strings_count(&joining->splits))
        strings_add(&joining->splits, piece->split);
    return index < MAX_SPLITS || fail(err, "the records name more than %d splits", MAX_SPLITS);
}

static bool add_part(struct joining *joining, const struct joined_part *part, struct error *err)
{
    struct buffer names = {0};
    uint64_t records = 0;
    const bool is_lone = is_shard_folder(part->path);
    bool going = is_lone || list_folder(part->path, &names) || fail_errno(err, "%s", part->path);
    for (size_t i = 0; going && i < (is_lone ? 1 : strings_count(&names)); i++) {
        char *folder = is_lone ? strdup(part->path) : path_join(part->path, strings_get(&names, i));
        going = folder || fail_memory(err);
        if (going && is_shard_folder(folder))
            going = add_piece(joining, part, folder, &records, err);
        else
            free(folder);
    }
    strings_free(&names);
    return going && (records == part->records ||
                     fail(err, "%s holds %" PRIu64 " records, and the part wrote %" PRIu64,
                          part->path, records, part->records));
}

static void verify_some(void *context)
{
    struct joining *joining = context;
    struct job *job = &joining->run->job;
    struct error cause;
    struct error err;
    for (size_t i = joining->next_shard++;
         i < BUFFER_COUNT(&joining->shards, struct piece_shard) && !job->stopped;
         i = joining->next_shard++) {
        const struct piece_shard *at = &BUFFER_ITEMS(&joining->shards, struct piece_shard)[i];
        if (!shard_verify(at->piece->folder, &at->piece->manifest, at->shard, &cause)) {
            error_set(&err, "%s: %s: %s; run that part again", at->piece->folder,
                      at->shard->name.text, cause.message);
            job_stop(job, &err);
        }
        job->records_done += at->shard->records;
        job->bytes_done += at->shard->bytes;
    }
}

static bool verify(struct joining *joining, struct error *err)
{
    struct job *job = &joining->run->job;
    for (size_t i = 0; i < piece_count(joining); i++) {
        const struct piece *piece = piece_at(joining, i);
        for (size_t j = 0; j < piece->manifest.shard_count; j++) {
            const struct piece_shard shard = {piece, &piece->manifest.shards[j]};
            buffer_append(&joining->shards, &shard, sizeof shard);
            job->total_bytes += shard.shard->bytes;
        }
    }
    return (!(joining->shards.failed || joining->splits.failed) || fail_memory(err)) &&
           thread_pool_run(job, job->threads, verify_some, NULL, joining, err) && !job->stopped;
}

static bool link_piece(struct joining *joining, struct shard_link *joined,
                       const struct piece *piece, struct error *err)
{
    struct job *job = &joining->run->job;
    const int64_t first_serial = joining->next_serial;
    if (!shard_link_admits(joined, &piece->manifest))
        return fail(err,
                    "%s: its records differ in their fields from those of an earlier part, so they "
                    "cannot share shards",
                    piece->folder);
    for (size_t i = 0; i < piece->manifest.shard_count; i++) {
        if (!job_report_progress(job, false))
            return false;
        if (!shard_link_add(joined, piece->folder, &piece->manifest, i, first_serial,
                            &joining->next_serial))
            return fail_errno(err, "%s: cannot write", job->output);
    }
    return true;
}

static void list_files(struct buffer *listing, const char *folder, size_t shards)
{
    for (size_t i = 0; i <= shards; i++) {
        char *path = path_join(folder, i == 0 ? MANIFEST_NAME : shard_name(i - 1).text);
        listing->failed |= !path;
        listing_add(listing, path ? path : "");
        free(path);
    }
}

static bool join_split(struct joining *joining, const char *split, struct error *err)
{
    struct run *run = joining->run;
    struct destination *destination = &run->outputs.destination;
    const bool is_lone = strings_count(&joining->splits) == 1;
    const char *name = *split ? split : UNSPLIT;
    char *folder = path_join(destination->stagings->payload, is_lone ? "." : name);
    json_t *provenance = provenance_to_json(&run->job, &run->inputs, &run->run_result, split);
    struct shard_link joined = {.folder = folder};
    bool going = ((folder && provenance) || fail_memory(err)) &&
                 (is_lone || mkdir(folder, 0777) == 0 ||
                  fail_errno(err, "%s: cannot write", run->job.output));
    for (size_t i = 0; going && i < piece_count(joining); i++)
        going = strcmp(piece_at(joining, i)->split, split) != 0 ||
                link_piece(joining, &joined, piece_at(joining, i), err);
    going = going && (shard_link_finish(&joined, provenance) ||
                      fail_errno(err, "%s: cannot write", run->job.output));
    if (!is_lone)
        list_files(&destination->root.listing, name, json_array_size(joined.shards));
    shard_link_free(&joined);
    json_decref(provenance);
    free(folder);
    return going;
}

bool shards_join(struct run *run, const struct buffer *parts, struct error *err)
{
    struct joining joining = {.run = run};
    bool going = true;
    for (size_t i = 0; going && i < BUFFER_COUNT(parts, struct joined_part); i++)
        going = add_part(&joining, &BUFFER_ITEMS(parts, struct joined_part)[i], err);
    going = going && verify(&joining, err);
    for (size_t i = 0; going && i < strings_count(&joining.splits); i++)
        going = join_split(&joining, strings_get(&joining.splits, i), err);

    for (size_t i = 0; i < piece_count(&joining); i++) {
        free(piece_at(&joining, i)->folder);
        manifest_free(&piece_at(&joining, i)->manifest);
    }
    buffer_free(&joining.pieces);
    buffer_free(&joining.shards);
    strings_free(&joining.splits);
    return going;
}
