/* Only a replay shows where a small batch of a binpack ends, and replaying in `claim` would keep
 * the other workers waiting. So workers replay the coming blocks of a plain file in advance.
 * `claim` takes a batch from such a block if it is ready, and otherwise replays the batch itself.
 * The batch is the same either way. */
#ifndef FORMATS_CHESS_STOCKFISH_LOOKAHEAD_H
#define FORMATS_CHESS_STOCKFISH_LOOKAHEAD_H

#include <stdatomic.h>

#include "formats/chess/stockfish/block.h"

enum {
    BLOCKS_AHEAD = 4,
};

/* It starts as zeros. */
struct lookahead {
    struct early_block {
        atomic_int state;     /* Only the worker that has made it busy may touch a busy block. */
        uint64_t start, size; /* The range of the file that it holds. */
        struct block *block;
        bool is_unbroken;
    } blocks[BLOCKS_AHEAD];
    uint64_t batches;
    uint64_t planned_end;
};

/* Chooses the blocks to replay. `claim` calls it last, when `block_left` bytes of a block follow.
 */
void lookahead_plan(struct lookahead *ahead, const struct stream *stream, uint64_t block_left);
/* Replays one of those blocks, if any is waiting. Any `fetch` may call it. */
void lookahead_work(struct lookahead *ahead, const struct source *source, enum simd_level simd);
/* Does what block_replay does with the whole rest of a block, if that has been replayed. Returns
 * the size of the chains that it has taken, or else 0. Only `claim` may call it. */
size_t lookahead_take(const struct lookahead *ahead, struct block *block, struct view view,
                      size_t wanted);
void lookahead_free(struct lookahead *ahead);

#endif
