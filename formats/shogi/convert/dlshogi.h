/* The inputs and targets of dlshogi's network, from shogi shards. */
#ifndef FORMATS_SHOGI_CONVERT_DLSHOGI_H
#define FORMATS_SHOGI_CONVERT_DLSHOGI_H

#include "formats/shards/tensor_batch.h"

extern const struct feature_set dlshogi_features;

#endif
