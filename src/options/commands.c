#include "src/options/commands.h"

#include "base/numbers.h"
#include "base/words.h"

static bool validate_record(struct sv_options *options, const char *value, struct error *err)
{
    (void)options;
    return parse_count(value, &(uint64_t){0}) || fail(err, "it must be a number from 0 up");
}

static bool validate_annotations(struct sv_options *options, const char *value, struct error *err)
{
    (void)options;
    return is_one_of(value, WORDS("auto", "github", "none")) ||
           fail(err, "it must be auto, github or none");
}

const struct command_info command_table[] = {
    {.name = "check",
     .command = COMMAND_CHECK,
     .operands = "INPUT...",
     .summary = "Read everything, change nothing.",
     .max_operands = SIZE_MAX},
    {.name = "clean",
     .command = COMMAND_CLEAN,
     .operands = "INPUT... -o OUT",
     .summary = "Write the good records in their own format.",
     .max_operands = SIZE_MAX},
    {.name = "convert",
     .command = COMMAND_CONVERT,
     .operands = "INPUT... -o OUT",
     .summary = "Write them as shards or in another format.",
     .max_operands = SIZE_MAX},
    {.name = "init",
     .command = COMMAND_INIT,
     .operands = "INPUT... [-o OUT]",
     .summary = "Write a config and a baseline for CI.",
     .max_operands = SIZE_MAX},
    {.name = "merge",
     .command = COMMAND_MERGE,
     .operands = "PART... [-o OUT]",
     .summary = "Join the reports or shards of --part.",
     .max_operands = SIZE_MAX},
    {.name = "show",
     .command = COMMAND_SHOW,
     .operands = "INPUT --record N",
     .summary = "Show one record and its findings.",
     .max_operands = 1},
    {.name = "explain",
     .command = COMMAND_EXPLAIN,
     .operands = "[RULE]",
     .summary = "Explain a rule or CUDA error, or list them.",
     .max_operands = SIZE_MAX},
    {.name = "formats", .command = COMMAND_FORMATS, .operands = "", .summary = "List the formats."},
    {.name = "doctor",
     .command = COMMAND_DOCTOR,
     .operands = "[--python PATH]",
     .summary = "Check the driver, GPUs and frameworks."},
    {0},
};

const struct option_info program_option_table[] = {
    {.name = "output",
     .placeholder = "OUT",
     .commands = WRITING_COMMANDS | COMMAND_MERGE | COMMAND_INIT,
     .help = "Or -o. A file, or a folder: one that exists or ends in a slash. init writes "
             "its config there, or else to shardvet.ini."},
    {.name = "record",
     .placeholder = "N",
     .commands = COMMAND_SHOW,
     .help = "Which record, counted from 0.",
     .set = validate_record},
    {.name = "annotations",
     .placeholder = "MODE",
     .commands = VERDICT_COMMANDS,
     .help = "github, none, or auto: github where GITHUB_ACTIONS is true.",
     .set = validate_annotations},
    {.name = "json", .commands = ALL_COMMANDS, .help = "Print the report as JSON."},
    {.name = "help", .commands = ALL_COMMANDS, .help = "Or -h. Print this."},
    {.name = "version", .commands = ALL_COMMANDS, .help = "Print the version."},
    {0},
};

const struct command_info *command_named(const char *name)
{
    const struct command_info *command = command_table;
    while (command->name && strcmp(command->name, name) != 0)
        command++;
    return command->name ? command : NULL;
}

const struct option_info *any_option_named(const char *name)
{
    const struct option_info *option = option_named(program_option_table, name);
    return option ? option : library_option_named(name);
}

struct advice advise_on_command(const char *typed)
{
    struct spelling spelling = {.typed = typed};
    for (const struct command_info *command = command_table; command->name; command++)
        spelling_try(&spelling, command->name);
    return spelling_advice(&spelling, "", "`shardvet --help` lists them");
}

static void try_options(struct spelling *spelling, const struct option_info *option)
{
    for (; option->name; option++) {
        if (option->commands & ALL_COMMANDS)
            spelling_try(spelling, option->name);
    }
}

struct advice advise_on_option(const char *typed, const char *dashes)
{
    struct spelling spelling = {.typed = typed};
    try_options(&spelling, program_option_table);
    for (const struct option_info *const *table = option_tables; *table; table++)
        try_options(&spelling, *table);
    return spelling_advice(&spelling, dashes, "`shardvet --help` lists them");
}
