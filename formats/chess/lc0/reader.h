/* Cuts a chunk into batches. Each also holds the neighbouring records that the game rules need. */
#ifndef FORMATS_CHESS_LC0_READER_H
#define FORMATS_CHESS_LC0_READER_H

#include "formats/chess/lc0/framing.h"
#include "formats/reader.h"
#include "kernels/lc0/policy.h"
#include "kernels/lc0/sequence.h"

enum {
    LC0_BATCH = 512, /* Self-play ends a game at 450 plies, so its chunk is one batch. */
    LC0_MAX_HELD = LC0_BATCH + 2 * LC0_CONTEXT,
};

/* The `decoded` of a chunk's records. Rows of shards have none. */
struct lc0_batch {
    struct lc0_dialect dialect;
    struct records held; /* The batch's own records start at index `lead`. */
    size_t lead;
    uint64_t first_record;
    bool is_whole_chunk;
    int64_t games[LC0_BATCH];
    uint32_t held_starts[LC0_MAX_HELD + 1], starts[LC0_BATCH + 1];
    /* The check fills these for every held record. */
    struct lc0_step steps[LC0_MAX_HELD];
    struct lc0_moves kept_moves[LC0_MAX_HELD];
};

bool lc0_open(const struct opening *opening, struct reader **opened, struct damage *damage,
              struct error *err);

#endif
