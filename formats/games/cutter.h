/* Cuts a stream into games and parses them, and finds where they resume after damage. */
#ifndef FORMATS_GAMES_CUTTER_H
#define FORMATS_GAMES_CUTTER_H

#include "formats/games/format.h"

#define FIRST_GAME_REACH (64 * KIB)

struct cutter {
    const struct game_format *format;
    struct stream *stream;
    enum simd_level simd;
    uint64_t line;
    field_set seen_fields;
    uint64_t aligned_until; /* Games before this offset are known to follow one another. */
};

/* Fills a batch with games that start before `limit`, which may be NO_LIMIT. Neither the records
 * nor the games get their numbers yet. Returns the batch's table, or NULL without memory. */
struct game_table *cut_games(struct cutter *cutter, const struct format *format, uint64_t limit,
                             struct batch *batch);

/* Skips from anywhere before `start` to where the first game from `start` on seems to be. */
void skip_to_likely_game(struct cutter *cutter, const struct format *format, uint64_t start,
                         struct batch *batch);

#endif
