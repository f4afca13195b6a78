/* Keeps `--force -o *.hcpe` from replacing the first file that the shell put in the glob's place.
 */
#ifndef SRC_CLI_GLOB_GUARD_H
#define SRC_CLI_GLOB_GUARD_H

#include "base/error.h"

/* An option whose value was a word of its own, directly followed by an input. */
struct value_before_input {
    const char *option, *value, *input;
};

/* For a command that has --force. Fails if the option names something to be replaced, and one glob
 * could have given both its value and the input. */
bool guard_against_glob(const struct value_before_input *words, bool adds_to_folder,
                        struct error *err);

#endif
