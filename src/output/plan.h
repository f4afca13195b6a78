/* Works out what clean or convert writes, from OUT, the options and the inputs. */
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
    const struct format *format; /* NULL if each input keeps its own format. */
    const struct codec *codec;   /* Used only with TO_FILE. */
    struct shard_schema schema;  /* Used only if the family's tensors are fixed. */
    uint64_t expected_records;
};

static inline bool plan_exports(const struct plan *plan)
{
    return plan->format && plan->format->traits.is_export;
}

/* An export to a folder is of the kind TO_MIRROR too, but it joins the inputs. */
static inline bool plan_mirrors_inputs(const struct plan *plan)
{
    return plan->kind == TO_MIRROR && !plan_exports(plan);
}

/* Chooses the kind of output. The inputs' formats need not be known yet. */
bool plan_begin(struct plan *plan, const struct job *job, const struct input_list *inputs,
                struct error *err);
/* Completes the plan once the formats are known, and fails if an input does not fit it. */
bool plan_complete(struct plan *plan, const struct job *job, const struct input_list *inputs,
                   struct error *err);

/* The input must have a format. */
struct encoding plan_encoding(const struct plan *plan, const struct input *input);
/* Returns an input's relative path in a mirror, which is a folder for a bundle. The caller frees
 * it. Returns NULL if out of memory. */
char *plan_mirror_name(const struct plan *plan, const struct input *input);

#endif
