/* --sample: every choice of that many among the records that would be written is as likely. */
#ifndef SRC_DATASET_SAMPLING_H
#define SRC_DATASET_SAMPLING_H

#include "src/dataset/decisions.h"
#include "src/options/options.h"

/* Marks the others. `unit` is "record" or "game", for a note among `scoped_findings`. */
bool take_sample(struct decisions *decisions, const struct sv_options *options, const char *unit,
                 struct buffer *scoped_findings, struct error *err);

#endif
