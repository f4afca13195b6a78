/* The program's commands, and the options that the program has but the library lacks. */
#ifndef SRC_OPTIONS_COMMANDS_H
#define SRC_OPTIONS_COMMANDS_H

#include "src/options/options.h"

struct command_info {
    const char *name;
    enum command command;
    const char *operands;
    const char *summary;
    size_t max_operands;
};

/* Both tables end with an entry that has no name. The setters of these options only validate a
 * value; src/cli/arguments.c stores it. */
extern const struct command_info command_table[];
extern const struct option_info program_option_table[];

/* These return NULL if there is none. The option may be the program's or the library's. */
const struct command_info *command_named(const char *name);
const struct option_info *any_option_named(const char *name);

/* These suggest the name that was probably meant. `dashes` go before a suggested option. */
struct advice advise_on_command(const char *typed);
struct advice advise_on_option(const char *typed, const char *dashes);

#endif
