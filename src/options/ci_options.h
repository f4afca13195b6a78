/* The options of the CI gate. */
#ifndef SRC_OPTIONS_CI_OPTIONS_H
#define SRC_OPTIONS_CI_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info ci_option_table[];

void ci_options_free(struct ci_options *options);

#endif
