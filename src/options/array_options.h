/* The options for arrays, tables and images. */
#ifndef SRC_OPTIONS_ARRAY_OPTIONS_H
#define SRC_OPTIONS_ARRAY_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info array_option_table[];
/* Whose formats they concern. */
extern const struct family *const array_options_family;

/* The name of one that changes how records are written, if any was given; or NULL. */
const char *first_conversion_option(const struct array_options *options);
/* For a run that read nothing of that family. */
void report_idle_options(const struct sv_options *options, struct buffer *scoped_findings);
void array_options_free(struct array_options *options);

#endif
