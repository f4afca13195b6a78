/* The tasks that write, hash and move the bytes of a shard, at the places that writer.c chose. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/shards/manifest.h"
#include "formats/shards/writer_state.h"

#define MOVE_SIZE (512 * KIB)

enum {
    MAX_STEPS = 64,
    MAX_MOVES = 16,
    MAX_CLOSES = 4,
};

/* One tensor's bytes in a step. A tensor of offsets has each record's length there instead. */
struct piece {
    const uint8_t *bytes;
    size_t size;
    uint64_t place;
    uint64_t elements; /* For offsets: how many elements the earlier records of the shard have. */
    uint64_t written, sum; /* As in struct region, after this step. */
};

/* Some records of one block. */
struct step {
    struct buffer pieces, offsets;
    uint64_t first_record, count;
    uint64_t previous; /* The number of the task of the step before. */
};

struct move {
    struct buffer bytes;
    uint64_t from, to;
};

struct closing {
    int fd;
    uint64_t size;
};

XXH3_state_t **shard_hashes_of(const struct shard_writer *writer, uint64_t record)
{
    const uint64_t block = record / writer->schema->block_records;
    return writer->hashes + block % writer->steps.capacity * writer->region_count;
}

/* Turns lengths into offsets. The first is where the step's records start. */
static void make_offsets(struct piece *piece, uint64_t *offsets, size_t count)
{
    offsets[0] = piece->elements;
    for (size_t i = 0; i < count; i++)
        offsets[i + 1] = offsets[i] + load_le64(piece->bytes + i * sizeof *offsets);
    piece->bytes = (const uint8_t *)(offsets + 1);
}

static bool write_step(const void *owner, void *task, struct error *err)
{
    const struct shard_writer *writer = owner;
    struct step *step = task;
    struct piece *pieces = BUFFER_ITEMS(&step->pieces, struct piece);
    uint64_t *offsets = BUFFER_ITEMS(&step->offsets, uint64_t);
    for (size_t i = 0; i < writer->region_count; i++) {
        const bool is_offsets = tensor_at(writer->schema, i)->kind == TENSOR_OFFSETS;
        if (is_offsets) {
            make_offsets(&pieces[i], offsets, step->count);
            offsets += step->count + 1;
        }
        const size_t lead = is_offsets && step->first_record == 0 ? sizeof *offsets : 0;
        if (!write_at(writer->fd, pieces[i].bytes - lead, lead + pieces[i].size, pieces[i].place))
            return shard_fail_to_write(writer, err);
    }

    const bool starts_block = step->first_record % writer->schema->block_records == 0;
    if (!starts_block)
        task_pool_wait_for(writer->steps.pool, step->previous);
    XXH3_state_t **hashes = shard_hashes_of(writer, step->first_record);
    for (size_t i = 0; i < writer->region_count; i++) {
        if (starts_block)
            XXH3_64bits_reset(hashes[i]);
        /* A block's checksum also covers the offset at which it starts. */
        const size_t lead = starts_block && tensor_at(writer->schema, i)->kind == TENSOR_OFFSETS
                                ? sizeof *offsets
                                : 0;
        XXH3_64bits_update(hashes[i], pieces[i].bytes - lead, lead + pieces[i].size);
        pieces[i].sum = XXH3_64bits_digest(hashes[i]);
    }
    return true;
}

uint64_t shard_running_sum(const struct shard_writer *writer)
{
    uint64_t sum = writer->sum_of_blocks;
    for (size_t i = 0; i < writer->region_count; i++)
        sum = scramble(sum ^ writer->regions[i].sum);
    return sum;
}

void shard_finish_block(struct shard_writer *writer)
{
    writer->sum_of_blocks = shard_running_sum(writer);
    for (struct region *region = writer->regions; region < writer->regions + writer->region_count;
         region++) {
        buffer_print(&region->sums, shard_sum_text(region->sum).text);
        region->sum = 0;
    }
}

static bool finish_step(void *owner, void *task, struct error *err)
{
    struct shard_writer *writer = owner;
    const struct step *step = task;
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].written = BUFFER_ITEMS(&step->pieces, struct piece)[i].written;
        writer->regions[i].sum = BUFFER_ITEMS(&step->pieces, struct piece)[i].sum;
    }
    writer->written_records += step->count;
    if (writer->written_records % writer->schema->block_records == 0)
        shard_finish_block(writer);
    return shard_report_state(writer, shard_running_sum(writer), false, err);
}

static void free_step(void *task)
{
    struct step *step = task;
    buffer_free(&step->pieces);
    buffer_free(&step->offsets);
}

bool shard_append(struct shard_writer *writer, size_t count, struct error *err)
{
    struct step *step = task_queue_next(&writer->steps, err);
    if (!step)
        return false;
    struct piece *pieces = buffer_reuse(&step->pieces, writer->region_count * sizeof *pieces);
    step->offsets.size = 0;
    for (size_t i = 0; pieces && i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        struct region *region = &writer->regions[i];
        pieces[i] = (struct piece){.bytes = region->from,
                                   .size = region->step_size,
                                   .place = region->start + region->used};
        if (tensor->kind == TENSOR_RAGGED)
            pieces[tensor->offsets].elements = region->used / tensor->size;
        if (tensor->kind == TENSOR_OFFSETS) {
            buffer_extend(&step->offsets, (count + 1) * sizeof(uint64_t));
            region->used += writer->records == 0 ? sizeof(uint64_t) : 0;
        }
        region->from += region->step_size;
        pieces[i].written = region->used += region->step_size;
    }
    step->first_record = writer->records;
    step->count = count;
    step->previous = writer->steps.latest;
    writer->records += count;
    writer->total_records += count;
    return pieces && !step->offsets.failed ? task_queue_submit(&writer->steps, err)
                                           : fail_memory(err);
}

static bool read_move(const void *owner, void *task, struct error *err)
{
    const struct shard_writer *writer = owner;
    struct move *move = task;
    if (read_at(writer->fd, move->bytes.data, move->bytes.size, move->from) == move->bytes.size)
        return true;
    errno = errno ? errno : EIO;
    return shard_fail_to_write(writer, err);
}

/* A move may overwrite the bytes of earlier moves, which have all been read by now. */
static bool submit_write_of_move(void *owner, void *task, struct error *err)
{
    struct shard_writer *writer = owner;
    struct move *write = task_queue_next(&writer->move_writes, err);
    if (write)
        *write = *(struct move *)task;
    return write && task_queue_submit(&writer->move_writes, err);
}

static bool write_move(const void *owner, void *task, struct error *err)
{
    const struct shard_writer *writer = owner;
    const struct move *move = task;
    return write_at(writer->fd, move->bytes.data, move->bytes.size, move->to) ||
           shard_fail_to_write(writer, err);
}

static void free_move(void *task)
{
    buffer_free(&((struct move *)task)->bytes);
}

/* The ranges may overlap. */
static bool move_range(struct shard_writer *writer, uint64_t from, uint64_t to, uint64_t size,
                       struct error *err)
{
    for (uint64_t done = 0; from != to && done < size;) {
        const size_t count = min_u64(MOVE_SIZE, size - done);
        const uint64_t at = to < from ? done : size - done - count;
        struct move *move = task_queue_next(&writer->move_reads, err);
        if (!move || !(buffer_reuse(&move->bytes, count) || fail_memory(err)))
            return false;
        move->from = from + at;
        move->to = to + at;
        if (!task_queue_submit(&writer->move_reads, err))
            return false;
        done += count;
    }
    return true;
}

bool shard_rearrange(struct shard_writer *writer, bool growing, struct error *err)
{
    uint64_t start = shard_header_size(writer->schema);
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].next_start = start;
        start += writer->regions[i].room;
    }
    for (size_t step = 0; step < writer->region_count; step++) {
        struct region *region = &writer->regions[growing ? writer->region_count - 1 - step : step];
        if (!move_range(writer, region->start, region->next_start, region->used, err))
            return false;
        region->start = region->next_start;
    }
    return task_queue_drain(&writer->move_reads, err) &&
           task_queue_drain(&writer->move_writes, err);
}

static bool close_file(const void *owner, void *task, struct error *err)
{
    struct closing *closing = task;
    const bool has_size = closing->size == 0 || ftruncate(closing->fd, (off_t)closing->size) == 0 ||
                          shard_fail_to_write(owner, err);
    return (close_written(&closing->fd) || shard_fail_to_write(owner, err)) && has_size;
}

bool shard_close_file(struct shard_writer *writer, uint64_t size, struct error *err)
{
    struct closing *closing = task_queue_next(&writer->closes, err);
    if (!closing)
        return false;
    *closing = (struct closing){writer->fd, size};
    writer->fd = -1;
    return task_queue_submit(&writer->closes, err);
}

bool shard_transfer_open(struct shard_writer *writer, struct task_pool *pool)
{
    static const struct task_ops steps = {sizeof(struct step), write_step, finish_step, free_step};
    static const struct task_ops reads = {sizeof(struct move), read_move, submit_write_of_move,
                                          free_move};
    static const struct task_ops writes = {.size = sizeof(struct move), .work = write_move};
    static const struct task_ops closes = {.size = sizeof(struct closing), .work = close_file};
    writer->steps = task_queue_of(pool, &steps, writer, MAX_STEPS);
    writer->move_reads = task_queue_of(pool, &reads, writer, MAX_MOVES);
    writer->move_writes = task_queue_of(pool, &writes, writer, MAX_MOVES);
    writer->closes = task_queue_of(pool, &closes, writer, MAX_CLOSES);
    const size_t count = writer->steps.capacity * writer->region_count;
    writer->hashes = calloc(count + 1, sizeof(XXH3_state_t *));
    for (size_t i = 0; writer->hashes && i < count; i++) {
        writer->hashes[i] = XXH3_createState();
        if (!writer->hashes[i])
            return false;
    }
    return writer->hashes != NULL;
}

void shard_transfer_close(struct shard_writer *writer)
{
    /* An interrupted run tells the observer all that it has written. */
    task_queue_drain(&writer->steps, &(struct error){""});
    task_queue_close(&writer->steps);
    task_queue_close(&writer->move_reads);
    task_queue_close(&writer->move_writes);
    task_queue_close(&writer->closes);
    for (size_t i = 0; writer->hashes && writer->hashes[i]; i++)
        XXH3_freeState(writer->hashes[i]);
    free(writer->hashes);
}
