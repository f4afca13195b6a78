/* Writes a JSON report as JUnit XML, with a test for the verdict and one for each rule that has
 * findings. */
#ifndef SRC_REPORT_JUNIT_H
#define SRC_REPORT_JUNIT_H

#include "base/json.h"

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"shardvet\""

/* `job_name` becomes every test's class name. */
void print_junit(struct buffer *out, const json_t *report, const char *job_name);

#endif
