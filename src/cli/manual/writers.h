/* The build writes the man page and the bash completion from the same tables as --help. */
#ifndef SRC_CLI_MANUAL_WRITERS_H
#define SRC_CLI_MANUAL_WRITERS_H

#include "src/options/option_groups.h"

void print_man_page(struct buffer *out);
void print_completion(struct buffer *out);

#endif
