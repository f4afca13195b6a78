/* The options under which the records that one rule rejects in bulk would be read as sound. */
#ifndef SRC_REPORT_CORRECTIONS_H
#define SRC_REPORT_CORRECTIONS_H

#include "src/pipeline/run.h"

/* Starts as zeros. */
struct correction {
    struct buffer words;   /* Options to add, each after a space and quoted for a shell. */
    const char *withdrawn; /* The name of an option to leave out, or NULL. */
};

/* Returns false if no option is known for the rule. The caller frees `words` either way. */
bool find_correction(const struct run *run, enum rule rule, struct correction *correction);

#endif
