/* Files that are rendered from the finished report, whatever its verdict. */
#ifndef SRC_REPORT_FILES_H
#define SRC_REPORT_FILES_H

#include "src/pipeline/run.h"

bool report_files_are_wanted(const struct sv_options *options);
/* After the survey, so that a name that cannot be written fails before the long work.
 * `inputs` is NULL where they are not known. */
bool report_files_open(struct run *run, const struct input_list *inputs, struct error *err);
/* Takes the report, and returns it, or one of why a file could not be written. Also serves a run
 * that ended before it could open them. */
sv_report *report_files_write(struct run *run, sv_report *report);

#endif
