/* In `--force -o *.hcpe`, the shell makes the first match the output. This guard refuses to
 * replace that file. */
#ifndef SRC_CLI_GLOB_GUARD_H
#define SRC_CLI_GLOB_GUARD_H

#include "src/options/options.h"

/* One option on the command line. */
struct given_option {
    const struct option_info *option;
    /* Both are NULL unless the value was a word of its own, directly followed by an input. */
    const char *value, *input;
};

/* Call it if the command has --force. It fails if the option names a file that would be replaced,
 * and one glob could have given both that file and the input. */
bool guard_against_glob(const struct given_option *given, bool adds_to_folder, struct error *err);

#endif
