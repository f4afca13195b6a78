/* The options that leave good positions and games out. */
#ifndef FORMATS_COMMON_GAME_OPTIONS_H
#define FORMATS_COMMON_GAME_OPTIONS_H

#include "formats/format.h"
#include "kernels/filters.h"

enum ending {
    ENDING_UNKNOWN,
    ENDING_RESIGNATION, /* This includes mate. */
    ENDING_REPETITION,
    ENDING_MOVE_LIMIT,
    ENDING_DECLARATION,
    ENDING_DRAW, /* A draw for another reason, or for an unknown one. */
    ENDING_TIME,
    ENDING_ILLEGAL_MOVE,
    ENDING_PERPETUAL_CHECK,
    ENDING_INTERRUPTION,
    ENDINGS,
};

/* The names that --endings takes. */
extern const char *const ending_names[ENDINGS];

/* Fails if a filter needs what the input lacks, or what the target, if any, cannot express. */
bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err);

#endif
