/* Which input and record an ordinal stands for. */
#ifndef SRC_DATASET_RECORD_INDEX_H
#define SRC_DATASET_RECORD_INDEX_H

#include "formats/common/splits.h"
#include "src/discover/input.h"

/* Starts as zeros, but for the folder of `names`. A lack of memory sticks in `runs`. */
struct record_index {
    struct buffer runs;
    uint64_t count;
    struct spool names;
};

/* `split` may be NULL. `names` is empty, or has each record's file name, ended by a zero byte. */
bool record_index_add(struct record_index *record_index, const struct input *input,
                      const char *split, uint64_t first_record, size_t count,
                      const struct buffer *names, struct error *err);
/* The ordinal of the input's first record, or of the next after it. It is one of a list. */
uint64_t record_index_start_of(const struct record_index *record_index, const struct input *input);
/* As in "record 7 of a.hcpe", or "record 7 of photos (cat/0.jpg)". The input goes unnamed if it is
 * `own`. */
void record_index_print(const struct record_index *record_index, uint64_t ordinal,
                        const struct input *own, struct buffer *out);
void record_index_free(struct record_index *record_index);

#endif
