/* What clean or convert writes, as read from OUT, the options and the inputs. */
#ifndef SRC_OUTPUT_PLAN_H
#define SRC_OUTPUT_PLAN_H

#include "src/discover/input.h"
#include "src/output/encoder.h"

struct plan {
    enum {
        TO_FILE,
        TO_MIRROR, /* A folder with one file for each input. */
        TO_SHARDS,
    } kind;
    const struct format *format; /* NULL where each input keeps its own. */
    const struct codec *codec;   /* Of a single file. */
    struct shard_schema schema;  /* Of a family whose tensors are fixed. */
    uint64_t expected_records;
};

/* Settles the kind, before the inputs are identified. */
bool plan_begin(struct plan *plan, const struct job *job, const struct input_list *inputs,
                struct error *err);
/* Settles the rest, after. */
bool plan_complete(struct plan *plan, const struct job *job, const struct input_list *inputs,
                   struct error *err);

void plan_free(struct plan *plan);

/* The input has a format. */
struct encoding plan_encoding(const struct plan *plan, const struct input *input);
/* An input's relative path in a mirror, or the folder for its many files. To be freed; NULL without
 * memory. */
char *plan_mirror_name(const struct plan *plan, const struct input *input);

#endif
