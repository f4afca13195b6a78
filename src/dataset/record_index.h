/* Maps an ordinal back to its input and record number, for use in messages. */
#ifndef SRC_DATASET_RECORD_INDEX_H
#define SRC_DATASET_RECORD_INDEX_H

#include "src/results/results.h"

/* Set the folder of `names`, and zero the rest. */
struct record_index {
    struct buffer runs;
    uint64_t count;
    struct spool names;
};

/* `split` may be NULL. `names` is empty, or has each record's file name, ended by a zero byte. */
bool record_index_add(struct record_index *index, const struct input *input, const char *split,
                      uint64_t first_record, size_t count, const struct buffer *names,
                      struct error *err);
/* Returns the ordinal of the input's first record, or of the next record if it has none. All inputs
 * must come from one list, because their addresses are compared. */
uint64_t record_index_start_of(const struct record_index *index, const struct input *input);
struct record_place record_index_find(const struct record_index *index, uint64_t ordinal);
/* Prints "record 7 of a.hcpe" or "record 7 of photos (cat/0.jpg)". The input `own` is not named. */
void record_index_print(const struct record_index *index, uint64_t ordinal, const struct input *own,
                        struct buffer *out);
void record_index_free(struct record_index *index);

#endif
