/* A chess sample as a row of a shard's tensors. */
#ifndef FORMATS_CHESS_ROWS_H
#define FORMATS_CHESS_ROWS_H

#include "formats/chess/common.h"

enum {
    CHESS_TENSOR_COUNT = 12,
};

extern const struct tensor chess_tensors[CHESS_TENSOR_COUNT];

/* `fields` are those that the sample has. */
void chess_add_row(const struct chess_sample *sample, field_set fields, int64_t game,
                   struct buffer *rows);
/* `fields` are the folder's. */
field_set chess_row_fields(const struct records *records, size_t index, field_set fields);
int64_t chess_row_game(const struct records *records, size_t index);

#endif
