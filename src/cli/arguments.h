/* The command line. */
#ifndef SRC_CLI_ARGUMENTS_H
#define SRC_CLI_ARGUMENTS_H

#include "src/options.h"

struct command_info {
    const char *name;
    enum command command;
    const char *operands;
    const char *summary;
    size_t most_operands;
};

/* Both end with an entry that has no name. The options are those that only the program has. */
extern const struct command_info command_table[];
extern const struct option_info program_option_table[];

struct arguments {
    const struct command_info *command; /* NULL if none was given. */
    const char **operands;
    size_t operand_count;
    const char *output;
    uint64_t record;
    bool has_record, json, help, version;
    sv_options *options;
};

/* Even on failure, `json` says how to report it. Free the arguments either way. */
bool arguments_parse(struct arguments *arguments, int count, char **words, struct error *err);
void arguments_free(struct arguments *arguments);

#endif
