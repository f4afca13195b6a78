/* Implements --skip-existing, which adds the files of new inputs to an existing mirror. */
#ifndef SRC_OUTPUT_INCREMENT_H
#define SRC_OUTPUT_INCREMENT_H

#include "src/output/plan.h"
#include "src/output/staging.h"

/* Skips each input whose file is already in the target, and fails if that file was made from other
 * data. `outdated` gets the sorted names of the files whose inputs have changed since. */
bool skip_existing(const struct plan *plan, const struct staging *staging, const struct job *job,
                   const struct input_list *inputs, struct buffer *outdated, struct error *err);
/* Moves each file of `listing` from the staged folder into the target, which exists. */
bool publish_increment(const struct staging *staging, const struct buffer *listing,
                       const struct buffer *outdated, struct error *err);

/* sources.c records which input each file of a mirror was made from, so that --skip-existing can
 * tell two inputs of one name apart. Inputs are identified by content, so their folder may move. */

enum source_match {
    SOURCE_SAME,
    SOURCE_GROWN,
    SOURCE_OTHER,
    SOURCE_UNRECORDED, /* shardvet wrote the file, and did not record its source. */
    SOURCE_FOREIGN,    /* shardvet did not write the file. */
};

/* Adds an entry to the listing for each input that has been written. */
bool sources_record(const struct plan *plan, const struct job *job, const struct input_list *inputs,
                    struct buffer *listing, struct error *err);

/* Returns an object that maps each name in a mirror's listing to its source's size and hash, or to
 * null. On failure it returns NULL and sets `err`. */
json_t *sources_read(const char *mirror, struct error *err);
/* Compares an input with the source of the mirror's file `name`. */
bool sources_match(const json_t *sources, const char *name, const struct input *input,
                   const struct job *job, enum source_match *match, struct error *err);

#endif
