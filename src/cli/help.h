#ifndef SRC_CLI_HELP_H
#define SRC_CLI_HELP_H

#include "src/cli/arguments.h"

/* Of one command, or with NULL of the whole program. */
void print_help(struct buffer *out, const struct command_info *command);

#endif
