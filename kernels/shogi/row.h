/* Defines the row in which shards hold a shogi record, and the prefilter of rows. */
#ifndef KERNELS_SHOGI_ROW_H
#define KERNELS_SHOGI_ROW_H

#include "kernels/compute.h"
#include "kernels/shogi/record.h"

/* The two targets are win rates of the side to move. Both are NaN if nothing is known. */
struct shogi_values {
    uint32_t copies;
    float value, result;
};

struct __attribute__((packed, may_alias)) shogi_row {
    int64_t label;
    int64_t game;
    int32_t ply;
    uint16_t move;
    int16_t score;
    uint8_t board[SHOGI_SQUARES];
    uint8_t hands[2][SHOGI_HAND_KINDS];
    uint8_t turn;
    int8_t result;
    uint8_t known;
    uint8_t ending;
    struct shogi_values values; /* They are zeros if the shards lack them. */
};

enum {
    SHOGI_ROW_GROUP = 64,
};

struct shogi_row_marks {
    uint8_t marks[SHOGI_ROW_GROUP];    /* See SHOGI_NEEDS_FULL_CHECK. */
    uint8_t kings[2][SHOGI_ROW_GROUP]; /* Meaningless for a row that needs the full check. */
};

/* Marks the position and the move of each of `count` rows, which are at most SHOGI_ROW_GROUP. */
void shogi_prefilter_rows(enum simd_level simd, const struct shogi_row *rows, size_t count,
                          struct shogi_row_marks *marks);

/* These two take a whole group. */
void shogi_prefilter_rows_avx2(const struct shogi_row *rows, struct shogi_row_marks *marks);
void shogi_prefilter_rows_avx512(const struct shogi_row *rows, struct shogi_row_marks *marks);

#endif
