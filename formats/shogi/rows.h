/* A shogi record as the tensors of a shard. */
#ifndef FORMATS_SHOGI_ROWS_H
#define FORMATS_SHOGI_ROWS_H

#include "formats/format.h"

enum {
    SHOGI_TENSOR_COUNT = 10,
};

extern const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT];

#endif
