#include "src/loader/window.h"

#include <inttypes.h>

#include "formats/shards/reader.h"
#include "src/loader/host_memory.h"
#include "src/loader/slices.h"

enum {
    AHEAD = 16, /* The row that comes so many picks later is prefetched. */
    CACHE_LINE = 64,
    MAX_PREFETCHED = 8 * CACHE_LINE, /* The CPU prefetches the rest of a longer row by itself. */
};

_Static_assert(MAX_BLOCK_RECORDS <= UINT16_MAX, "a pick can hold a block");

static const struct shard_schema *schema_of(const struct shuffle_window *window)
{
    return sources_schema(window->plan->sources);
}

static inline struct held_block *held_at(const struct shuffle_window *window, size_t block)
{
    return BUFFER_ITEMS(&window->held, struct held_block *)[block];
}

static void release_blocks(struct shuffle_window *window, struct held_block **idle)
{
    for (size_t i = 0; i < BUFFER_COUNT(&window->held, struct held_block *); i++) {
        struct held_block *held = held_at(window, i);
        if (--held->users == 0) {
            held->next_idle = *idle;
            *idle = held;
        }
    }
    window->held.size = 0;
}

static struct held_block *take_block(const struct shard_schema *schema, struct held_block **idle)
{
    struct held_block *held = *idle;
    if (!held)
        return calloc(1, sizeof *held + tensor_count(schema) * sizeof *held->starts);
    *idle = held->next_idle;
    return held;
}

bool window_begin(struct shuffle_window *window, const struct epoch_plan *plan, uint64_t number,
                  const struct shuffle_window *before, struct held_block **idle)
{
    const uint64_t size = plan->window_batches * plan->batch_size;
    window->plan = plan;
    window->start = plan->start + number * size;
    window->records = min_u64(size, plan->records - number * size);
    window->blocks = epoch_plan_block_at(plan, window->start);
    window->block_count =
        (size_t)(epoch_plan_block_at(plan, window->start + window->records - 1) - window->blocks) +
        1;
    window->shares_first_block = window->blocks->start < window->start && before;
    release_blocks(window, idle);
    if (!buffer_reserve(&window->held, window->block_count * sizeof(struct held_block *)))
        return false;
    for (size_t i = 0; i < window->block_count; i++) {
        struct held_block *held = i == 0 && window->shares_first_block
                                      ? held_at(before, before->block_count - 1)
                                      : take_block(schema_of(window), idle);
        if (!held)
            return false;
        held->users++;
        buffer_append(&window->held, (const void *)&held, sizeof(struct held_block *));
    }
    return true;
}

static bool shuffle(struct shuffle_window *window)
{
    struct pick *order = buffer_reuse(&window->order, window->records * sizeof *order);
    const uint64_t key = random_draw(window->plan->epoch_key, DRAW_EPOCH, window->start);
    const struct shard_block *block = window->blocks;
    for (size_t i = 0; order && i < window->records; i++) {
        block += window->start + i == block->start + block->count;
        const size_t place = swap_place(key, i);
        if (place < i)
            order[i] = order[place];
        order[place] = (struct pick){.block = (uint32_t)(block - window->blocks),
                                     .row = (uint16_t)(window->start + i - block->start),
                                     .count = 1};
    }
    return order != NULL;
}

/* Makes room for all but the ragged tensors, whose size is known only once their offsets are read.
 */
static bool make_room(const struct shard_schema *schema, size_t records, struct buffer *bytes)
{
    size_t size = 1; /* A buffer keeps a byte spare. */
    for (size_t i = 0; i < tensor_count(schema); i++)
        size += tensor_rows(tensor_at(schema, i), records, 0) * tensor_at(schema, i)->size;
    if (size <= bytes->capacity)
        return true;
    buffer_free(bytes);
    bytes->data = host_allocate(size);
    bytes->capacity = bytes->data ? size : 0;
    return bytes->data != NULL;
}

bool window_do(struct shuffle_window *window, size_t task, struct buffer *scratch,
               struct error *err)
{
    /* The shuffle is the longest task, so it comes first. */
    if (window->plan->shuffles && task-- == 0)
        return shuffle(window) || fail_memory(err);
    const size_t index = task + window->shares_first_block;
    const struct shard_block *block = &window->blocks[index];
    struct held_block *held = held_at(window, index);
    if (!make_room(schema_of(window), block->count, &held->bytes))
        return fail_memory(err);
    struct error cause;
    const char *folder = block->source->folder;
    return (window->plan->slice_records
                ? slice_read(window->plan, block, scratch, &held->bytes, held->starts, &cause)
                : shard_read_block(folder, &block->source->manifest, block->shard,
                                   block->first_record, &held->bytes, held->starts, &cause)) ||
           fail(err, "%s: %s: from its record %" PRIu64 ": %s", folder, block->shard->name.text,
                block->first_record, cause.message);
}

static inline const uint8_t *column_of(const struct shuffle_window *window, size_t block,
                                       size_t tensor)
{
    return held_at(window, block)->bytes.data + held_at(window, block)->starts[tensor];
}

/* Returns the index of a row's first element within its block. The row is `rows_on` after the
 * pick's first, and `offsets` is the index of the tensor of offsets. */
static uint64_t element_at(const struct shuffle_window *window, size_t offsets, struct pick pick,
                           size_t rows_on)
{
    const uint8_t *column = column_of(window, pick.block, offsets);
    return load_le64(column + (pick.row + rows_on) * sizeof(uint64_t)) - load_le64(column);
}

static void pick_in_order(const struct shuffle_window *window, uint64_t from, uint64_t end,
                          struct buffer *picks)
{
    for (const struct shard_block *block = epoch_plan_block_at(window->plan, from); from < end;
         block++) {
        const uint64_t count = min_u64(end, block->start + block->count) - from;
        const struct pick pick = {.block = (uint32_t)(block - window->blocks),
                                  .row = (uint16_t)(from - block->start),
                                  .count = (uint16_t)count};
        buffer_append(picks, &pick, sizeof pick);
        from += count;
    }
}

bool window_pick(const struct shuffle_window *window, uint64_t batch, struct buffer *picks,
                 struct tensor_batch *tensor_batch)
{
    const struct epoch_plan *plan = window->plan;
    const uint64_t first = batch % plan->window_batches * plan->batch_size;
    const uint64_t count = min_u64(plan->batch_size, window->records - first);
    picks->size = 0;
    if (plan->shuffles)
        buffer_append(picks, BUFFER_ITEMS(&window->order, struct pick) + first,
                      count * sizeof(struct pick));
    else
        pick_in_order(window, window->start + first, window->start + first + count, picks);

    tensor_batch_begin(tensor_batch, count);
    for (size_t i = 0; i < tensor_count(schema_of(window)); i++) {
        const struct tensor *tensor = tensor_at(schema_of(window), i);
        uint64_t elements = 0;
        for (size_t j = 0; tensor->kind == TENSOR_RAGGED && j < BUFFER_COUNT(picks, struct pick);
             j++) {
            const struct pick pick = BUFFER_ITEMS(picks, struct pick)[j];
            elements += element_at(window, tensor->offsets, pick, pick.count) -
                        element_at(window, tensor->offsets, pick, 0);
        }
        tensor_batch_add(tensor_batch, tensor, tensor_rows(tensor, count, elements), false);
    }
    tensor_batch->host_size = tensor_batch->size;
    return !picks->failed && !tensor_batch->items.failed;
}

static ALWAYS_INLINE void gather_dense(const struct shuffle_window *window, size_t tensor,
                                       size_t size, const struct buffer *list, uint8_t *to)
{
    const struct pick *picks = BUFFER_ITEMS(list, struct pick);
    const size_t count = BUFFER_COUNT(list, struct pick);
    for (size_t i = 0; i < count; i++) {
        const struct pick later = picks[min_u64(i + AHEAD, count - 1)];
        const uint8_t *later_row = column_of(window, later.block, tensor) + later.row * size;
        for (size_t at = 0; at < min_u64(size, MAX_PREFETCHED); at += CACHE_LINE)
            __builtin_prefetch(later_row + at);
        if (size > sizeof(uint64_t))
            __builtin_prefetch(later_row + size - 1);
        const uint8_t *from = column_of(window, picks[i].block, tensor) + picks[i].row * size;
        if (picks[i].count == 1)
            memcpy(to, from, size);
        else
            memcpy(to, from, picks[i].count * size);
        to += picks[i].count * size;
    }
}

/* Common small sizes are passed as constants, so that memcpy is inlined. */
static void gather_rows(const struct shuffle_window *window, size_t tensor, size_t size,
                        const struct buffer *picks, uint8_t *to)
{
    if (size == 1)
        gather_dense(window, tensor, 1, picks, to);
    else if (size == 2)
        gather_dense(window, tensor, 2, picks, to);
    else if (size == 8)
        gather_dense(window, tensor, 8, picks, to);
    else
        gather_dense(window, tensor, size, picks, to);
}

static void gather_offsets(const struct shuffle_window *window, size_t tensor,
                           const struct buffer *picks, uint64_t *to)
{
    *to = 0;
    for (size_t i = 0; i < BUFFER_COUNT(picks, struct pick); i++) {
        const struct pick pick = BUFFER_ITEMS(picks, struct pick)[i];
        const uint64_t base = *to - element_at(window, tensor, pick, 0);
        for (size_t row = 1; row <= pick.count; row++)
            *++to = base + element_at(window, tensor, pick, row);
    }
}

static void gather_elements(const struct shuffle_window *window, size_t index,
                            const struct buffer *picks, uint8_t *to)
{
    const struct tensor *tensor = tensor_at(schema_of(window), index);
    for (size_t i = 0; i < BUFFER_COUNT(picks, struct pick); i++) {
        const struct pick pick = BUFFER_ITEMS(picks, struct pick)[i];
        const uint64_t first = element_at(window, tensor->offsets, pick, 0);
        const size_t size =
            (element_at(window, tensor->offsets, pick, pick.count) - first) * tensor->size;
        memcpy(to, column_of(window, pick.block, index) + first * tensor->size, size);
        to += size;
    }
}

void window_gather(const struct shuffle_window *window, const struct buffer *picks,
                   const struct tensor_batch *tensor_batch, uint8_t *bytes)
{
    for (size_t i = 0; i < tensor_count(schema_of(window)); i++) {
        const struct tensor *tensor = tensor_at(schema_of(window), i);
        void *to = bytes + tensor_batch_at(tensor_batch, i)->offset;
        if (tensor->kind == TENSOR_DENSE)
            gather_rows(window, i, tensor->size, picks, to);
        else if (tensor->kind == TENSOR_OFFSETS)
            gather_offsets(window, i, picks, to);
        else
            gather_elements(window, i, picks, to);
    }
}

const struct shard_block *window_locate(const struct shuffle_window *window,
                                        const struct buffer *picks, size_t row, uint64_t *record)
{
    const struct pick *pick = BUFFER_ITEMS(picks, struct pick);
    for (; row >= pick->count; pick++)
        row -= pick->count;
    const struct shard_block *block = &window->blocks[pick->block];
    *record = block->first_record + pick->row + row;
    return block;
}

void window_free(struct shuffle_window *window, struct held_block **idle)
{
    release_blocks(window, idle);
    while (*idle) {
        struct held_block *held = *idle;
        *idle = held->next_idle;
        buffer_free(&held->bytes);
        free(held);
    }
    buffer_free(&window->held);
    buffer_free(&window->order);
}
