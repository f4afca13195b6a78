/* Parses the command line. */
#ifndef SRC_CLI_ARGUMENTS_H
#define SRC_CLI_ARGUMENTS_H

#include "src/options/commands.h"

struct arguments {
    const struct command_info *command; /* NULL if none was given. */
    struct buffer operands;             /* The strings after the command that are not options. */
    char *output, *annotations;
    uint64_t record;
    bool has_record, json, help, version;
    sv_options *options;
};

/* Takes main()'s arguments. Even after a failure, `arguments` holds the valid options, such as
 * --json, and must be freed. */
bool arguments_parse(struct arguments *arguments, int count, char **words, struct error *err);
void arguments_free(struct arguments *arguments);

/* help.c appends one command's help, or the whole program's if `command` is NULL. */
void print_help(struct buffer *out, const struct command_info *command);

#endif
