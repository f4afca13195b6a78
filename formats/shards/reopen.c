/* Lets a writer continue a shard that an interrupted run began. It trusts nothing, and reads the
 * whole file, which also restores the checksums. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/shards/writer_state.h"

#define READ_SIZE MIB
#define MAX_ROOM (KIB * KIB * GIB)

/* What an observer gets. The resume log stores these bytes. */
struct state {
    uint64_t shard, records, sum, is_finished;
    struct extent {
        uint64_t start, room, used;
    } extents[];
};

void shard_writer_observe(struct shard_writer *writer, shard_observer *observer, void *context)
{
    writer->observer = observer;
    writer->observer_context = context;
}

uint64_t shard_writer_records(const struct shard_writer *writer)
{
    return writer->total_records;
}

uint64_t *shard_writer_added(struct shard_writer *writer)
{
    return &writer->added_records;
}

uint64_t shard_of_state(const struct buffer *state)
{
    return BUFFER_ITEMS(state, struct state)->shard;
}

bool shard_report_state(struct shard_writer *writer, uint64_t sum, bool is_finished,
                        struct error *err)
{
    if (!writer->observer)
        return true;
    struct buffer bytes = {0};
    const struct state state = {.shard = json_array_size(writer->finished_shards),
                                .records = writer->written_records,
                                .sum = sum,
                                .is_finished = is_finished};
    buffer_append(&bytes, &state, sizeof state);
    for (struct region *region = writer->regions; region < writer->regions + writer->region_count;
         region++)
        buffer_append(&bytes, &(struct extent){region->start, region->room, region->written},
                      sizeof(struct extent));
    const bool is_reported = writer->observer(writer->observer_context, writer->folder, &bytes) ||
                             shard_fail_to_write(writer, err);
    buffer_free(&bytes);
    return is_reported;
}

static bool hash_range(struct shard_writer *writer, struct region *region, XXH3_state_t *hash,
                       uint64_t from, uint64_t end)
{
    uint8_t *bytes = buffer_reuse(&writer->scratch, READ_SIZE);
    XXH3_64bits_reset(hash);
    for (size_t size; bytes && from < end && end <= region->used; from += size) {
        size = min_u64(READ_SIZE, end - from);
        if (read_at(writer->fd, bytes, size, region->start + from) != size)
            return false;
        XXH3_64bits_update(hash, bytes, size);
    }
    region->sum = XXH3_64bits_digest(hash);
    return from == end;
}

static bool read_offset(const struct shard_writer *writer, const struct tensor *tensor,
                        uint64_t *row)
{
    const uint64_t place = writer->regions[tensor->offsets].start + *row * sizeof *row;
    return read_at(writer->fd, row, sizeof *row, place) == sizeof *row;
}

static bool hash_block(struct shard_writer *writer, uint64_t first_record, uint64_t count)
{
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        uint64_t first = first_record;
        uint64_t end = first + count + (tensor->kind == TENSOR_OFFSETS);
        if ((tensor->kind == TENSOR_RAGGED &&
             !(read_offset(writer, tensor, &first) && read_offset(writer, tensor, &end))) ||
            !hash_range(writer, &writer->regions[i], shard_hashes_of(writer, first_record)[i],
                        first * tensor->size, end * tensor->size))
            return false;
    }
    if (count == writer->schema->block_records)
        shard_finish_block(writer);
    return true;
}

/* The checksums cover only the records' bytes, so the saved extents need a check of their own. */
static bool extents_fit_records(const struct shard_writer *writer)
{
    uint64_t start = shard_header_size(writer->schema);
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        const struct region *region = &writer->regions[i];
        uint64_t elements = writer->records;
        if ((tensor->kind == TENSOR_RAGGED && !read_offset(writer, tensor, &elements)) ||
            region->start != start || region->used > region->room || region->room > MAX_ROOM ||
            region->used != tensor_rows(tensor, writer->records, elements) * tensor->size)
            return false;
        start += region->room;
    }
    return true;
}

static bool matches_state(struct shard_writer *writer, const struct state *state)
{
    const uint64_t block = writer->schema->block_records;
    writer->records = writer->written_records = state->records;
    writer->sum_of_blocks = 0;
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].start = state->extents[i].start;
        writer->regions[i].room = state->extents[i].room;
        writer->regions[i].used = writer->regions[i].written = state->extents[i].used;
    }
    if (!extents_fit_records(writer))
        return false;
    for (uint64_t first = 0; first < state->records; first += block) {
        if (!hash_block(writer, first, min_u64(block, state->records - first)))
            return false;
    }
    return shard_running_sum(writer) == state->sum;
}

static bool has_header_and_size(struct shard_writer *writer)
{
    struct buffer header = {0};
    const uint64_t size = shard_measure(writer);
    shard_header(writer->schema, writer->rows, &header);
    uint8_t *found =
        header.data && !header.failed ? buffer_reuse(&writer->scratch, header.size) : NULL;
    const bool has = found && read_at(writer->fd, found, header.size, 0) == header.size &&
                     memcmp(found, header.data, header.size) == 0 &&
                     (uint64_t)lseek(writer->fd, 0, SEEK_END) == size;
    buffer_free(&header);
    return has;
}

static void forget_shard(struct shard_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    writer->fd = -1;
    for (struct region *region = writer->regions; region < writer->regions + writer->region_count;
         region++) {
        region->sums.size = region->used = region->sum = 0;
    }
}

bool shard_writer_reopen(struct shard_writer *writer, const struct buffer *saved, const char *path)
{
    const struct state *state = BUFFER_ITEMS(saved, struct state);
    if (writer->fd >= 0 ||
        saved->size != sizeof *state + writer->region_count * sizeof(struct extent) ||
        state->shard != json_array_size(writer->finished_shards) || state->records == 0 ||
        state->records > writer->limits.records)
        return false;
    char *own_path = path_join(writer->folder, shard_name(state->shard).text);
    writer->fd = own_path ? open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    bool is_taken = writer->fd >= 0 && matches_state(writer, state) && rename(path, own_path) == 0;
    if (is_taken && state->is_finished &&
        !shard_finish(writer, has_header_and_size(writer), &(struct error){""})) {
        unlink(own_path);
        is_taken = false;
    }
    free(own_path);
    if (is_taken)
        writer->total_records += state->records;
    else
        forget_shard(writer);
    return is_taken;
}
