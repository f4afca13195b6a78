/* For GitHub Actions, whose runner takes lines of a step's output for commands. */
#ifndef SRC_REPORT_GITHUB_H
#define SRC_REPORT_GITHUB_H

#include "base/json.h"

/* One annotation for a verdict other than pass, and one for each rule with findings. */
void print_annotations(struct buffer *out, const json_t *report);

#endif
