/* The build writes the man page and the bash completion from the same tables as --help.
 * It also writes the library's options as JSON, for scripts/python_signatures.py.
 * Usage: write_manual MAN_PAGE COMPLETION OPTIONS */
#include <stdio.h>

#include "formats/registry.h"
#include "src/options/option_groups.h"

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

static void print_man_page(struct buffer *out)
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

static void print_rules(struct buffer *out)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        buffer_printf(out, " %s", rule_info(rule)->name);
}

static void print_formats(struct buffer *out)
{
    for (const struct format *const *format = all_formats; *format; format++) {
        if (format_named((*format)->name) == *format)
            buffer_printf(out, " %s", (*format)->name);
    }
}

/* A value with no list of its own is completed as a file's name. */
static void print_values(struct buffer *out, const struct option_info *option)
{
    buffer_printf(out, "    --%s) words='", option->name);
    if (strcmp(option->placeholder, "RULE") == 0)
        print_rules(out);
    else if (strcmp(option->name, "format") == 0 || strcmp(option->name, "to") == 0)
        print_formats(out);
    buffer_print(out, "' ;;\n");
}

static void print_options_of(struct buffer *out, const struct command_info *command)
{
    buffer_printf(out, "        %s:-*) words='", command->name);
    for (struct option_listing listing = {0}; next_listed_option(&listing, command->command);)
        buffer_printf(out, " --%s", listing.option->name);
    buffer_print(out, "' ;;\n");
}

static void print_completion(struct buffer *out)
{
    buffer_print(out, "# Bash completion for shardvet.\n"
                      "_shardvet() {\n"
                      "    local word=$2 before=$3 words=\n"
                      "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                      "    case $before in\n");
    for (struct option_listing listing = {0}; next_listed_option(&listing, ALL_COMMANDS);) {
        if (listing.option->placeholder)
            print_values(out, listing.option);
    }
    buffer_print(out, "    *)\n        case ${COMP_WORDS[1]}:$word in\n");
    for (const struct command_info *command = command_table; command->name; command++)
        print_options_of(out, command);
    buffer_print(out, "        explain:*) words='");
    print_rules(out);
    buffer_print(out, "' ;;\n        esac ;;\n    esac\n    ((COMP_CWORD == 1)) && words='");
    for (const struct command_info *command = command_table; command->name; command++)
        buffer_printf(out, "%s ", command->name);
    buffer_print(out, "--help --version'\n"
                      "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                      "}\n"
                      "complete -o default -F _shardvet shardvet\n");
}

static json_t *option_to_json(const struct option_info *option)
{
    json_t *commands = json_array();
    for (const struct command_info *command = command_table; command->name; command++) {
        if (option->commands & command->command)
            json_push(&commands, json_string(command->name));
    }
    return json_pack("{ss ss? ss so sb sb sb}", "name", option->name, "placeholder",
                     option->placeholder, "help", option->help, "commands", commands, "repeats",
                     option->traits & OPTION_REPEATS, "may_have_value",
                     option->traits & OPTION_MAY_HAVE_VALUE, "filters",
                     option->traits & (OPTION_FILTERS | OPTION_COMPARES | OPTION_SELECTS));
}

static void print_option_lines(struct buffer *out)
{
    for (struct option_listing listing = {0}; next_listed_option(&listing, ALL_COMMANDS);) {
        if (!library_option_named(listing.option->name))
            continue;
        json_t *line = option_to_json(listing.option);
        print_json_line(out, line);
        json_decref(line);
    }
}

static bool write_file(const char *path, void (*print)(struct buffer *out))
{
    struct buffer text = {0};
    print(&text);
    FILE *file = text.failed ? NULL : fopen(path, "w");
    const bool is_put = file && fputs(buffer_text(&text), file) >= 0;
    const bool is_written = file && fclose(file) == 0 && is_put;
    if (!is_written)
        perror(path);
    buffer_free(&text);
    return is_written;
}

int main(int count, char **words)
{
    return count == 4 && write_file(words[1], print_man_page) &&
                   write_file(words[2], print_completion) &&
                   write_file(words[3], print_option_lines)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
