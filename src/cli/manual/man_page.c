#include "formats/registry.h"
#include "src/cli/manual/writers.h"

/* Appends a line, escaped so that roff reads it as plain text. */
static void print_line(struct buffer *out, const char *text)
{
    buffer_print(out, "\\&");
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            buffer_print(out, *text == '-' ? "\\-" : "\\e");
        else if (*text != '`')
            buffer_append(out, text, 1);
    }
    buffer_print(out, "\n");
}

static void print_entry(struct buffer *out, const char *lead, const char *name, const char *rest,
                        const char *meaning)
{
    struct buffer head = {0};
    buffer_printf(&head, "%s%s%s%s", lead, name, rest ? " " : "", rest ? rest : "");
    buffer_print(out, ".TP\n.B ");
    print_line(out, buffer_text(&head));
    print_line(out, meaning);
    out->failed |= head.failed;
    buffer_free(&head);
}

static void print_option(struct buffer *out, const struct option_info *option)
{
    const char *separator = "For: ";
    print_entry(out, "--", option->name, option->placeholder, option->help);
    if (option->commands == ALL_COMMANDS)
        return;
    for (const struct command_info *command = command_table; command->name; command++) {
        if (option->commands & command->command) {
            buffer_printf(out, "%s%s", separator, command->name);
            separator = ", ";
        }
    }
    buffer_print(out, ".\n");
}

void print_man_page(struct buffer *out)
{
    buffer_printf(out, ".TH SHARDVET 1 \"\" \"shardvet %s\"\n", sv_version());
    buffer_print(out, ".SH NAME\nshardvet \\- " TAGLINE "\n.SH SYNOPSIS\n");
    for (const struct command_info *command = command_table; command->name; command++)
        print_entry(out, "shardvet ", command->name, command->operands, command->summary);
    buffer_print(out, ".SH DESCRIPTION\n");
    print_line(out, ABOUT_INPUTS);
    buffer_print(out, ".SH OPTIONS\n");
    for (struct option_listing listing = {0}; next_listed_option(&listing, ALL_COMMANDS);) {
        if (listing.starts_group)
            buffer_printf(out, ".SS %s\n", listing.heading);
        print_option(out, listing.option);
    }
    buffer_print(out, ".SH FORMATS\n");
    for (const struct format *const *format = all_formats; *format; format++) {
        if (format_named((*format)->name) == *format)
            print_entry(out, "", (*format)->name, NULL, (*format)->summary);
    }
    buffer_print(out, ".SH EXIT STATUS\n" ABOUT_STATUS "\n");
}
