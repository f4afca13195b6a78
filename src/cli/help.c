#include "src/cli/arguments.h"

#include <stdio.h>

#include "base/text.h"
#include "src/options/option_groups.h"

enum {
    OPTION_COLUMN = 22,
};

static void print_options(struct buffer *out, unsigned commands)
{
    for (struct option_listing listing = {0}; next_listed_option(&listing, commands);) {
        const struct option_info *option = listing.option;
        if (listing.starts_group)
            buffer_printf(out, "\n%s:\n", listing.heading);
        char usage[2 * OPTION_COLUMN];
        snprintf(usage, sizeof usage, "  --%s %s", option->name,
                 option->placeholder ? option->placeholder : "");
        if (strlen(usage) < OPTION_COLUMN)
            buffer_printf(out, "%-*s", OPTION_COLUMN, usage);
        else
            buffer_printf(out, "%s\n%*s", usage, OPTION_COLUMN, "");
        print_wrapped(out, option->help, OPTION_COLUMN);
    }
}

void print_help(struct buffer *out, const struct command_info *command)
{
    const unsigned commands = command ? command->command : ALL_COMMANDS;
    if (!command)
        buffer_print(out, "shardvet " TAGLINE ".\n\n");
    buffer_print(out, "Usage:\n");
    for (const struct command_info *at = command_table; at->name; at++) {
        if (at->command & commands)
            buffer_printf(out, "  shardvet %-8s%-17s %s\n", at->name, at->operands, at->summary);
    }
    if (commands & READING_COMMANDS) {
        buffer_print(out, "\n");
        print_wrapped(out, ABOUT_INPUTS, 0);
    }
    print_options(out, commands);
    buffer_print(out, "\nExit status: " ABOUT_STATUS "\n");
}
