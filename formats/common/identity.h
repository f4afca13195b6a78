/* What makes two records the same, whichever formats hold them. */
#ifndef FORMATS_COMMON_IDENTITY_H
#define FORMATS_COMMON_IDENTITY_H

#include "base/digest.h"

#define NO_GAME INT64_C(-1)

struct record_hash {
    struct digest input; /* Of the position or the image. */
    struct digest whole; /* Of all that the output keeps of it. */
    int64_t game;        /* Shared by neighbours that are one game, or NO_GAME. */
    uint64_t game_hash;  /* Not 0 where a game's records may lie anywhere. */
    bool starts_game;    /* Though its number is that of the record before. */
    bool has_fractions;  /* Its input has values that are no whole bytes. */
    bool is_picture;
    uint8_t
        split_rank;  /* As in formats/common/splits.h, where the record itself tells its split. */
    uint32_t values; /* How many its input has, or 0 where that tells nothing. */
    uint64_t label;  /* Not 0 for an image that should have only one. */
};

#endif
