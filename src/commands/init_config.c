/* Writes the text of init's config. Text from the data goes only into values, and each value is
 * read back with the parser of config files, so that it cannot turn into another key. */
#include "src/commands/init.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "src/options/config.h"
#include "src/options/ini_file.h"

enum {
    COMMENT_WIDTH = 98,
    TEXT_SIZE = 512, /* This is more than a line of a config or the help of an option has. */
};

struct config_writer {
    struct buffer *out;
    const struct config_plan *plan;
    struct error *err;
};

struct read_back {
    const char *value;
    size_t entries;
};

static bool compare_entry(void *context, const struct ini_entry *entry, struct error *err)
{
    struct read_back *wanted = context;
    return (wanted->entries++ == 0 && entry->value && strcmp(entry->value, wanted->value) == 0) ||
           fail(err, "it reads as another value");
}

/* Appends the key and its value, in quotes if it needs them. Returns false if no spelling works. */
static bool print_key(struct buffer *out, const char *key, const char *value)
{
    static const char *const quotes[] = {"", "\"", "'"};
    for (const char *at = value; *at; at++) {
        if ((unsigned char)*at < ' ' && *at != '\t')
            return false;
    }
    bool is_printed = false;
    for (size_t i = 0; *value && !is_printed && i < COUNT_OF(quotes); i++) {
        char line[TEXT_SIZE];
        struct read_back wanted = {.value = value};
        struct error ignored;
        snprintf(line, sizeof line, "%s = %s%s%s\n", key, quotes[i], value, quotes[i]);
        is_printed = ini_read(line, compare_entry, &wanted, &ignored) && wanted.entries == 1;
        if (is_printed && out)
            buffer_print(out, line);
    }
    return is_printed;
}

bool config_can_hold(const char *option, const char *value)
{
    return print_key(NULL, option, value);
}

static bool write_key(const struct config_writer *writer, const char *key, const char *value)
{
    return print_key(writer->out, key, value) ||
           fail(writer->err,
                "--%s %.200s: a config file cannot hold this value. A line has at most 196 bytes, "
                "and a value has no \" ;\" and no control character. A long list can be given in "
                "several options",
                key, value);
}

/* Starts a paragraph with a comment. */
static void print_comment(struct buffer *out, const char *text)
{
    buffer_print(out, "\n");
    while (*text) {
        size_t size = strlen(text);
        if (size > COMMENT_WIDTH)
            size = (size_t)((const char *)memrchr(text, ' ', COMMENT_WIDTH + 1) - text);
        buffer_printf(out, "# %.*s\n", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

/* Appends the way from the config's folder to the working folder. */
static bool print_way_back(struct buffer *out, const char *config, struct error *err)
{
    char *from = path_resolve_folders(config), *here = from ? realpath(".", NULL) : NULL;
    char *to = here ? path_join(here, "") : NULL;
    size_t shared = 0;
    for (size_t i = 0; to && from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (size_t i = shared; to && from[i]; i++)
        buffer_print(out, from[i] == '/' ? "../" : "");
    buffer_print(out, to ? to + shared : "");
    const bool is_found = to || fail_errno(err, "%s: cannot find its folder", config);
    free(from);
    free(here);
    free(to);
    return is_found;
}

/* A given path starts at the working folder, and the config's start at its own folder. */
static bool write_path(const struct config_writer *writer, const char *key, const char *path)
{
    const char *config = writer->plan->path;
    const size_t folder_size = (size_t)(path_last_part(config) - config);
    struct buffer moved = {0};
    bool going = true;
    if (strncmp(path, config, folder_size) == 0 && path[folder_size] != '/')
        path += folder_size;
    else if (*path != '/')
        going = print_way_back(&moved, config, writer->err);
    buffer_print(&moved, *path ? path : ".");
    const char *text = buffer_text(&moved);
    going = going && (!moved.failed || fail_memory(writer->err)) && write_key(writer, key, text);
    buffer_free(&moved);
    return going;
}

/* These would change the limits of clean and convert too, so they go under [check]. */
static bool is_gate(const struct option_info *option)
{
    return is_one_of(option->name, WORDS("max-bad", "min-records", "drift"));
}

/* Options such as --threads concern only the run of init itself. */
static bool is_saved(const struct setting *setting)
{
    const struct option_info *option = setting->option;
    return option->commands & COMMAND_INIT && (option->reach != OPTION_OF_RUN || is_gate(option));
}

/* An option that takes one value has the last one given. */
static bool is_overridden(const struct buffer *settings, size_t index)
{
    const struct option_info *option = setting_at(settings, index)->option;
    size_t later = index + 1;
    while (later < setting_count(settings) && !(setting_at(settings, later)->option == option &&
                                                is_saved(setting_at(settings, later))))
        later++;
    return later < setting_count(settings) && !(option->traits & OPTION_REPEATS);
}

static bool write_given(const struct config_writer *writer, bool gates)
{
    const struct buffer *settings = &writer->plan->given->ci.settings;
    const struct option_info *previous = NULL;
    bool going = true;
    for (size_t i = 0; going && i < setting_count(settings); i++) {
        const struct setting *setting = setting_at(settings, i);
        const struct option_info *option = setting->option;
        if (!is_saved(setting) || is_gate(option) != gates || is_overridden(settings, i))
            continue;
        char comment[TEXT_SIZE];
        snprintf(comment, sizeof comment, "%s This was given to init.", option->help);
        if (option != previous)
            print_comment(writer->out, comment);
        previous = option;
        going = setting->value && option_takes_as_path(option, setting->value)
                    ? write_path(writer, option->name, setting->value)
                    : write_key(writer, option->name, setting->value ? setting->value : "true");
    }
    return going;
}

static bool write_list(const struct config_writer *writer, const char *key,
                       const struct buffer *values, const char *comment)
{
    bool going = true;
    if (strings_count(values) > 0)
        print_comment(writer->out, comment);
    for (size_t i = 0; going && i < strings_count(values); i++)
        going = write_key(writer, key, strings_get(values, i));
    return going;
}

static bool write_facts(const struct config_writer *writer)
{
    static const enum fact_kind order[FACTS] = {FACT_LAYOUT, FACT_DATA, FACT_LABEL, FACT_CLASSES,
                                                FACT_FIELDS};
    bool going = true;
    for (size_t i = 0; going && i < FACTS; i++) {
        const struct fact *fact = &writer->plan->facts->all[order[i]];
        going = fact->is_left_out || write_list(writer, fact->option, &fact->values, fact->meaning);
    }
    return going;
}

static bool write_check_section(const struct config_writer *writer)
{
    struct buffer *out = writer->out;
    buffer_print(out, "\n[check]\n");
    print_comment(out, "The statistics of the data that init read. A check fails if the data has "
                       "drifted from them, or if a field is new, gone or of another shape or type. "
                       "To accept a change, run init again with --force.");
    if (!write_key(writer, "baseline", writer->plan->baseline))
        return false;
    if (writer->plan->facts->has_all_classes) {
        print_comment(out, "How many classes may be new or gone, compared with the baseline. "
                           "Remove this to check small batches, which lack some by chance.");
        buffer_print(out, "drift = classes=0\n");
    }
    return write_given(writer, true);
}

bool print_config(struct buffer *out, const struct config_plan *plan, struct error *err)
{
    const struct config_writer writer = {.out = out, .plan = plan, .err = err};
    buffer_printf(out,
                  CONFIG_START " It says what the data is, so that nothing has to be guessed.\n"
                               "# check, clean, convert and show take it with --config, as in:\n"
                               "#   %s\n\n[" GENERAL_SECTION "]\n",
                  plan->command);
    print_comment(out, "The paths below start at the folder of this file.");
    buffer_print(out, PATHS_KEY " = " PATHS_FROM_CONFIG "\n");
    return write_facts(&writer) && write_given(&writer, false) &&
           write_list(&writer, "exclude", plan->own_files,
                      "The files that init wrote lie among the data, and are no part of it.") &&
           write_check_section(&writer) && (!out->failed || fail_memory(err));
}
