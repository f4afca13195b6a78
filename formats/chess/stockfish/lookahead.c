#include "formats/chess/stockfish/lookahead.h"

#include "base/files.h"

enum {
    /* A replayed block takes about 6 MB. An input that waits for its turn has given few batches,
     * and so holds few blocks. */
    BATCHES_PER_BLOCK_AHEAD = 8,
};

enum early_state {
    EARLY_FREE,
    EARLY_WAITING,
    EARLY_BUSY,
    EARLY_READY,
};

static bool change_state(struct early_block *early, int from, int to)
{
    return atomic_compare_exchange_strong(&early->state, &from, to);
}

/* Returns the size of the block whose header is at `offset`, or 0 if there is no header. */
static uint64_t size_at(const struct source *source, uint64_t offset)
{
    uint8_t header[BINPACK_HEADER_SIZE];
    return read_at(source->fd, header, sizeof header, source->start + offset) == sizeof header &&
                   memcmp(header, BINPACK_MAGIC, BINPACK_MAGIC_SIZE) == 0
               ? load_le32(header + BINPACK_MAGIC_SIZE)
               : 0;
}

static void plan_next(struct lookahead *ahead, struct early_block *early,
                      const struct stream *stream, uint64_t block_left)
{
    const uint64_t header = max_u64(ahead->planned_end, stream->offset);
    const bool is_behind = ahead->planned_end <= stream->offset && block_left > 0;
    if (header >= stream->source.size)
        return;
    early->start = is_behind ? stream->offset : header + BINPACK_HEADER_SIZE;
    early->size = is_behind ? block_left : size_at(&stream->source, header);
    if (early->size == 0 || early->size > BINPACK_USUAL_BLOCK)
        return;
    ahead->planned_end = early->start + early->size;
    early->state = EARLY_WAITING;
}

void lookahead_plan(struct lookahead *ahead, const struct stream *stream, uint64_t block_left)
{
    const size_t count = min_u64(++ahead->batches / BATCHES_PER_BLOCK_AHEAD, BLOCKS_AHEAD);
    for (struct early_block *early = ahead->blocks; early < ahead->blocks + count; early++) {
        const bool is_passed = early->start + early->size <= stream->offset;
        if (is_passed && !change_state(early, EARLY_READY, EARLY_FREE))
            change_state(early, EARLY_WAITING, EARLY_FREE);
        if (early->state == EARLY_FREE)
            plan_next(ahead, early, stream, block_left);
    }
}

/* After any failure, `claim` replays the block itself and reports what is wrong. */
static bool replay_early(struct early_block *early, const struct source *source,
                         enum simd_level simd)
{
    struct block *block = early->block = early->block ? early->block : calloc(1, sizeof *block);
    uint8_t *bytes = block ? buffer_reuse(&block->bytes, early->size) : NULL;
    if (!bytes ||
        read_at(source->fd, bytes, early->size, source->start + early->start) < early->size)
        return false;
    block->kernels = chess_kernels(simd);
    block->prefilters = chess_prefilters(simd);
    block->end = BLOCK_ENDS;
    return !block_replay(block, (struct view){bytes, early->size, true}, SIZE_MAX).cause &&
           !block->entry_results.failed;
}

void lookahead_work(struct lookahead *ahead, const struct source *source, enum simd_level simd)
{
    for (struct early_block *early = ahead->blocks; early < ahead->blocks + BLOCKS_AHEAD; early++) {
        if (change_state(early, EARLY_WAITING, EARLY_BUSY)) {
            early->is_unbroken = replay_early(early, source, simd);
            early->state = EARLY_READY;
            return;
        }
    }
}

size_t lookahead_take(const struct lookahead *ahead, struct block *block, struct view view,
                      size_t wanted)
{
    for (const struct early_block *early = ahead->blocks; early < ahead->blocks + BLOCKS_AHEAD;
         early++) {
        if (early->state == EARLY_READY && early->is_unbroken && early->start <= block->offset &&
            early->start + early->size == block->offset + view.size)
            return block_take_chains(block, early->block, view, wanted);
    }
    return 0;
}

void lookahead_free(struct lookahead *ahead)
{
    for (size_t i = 0; i < BLOCKS_AHEAD; i++) {
        if (ahead->blocks[i].block)
            block_free(ahead->blocks[i].block);
    }
}
