#include "src/cli/arguments.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "src/cli/glob_guard.h"
#include "src/options/config.h"

struct parser {
    struct arguments *arguments;
    char **next, **end;
    struct buffer used; /* Pointers to option_info. */
    struct buffer values_before_inputs;
    struct error *err;
};

static bool take_operand(struct parser *parser, const char *word)
{
    struct arguments *arguments = parser->arguments;
    if (arguments->command) {
        arguments->operands[arguments->operand_count++] = word;
        return true;
    }
    arguments->command = command_named(word);
    arguments->help |= strcmp(word, "help") == 0;
    return arguments->command || arguments->help ||
           fail(parser->err, "there is no command \"%.200s\"; %s", word,
                advise_on_command(word).text);
}

static bool set_program_option(struct parser *parser, const struct option_info *option,
                               const char *value)
{
    struct arguments *arguments = parser->arguments;
    const char *name = option->name;
    struct error problem;
    if (option->set && !option->set(arguments->options, value, &problem))
        return fail(parser->err, "--%s %.200s: %s", name, value, problem.message);
    if (strcmp(name, "output") == 0)
        arguments->output = value;
    if (strcmp(name, "annotations") == 0)
        arguments->annotations = value;
    if (strcmp(name, "record") == 0)
        arguments->has_record = parse_count(value, &arguments->record);
    arguments->json |= strcmp(name, "json") == 0;
    arguments->help |= strcmp(name, "help") == 0;
    arguments->version |= strcmp(name, "version") == 0;
    return true;
}

/* Whether the word would do as the option's value, and not as an input. */
static bool is_stray_value(const struct option_info *option, const char *word)
{
    struct error ignored;
    sv_options *trial = access(word, F_OK) != 0 ? sv_options_new() : NULL;
    const bool fits = trial && option->set(trial, word, &ignored);
    sv_options_free(trial);
    return fits;
}

/* `value` is what was joined to the option's word, or NULL. */
static bool take_option(struct parser *parser, const char *name, const char *value)
{
    const struct option_info *own = option_named(program_option_table, name);
    const struct option_info *option = own ? own : library_option_named(name);
    if (!option)
        return fail(parser->err, "there is no option --%.200s; %s", name,
                    advise_on_option(name, "--").text);
    if (!option->placeholder && value && !(option->traits & OPTION_MAY_HAVE_VALUE))
        return fail(parser->err, "--%s takes no value", name);
    if (!value && option->traits & OPTION_MAY_HAVE_VALUE && parser->next < parser->end &&
        is_stray_value(option, *parser->next))
        return fail(parser->err, "--%s takes its value after =, as in --%s=%s", name, name,
                    *parser->next);
    /* Taking another option for a forgotten value would write to a file of that name. */
    if (option->placeholder && !value && parser->next < parser->end &&
        !text_starts_with(*parser->next, "--")) {
        value = *parser->next++;
        if (parser->next < parser->end && **parser->next != '-')
            buffer_append(&parser->values_before_inputs,
                          &(struct value_before_input){option->name, value, *parser->next},
                          sizeof(struct value_before_input));
    }
    if (option->placeholder && !value)
        return fail(parser->err, "--%s needs a value: %s", name, option->placeholder);

    buffer_append(&parser->used, (const void *)&option, sizeof(void *));
    if (own)
        return set_program_option(parser, own, value);
    return sv_options_set(parser->arguments->options, name, value) == SV_PASS ||
           fail(parser->err, "%s", sv_options_error(parser->arguments->options));
}

/* Options are never abbreviated, as a later one could make a script's abbreviation ambiguous. */
static bool take_word(struct parser *parser, char *word)
{
    if (word[0] != '-' || word[1] == '\0')
        return take_operand(parser, word);
    if (word[1] == 'o')
        return take_option(parser, "output", word[2] ? word + 2 : NULL);
    if (strcmp(word, "-h") == 0)
        return take_option(parser, "help", NULL);
    if (word[1] != '-')
        return fail(parser->err, "there is no option %.200s; %s", word,
                    advise_on_option(word + 1, "--").text);

    const char *equals = strchr(word, '=');
    char *name = strndup(word + 2, strcspn(word + 2, "="));
    const bool taken =
        name ? take_option(parser, name, equals ? equals + 1 : NULL) : fail_memory(parser->err);
    free(name);
    return taken;
}

static bool is_flagged(const struct parser *parser, const struct option_info *option)
{
    for (size_t i = 0; i < BUFFER_COUNT(&parser->used, void *); i++) {
        if (BUFFER_ITEMS(&parser->used, const struct option_info *)[i] == option)
            return true;
    }
    return false;
}

static void take_configured_options(struct parser *parser)
{
    const struct arguments *arguments = parser->arguments;
    for (const struct option_info *option = program_option_table; option->name; option++) {
        const struct setting *setting =
            config_find(arguments->options, option, arguments->command->command);
        if (setting && !is_flagged(parser, option))
            set_program_option(parser, option, setting->value);
    }
}

static bool fits_command(const struct parser *parser)
{
    const struct arguments *arguments = parser->arguments;
    const struct command_info *command = arguments->command;
    if (!command)
        return fail(parser->err, "no command; try `shardvet check FILE`, or `shardvet --help`");
    for (size_t i = 0; i < BUFFER_COUNT(&parser->used, void *); i++) {
        const struct option_info *option =
            BUFFER_ITEMS(&parser->used, const struct option_info *)[i];
        if (!(option->commands & command->command))
            return fail(parser->err, "%s has no option --%s; `shardvet %s --help` lists its own",
                        command->name, option->name, command->name);
    }
    if (arguments->operand_count > command->most_operands ||
        (command->command == COMMAND_SHOW && !arguments->has_record))
        return fail(parser->err, "usage: shardvet %s %s", command->name, command->operands);
    return true;
}

static bool spares_globs(const struct parser *parser)
{
    const struct buffer *list = &parser->values_before_inputs;
    sv_options *made;
    const struct sv_options *options =
        config_apply(parser->arguments->options, parser->arguments->command->command, &made);
    bool going = !list->failed || fail_memory(parser->err);
    for (size_t i = 0; going && options->force && i < BUFFER_COUNT(list, struct value_before_input);
         i++)
        going = guard_against_glob(&BUFFER_ITEMS(list, struct value_before_input)[i],
                                   options->skips_existing, parser->err);
    sv_options_free(made);
    return going;
}

bool arguments_parse(struct arguments *arguments, int count, char **words, struct error *err)
{
    *arguments = (struct arguments){.operands = calloc((size_t)count + 1, sizeof(char *)),
                                    .options = sv_options_new()};
    /* Looked for first, so that an error in an earlier word is reported as JSON too. */
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        arguments->json |= strcmp(words[i], "--json") == 0;
    if (!arguments->operands || !arguments->options)
        return fail_memory(err);

    struct parser parser = {arguments, words, words + count, .err = err};
    struct error later;
    bool going = true;
    for (bool only_operands = false; parser.next < parser.end;) {
        char *word = *parser.next++;
        if (!only_operands && strcmp(word, "--") == 0)
            only_operands = true;
        else
            going &= only_operands ? take_operand(&parser, word) : take_word(&parser, word);
        parser.err = going ? err : &later;
    }
    if (arguments->command)
        take_configured_options(&parser);
    going = going && (arguments->help || arguments->version ||
                      (fits_command(&parser) && spares_globs(&parser)));
    buffer_free(&parser.values_before_inputs);
    buffer_free(&parser.used);
    return going;
}

void arguments_free(struct arguments *arguments)
{
    free((void *)arguments->operands);
    sv_options_free(arguments->options);
}
