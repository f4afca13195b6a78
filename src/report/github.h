/* Writes annotations for GitHub Actions, whose runner reads commands from the output of a step. */
#ifndef SRC_REPORT_GITHUB_H
#define SRC_REPORT_GITHUB_H

#include "base/json.h"

/* Prints one annotation for a verdict other than pass, and one for each rule with findings. */
void print_annotations(struct buffer *out, const json_t *report);

#endif
