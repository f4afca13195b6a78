/* Implements --sample, as a uniform choice among the records that would be written. */
#ifndef SRC_DATASET_SAMPLING_H
#define SRC_DATASET_SAMPLING_H

#include "src/dataset/decisions.h"
#include "src/options/options.h"

/* Flags all other records as unsampled. `unit` is "record" or "game", for use in a note. */
bool take_sample(struct decisions *decisions, const struct sv_options *options, const char *unit,
                 struct buffer *notices, struct error *err);

#endif
