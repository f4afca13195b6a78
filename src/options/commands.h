/* The program's commands and its own options, which a file of --config may name too. */
#ifndef SRC_OPTIONS_COMMANDS_H
#define SRC_OPTIONS_COMMANDS_H

#include "src/options/options.h"

struct command_info {
    const char *name;
    enum command command;
    const char *operands;
    const char *summary;
    size_t most_operands;
};

/* Both end with an entry that has no name. The options are those that only the program has; their
 * setters, where there are any, only try a value. */
extern const struct command_info command_table[];
extern const struct option_info program_option_table[];

/* Returns NULL if there is none. */
const struct command_info *command_named(const char *name);

/* For names that do not exist. `dashes` go before an option that is suggested. */
struct advice advise_on_command(const char *typed);
struct advice advise_on_option(const char *typed, const char *dashes);

#endif
