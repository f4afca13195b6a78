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

/* One option on the command line. */
struct given_option {
    const struct option_info *option;
    /* Both are NULL unless the value was a word of its own, directly followed by an input. */
    const char *value, *input;
};

/* In `--force -o *.hcpe`, the shell makes the first match the output. glob_guard.c refuses that.
 * Call it if the command has --force. It fails if the option names a file that would be replaced,
 * and one glob could have given both that file and the input. */
bool guard_against_glob(const struct given_option *given, bool adds_to_folder, struct error *err);

#endif
