/* Records which input each file of a mirror was made from, so that --skip-existing can tell two
 * inputs of one name apart. Inputs are identified by content, so their folder may move. */
#ifndef SRC_OUTPUT_SOURCES_H
#define SRC_OUTPUT_SOURCES_H

#include "src/output/plan.h"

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
