/* The options for arrays, tables and images. */
#ifndef SRC_OPTIONS_ARRAY_OPTIONS_H
#define SRC_OPTIONS_ARRAY_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info array_option_table[];

/* Returns the name of a given option that changes how records are written, or NULL. */
const char *first_conversion_option(const struct array_options *options);
void array_options_free(struct array_options *options);

#endif
