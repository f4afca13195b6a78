/* The command line. */
#ifndef SRC_CLI_ARGUMENTS_H
#define SRC_CLI_ARGUMENTS_H

#include "src/options/commands.h"

struct arguments {
    const struct command_info *command; /* NULL if none was given. */
    const char **operands;
    size_t operand_count;
    const char *output, *annotations;
    uint64_t record;
    bool has_record, json, help, version;
    sv_options *options;
};

/* Even on failure, the sound words are taken, and say how to report it. Free the arguments either
 * way. */
bool arguments_parse(struct arguments *arguments, int count, char **words, struct error *err);
void arguments_free(struct arguments *arguments);

#endif
