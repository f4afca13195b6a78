/* popt splits the command line. This file gives each option to its setter, and checks that the
 * options and operands suit the command. */
#include "src/cli/arguments.h"

#include <popt.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "src/options/config.h"

/* popt replaces this text in an option's value with a later operand, and cannot be told not to. */
#define POPT_SUBSTITUTION "!#:+"

struct parser {
    struct arguments *arguments;
    poptContext popt;
    struct buffer table; /* Of struct poptOption. An entry's `val` is its index plus one. */
    struct buffer given; /* Of struct given_option, in the order of the command line. */
    struct error *err;   /* After the first mistake, this points to `later_error`. */
    struct error later_error;
};

static struct given_option *given_at(const struct parser *parser, size_t index)
{
    return index < BUFFER_COUNT(&parser->given, struct given_option)
               ? &BUFFER_ITEMS(&parser->given, struct given_option)[index]
               : NULL;
}

static void add_to_popt_table(struct buffer *table, const struct option_info *option)
{
    for (; option->name; option++) {
        const bool has_letter = !strcmp(option->name, "output") || !strcmp(option->name, "help");
        struct poptOption entry = {.longName = option->name,
                                   .shortName = (char)(has_letter ? option->name[0] : '\0'),
                                   .argInfo = option->placeholder ? POPT_ARG_STRING : POPT_ARG_NONE,
                                   .val = (int)BUFFER_COUNT(table, struct poptOption) + 1};
        if (option->traits & OPTION_MAY_HAVE_VALUE)
            entry.argInfo = POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL;
        buffer_append(table, &entry, sizeof entry);
    }
}

static bool start_popt(struct parser *parser, int count, const char **words)
{
    add_to_popt_table(&parser->table, program_option_table);
    for (const struct option_info *const *table = option_tables; *table; table++)
        add_to_popt_table(&parser->table, *table);
    buffer_append(&parser->table, &(struct poptOption){0}, sizeof(struct poptOption));
    if (parser->table.failed)
        return false;
    /* With either variable, popt would take every option after the command for an operand. */
    unsetenv("POSIXLY_CORRECT");
    unsetenv("POSIX_ME_HARDER");
    parser->popt = poptGetContext(
        NULL, count, words, BUFFER_ITEMS(&parser->table, struct poptOption), POPT_CONTEXT_ARG_OPTS);
    return parser->popt != NULL;
}

/* The first operand is the command. */
static bool take_operand(struct parser *parser, const char *word)
{
    struct arguments *arguments = parser->arguments;
    if (arguments->command) {
        strings_add(&arguments->operands, word);
        return !arguments->operands.failed || fail_memory(parser->err);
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
        return replace_text(&arguments->output, value, parser->err);
    if (strcmp(name, "annotations") == 0)
        return replace_text(&arguments->annotations, value, parser->err);
    if (strcmp(name, "record") == 0)
        arguments->has_record = parse_count(value, &arguments->record);
    arguments->json |= strcmp(name, "json") == 0;
    arguments->help |= strcmp(name, "help") == 0;
    arguments->version |= strcmp(name, "version") == 0;
    return true;
}

static bool set_option(struct parser *parser, struct given_option given, const char *value)
{
    sv_options *options = parser->arguments->options;
    const char *name = given.option->name;
    buffer_append(&parser->given, &given, sizeof given);
    if (parser->given.failed)
        return fail_memory(parser->err);
    if (option_named(program_option_table, name))
        return set_program_option(parser, given.option, value);
    return sv_options_set(options, name, value) == SV_PASS ||
           fail(parser->err, "%s", sv_options_error(options));
}

/* Tells whether the word names no file, and is a valid value of the option. */
static bool is_misplaced_value(const struct option_info *option, const char *word)
{
    struct error ignored;
    sv_options *trial = access(word, F_OK) != 0 ? sv_options_new() : NULL;
    const bool is_valid = trial && option->set(trial, word, &ignored);
    sv_options_free(trial);
    return is_valid;
}

static bool fail_without_value(struct parser *parser, const struct option_info *option)
{
    return fail(parser->err, "--%s needs a value: %s", option->name, option->placeholder);
}

/* `last_word` is the last word that popt has read, and `next_word` the one after it, or NULL. */
static bool take_option(struct parser *parser, const struct option_info *option, const char *value,
                        const char *last_word, const char *next_word)
{
    struct given_option given = {.option = option};
    if (value && strstr(last_word, POPT_SUBSTITUTION))
        return fail(parser->err, "the value of --%s cannot contain " POPT_SUBSTITUTION,
                    option->name);
    if (!value || strcmp(value, last_word) != 0)
        return set_option(parser, given, value);

    /* The value was a word of its own. An optional value never is, so that word is an operand. */
    if (option->traits & OPTION_MAY_HAVE_VALUE)
        return is_misplaced_value(option, value)
                   ? fail(parser->err, "--%s takes its value after =, as in --%s=%s", option->name,
                          option->name, value)
                   : set_option(parser, given, NULL) && take_operand(parser, value);
    /* An option that was taken for a forgotten value would become the name of an output file. */
    if (text_starts_with(value, "--")) {
        poptStuffArgs(parser->popt, (const char *[]){value, NULL});
        return fail_without_value(parser, option);
    }
    if (next_word && next_word[0] != '-')
        given = (struct given_option){.option = option, .value = last_word, .input = next_word};
    return set_option(parser, given, value);
}

/* `code` is one of popt's errors, and `word` is the option that caused it. */
static bool refuse_option(struct parser *parser, int code, const char *word)
{
    char name[200];
    const int dashes = text_starts_with(word, "--") ? 2 : 1;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + dashes, "="), word + dashes);
    const struct option_info *option = any_option_named(dashes == 2 ? name : "output");
    if (option && code == POPT_ERROR_NOARG)
        return fail_without_value(parser, option);
    if (code == POPT_ERROR_UNWANTEDARG)
        return fail(parser->err, "%.*s%s takes no value", dashes, word, name);
    return fail(parser->err, "there is no option %.*s%s; %s", dashes, word, name,
                advise_on_option(name, "--").text);
}

/* Reads on after a mistake, because later options may say how it is to be reported. */
static bool take_words(struct parser *parser, const char **words)
{
    bool ok = true;
    for (int code; (code = poptGetNextOpt(parser->popt)) != -1;) {
        char *value = poptGetOptArg(parser->popt);
        const char *last_word = poptBadOption(parser->popt, 0);
        /* popt returns our own pointers, so they tell how far it has read. */
        while (ok && *words && *words != last_word)
            words++;
        if (code > 0) {
            const char *name = BUFFER_ITEMS(&parser->table, struct poptOption)[code - 1].longName;
            ok &= take_option(parser, any_option_named(name), value, last_word,
                              ok && *words ? words[1] : NULL);
        } else {
            ok &= code == 0 ? take_operand(parser, value) : refuse_option(parser, code, last_word);
        }
        free(value);
        parser->err = ok ? parser->err : &parser->later_error;
    }
    return ok;
}

/* Sets those of the program's own options that only a config file gives. */
static bool take_configured_options(struct parser *parser)
{
    const struct arguments *arguments = parser->arguments;
    bool ok = true;
    for (const struct option_info *option = program_option_table; option->name; option++) {
        const struct setting *setting =
            config_find(arguments->options, option, arguments->command->command);
        for (size_t i = 0; given_at(parser, i); i++)
            setting = given_at(parser, i)->option == option ? NULL : setting;
        ok &= !setting || set_program_option(parser, option, setting->value);
    }
    return ok;
}

static bool check_usage(const struct parser *parser)
{
    const struct arguments *arguments = parser->arguments;
    const struct command_info *command = arguments->command;
    if (!command)
        return fail(parser->err, "no command; try `shardvet check FILE`, or `shardvet --help`");
    for (size_t i = 0; given_at(parser, i); i++) {
        const struct option_info *option = given_at(parser, i)->option;
        if (!(option->commands & command->command))
            return fail(parser->err, "%s has no option --%s; `shardvet %s --help` lists its own",
                        command->name, option->name, command->name);
    }
    if (strings_count(&arguments->operands) > command->max_operands ||
        (command->command == COMMAND_SHOW && !arguments->has_record))
        return fail(parser->err, "usage: shardvet %s %s", command->name, command->operands);
    return true;
}

static bool check_globs(const struct parser *parser)
{
    sv_options *made;
    const struct sv_options *options =
        config_apply(parser->arguments->options, parser->arguments->command->command, &made);
    bool ok = true;
    for (size_t i = 0; ok && options->force && given_at(parser, i); i++)
        ok = guard_against_glob(given_at(parser, i), options->skips_existing, parser->err);
    sv_options_free(made);
    return ok;
}

bool arguments_parse(struct arguments *arguments, int count, char **words, struct error *err)
{
    *arguments = (struct arguments){.options = sv_options_new()};
    struct parser parser = {.arguments = arguments, .err = err};
    bool ok = arguments->options && start_popt(&parser, count, (const char **)words)
                  ? take_words(&parser, (const char **)words)
                  : fail_memory(err);
    if (arguments->command)
        ok &= take_configured_options(&parser);
    ok = ok &&
         (arguments->help || arguments->version || (check_usage(&parser) && check_globs(&parser)));
    poptFreeContext(parser.popt);
    buffer_free(&parser.given);
    buffer_free(&parser.table);
    return ok;
}

void arguments_free(struct arguments *arguments)
{
    strings_free(&arguments->operands);
    free(arguments->output);
    free(arguments->annotations);
    sv_options_free(arguments->options);
}
