/* A shogi record as the tensors of a shard. */
#ifndef FORMATS_SHOGI_CONVERT_ROWS_H
#define FORMATS_SHOGI_CONVERT_ROWS_H

#include "formats/format.h"
#include "kernels/shogi/candidates.h"
#include "kernels/shogi/sample.h"

enum {
    SHOGI_TENSOR_COUNT = 15,
};

extern const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT];

/* What some records have besides their sample. */
struct shogi_context {
    int64_t game;
    struct shogi_candidates candidates;
};

/* `fields` are those of the shard folder. The candidates are stored in `room`. */
struct shogi_context shogi_row_context(const struct records *records, size_t index,
                                       field_set fields, struct buffer *room);
/* `ragged` has a buffer for each tensor that is not dense. */
void shogi_add_row(const struct shogi_sample *sample, struct shogi_context context,
                   struct buffer *rows, struct buffer *ragged);

/* Turns YaneuraOu's marker for no score into a score of 0 whose `known` bit is clear. */
void shogi_clear_markers(void *rows, size_t count);

#endif
