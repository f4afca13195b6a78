/* --sample: every choice of that many among the records that would be written is as likely. */
#ifndef SRC_DATASET_SAMPLING_H
#define SRC_DATASET_SAMPLING_H

#include "src/dataset/decisions.h"
#include "src/options/options.h"

/* Marks the others. `unit` is "record" or "game", for a note among `remarks`. */
bool take_sample(struct marks *marks, const struct sv_options *options, const char *unit,
                 struct buffer *remarks, struct error *err);

#endif
