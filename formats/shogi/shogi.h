/* The shogi family and its formats. */
#ifndef FORMATS_SHOGI_SHOGI_H
#define FORMATS_SHOGI_SHOGI_H

#include "formats/common/game_options.h"
#include "formats/format.h"
#include "kernels/shogi/sample.h"

enum shogi_field {
    SHOGI_FIELD_TARGETS = 1, /* Move, score and result. */
    SHOGI_FIELD_PLY = 2,
    SHOGI_FIELD_ENDING = 4, /* hcpe2's flags. */
    SHOGI_FIELD_MOVE = 8,   /* A move without the other targets. */
    SHOGI_FIELD_GAME = 16,
    SHOGI_FIELD_REASON = 32, /* Why the game ended. */
    SHOGI_FIELD_VISITS = 64,
    SHOGI_FIELD_PLAYERS = 128, /* Their names and ratings. */
};

extern const struct family shogi_family;
extern const struct format hcpe_format, psv_format, hcp_format, shogi_shard_format;

static inline bool position_is_filtered(const struct game_filters *filters,
                                        const struct shogi_targets *targets)
{
    return filters_drop(filters, targets->ply, targets->score,
                        targets->known & SHOGI_KNOWS_RESULT && targets->result == 0);
}

/* whole_checks.c reports the faults of a whole file or dataset, each once and by its cause. */
void shogi_check_whole(const struct whole_check *whole_check);
bool shogi_diagnose(const void *opaque, struct buffer *out);

#endif
