/* Suggests options for the case that one rule rejects many records because they are misread. */
#ifndef SRC_REPORT_CORRECTIONS_H
#define SRC_REPORT_CORRECTIONS_H

#include "src/pipeline/run.h"

/* Zero-initialise it. */
struct correction {
    struct buffer words;   /* The options to add, each after a space and shell-quoted. */
    const char *withdrawn; /* The name of an option to remove, or NULL. */
};

/* Returns false if no option is known for the rule. The caller frees `words` either way. */
bool find_correction(const struct run *run, enum rule rule, struct correction *correction);

#endif
