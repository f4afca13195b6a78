#include "src/options/commands.h"

#include "base/numbers.h"
#include "base/words.h"

static bool try_record(struct sv_options *options, const char *value, struct error *err)
{
    (void)options;
    return parse_count(value, &(uint64_t){0}) || fail(err, "it must be a number from 0 up");
}

static bool try_annotations(struct sv_options *options, const char *value, struct error *err)
{
    (void)options;
    return is_one_of(value, WORDS("auto", "github", "none")) ||
           fail(err, "it must be auto, github or none");
}

const struct command_info command_table[] = {
    {"check", COMMAND_CHECK, "INPUT...", "Read everything, change nothing.", SIZE_MAX},
    {"clean", COMMAND_CLEAN, "INPUT... -o OUT", "Write the good records in their own format.",
     SIZE_MAX},
    {"convert", COMMAND_CONVERT, "INPUT... -o OUT", "Write them as shards or in another format.",
     SIZE_MAX},
    {"merge", COMMAND_MERGE, "PART... [-o OUT]", "Join the reports or shards of --part.", SIZE_MAX},
    {"show", COMMAND_SHOW, "INPUT --record N", "Show one record and its findings.", 1},
    {"explain", COMMAND_EXPLAIN, "[RULE]", "Explain a rule or CUDA error, or list them.", SIZE_MAX},
    {"formats", COMMAND_FORMATS, "", "List the formats.", 0},
    {"doctor", COMMAND_DOCTOR, "[--python PATH]", "Check the driver, GPUs and frameworks.", 0},
    {0},
};

const struct option_info program_option_table[] = {
    {.name = "output",
     .placeholder = "OUT",
     .commands = WRITING_COMMANDS | COMMAND_MERGE,
     .help = "Or -o. A file, or a folder: one that exists or ends in a slash."},
    {.name = "record",
     .placeholder = "N",
     .commands = COMMAND_SHOW,
     .help = "Which record, counted from 0.",
     .set = try_record},
    {.name = "annotations",
     .placeholder = "MODE",
     .commands = VERDICT_COMMANDS,
     .help = "github, none, or auto: github where GITHUB_ACTIONS is true.",
     .set = try_annotations},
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
