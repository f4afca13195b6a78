#include "formats/registry.h"
#include "src/cli/manual/writers.h"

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

void print_completion(struct buffer *out)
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
