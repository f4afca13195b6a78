#include "src/cli/help.h"

#include <stdio.h>

#include "base/text.h"
#include "src/array_options.h"
#include "src/ci_options.h"
#include "src/game_options.h"

enum {
    OPTION_COLUMN = 22,
};

static void print_options(struct buffer *out, const struct option_info *table, unsigned commands)
{
    for (const struct option_info *option = table; option->name; option++) {
        if (!(option->commands & commands))
            continue;
        char usage[2 * OPTION_COLUMN];
        snprintf(usage, sizeof usage, "  --%s %s", option->name,
                 option->placeholder ? option->placeholder : "");
        buffer_printf(out, "%-*s", OPTION_COLUMN, usage);
        print_wrapped(out, option->help, OPTION_COLUMN);
    }
}

void print_help(struct buffer *out, const struct command_info *command)
{
    const unsigned commands = command ? command->command : ALL_COMMANDS;
    if (!command)
        buffer_print(out,
                     "shardvet finds bad records in training data, and writes the good ones.\n\n");
    buffer_print(out, "Usage:\n");
    for (const struct command_info *at = command_table; at->name; at++) {
        if (at->command & commands)
            buffer_printf(out, "  shardvet %-8s%-17s %s\n", at->name, at->operands, at->summary);
    }
    if (commands & READING_COMMANDS)
        buffer_print(
            out,
            "\nAn INPUT is a file, a folder, an archive, or - for standard input. Its "
            "content\ndecides its format. Options that name a RULE or a GLOB may be repeated.\n");
    buffer_print(out, "\nOptions:\n");
    print_options(out, program_option_table, commands);
    print_options(out, option_tables[0], commands);
    if (commands & READING_COMMANDS)
        buffer_print(out, "\nFor scripts and CI:\n");
    print_options(out, ci_option_table, commands);
    if (commands & DATASET_COMMANDS)
        buffer_print(out, "\nFilters for shogi:\n");
    print_options(out, game_option_table, commands);
    if (commands & READING_COMMANDS)
        buffer_print(out, "\nFor arrays, tables and images:\n");
    print_options(out, array_option_table, commands);
    if (commands == COMMAND_DOCTOR)
        buffer_print(out,
                     "\nExit status: 0 healthy, 1 a problem was found, 2 could not do the job.\n");
    else
        buffer_print(
            out,
            "\nExit status: 0 passed or written, 1 the data failed, 2 could not do the job.\n");
}
