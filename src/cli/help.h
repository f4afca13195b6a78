#ifndef SRC_CLI_HELP_H
#define SRC_CLI_HELP_H

#include "src/cli/arguments.h"

/* Appends one command's help, or the whole program's if `command` is NULL. */
void print_help(struct buffer *out, const struct command_info *command);

#endif
