/* Writes the files of --junit and --html from the finished report, whatever its verdict. */
#ifndef SRC_REPORT_FILES_H
#define SRC_REPORT_FILES_H

#include "src/pipeline/run.h"

bool report_files_are_wanted(const struct sv_options *options);
/* Call this right after discovery, so that a name that cannot be written fails before the long
 * work. `inputs` is NULL if they are not known. */
bool report_files_open(struct run *run, const struct input_list *inputs, struct error *err);
/* Takes ownership of the report. Returns it, or an error report if a file could not be written.
 * If the run ended before report_files_open, this opens the files itself. */
sv_report *report_files_write(struct run *run, sv_report *report);

#endif
