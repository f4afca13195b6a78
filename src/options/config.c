#include "src/options/config.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/words.h"
#include "src/options/commands.h"
#include "src/options/ini_file.h"

#define FLAG_LAYER UINT_MAX

enum {
    MAX_SETTINGS = 4096,
};

struct config_file {
    struct buffer *settings;
    unsigned layer; /* The layer of the file's general keys. A command's section is one higher. */
    bool has_own_paths; /* Its paths start at its folder. */
};

static bool add_setting(struct buffer *settings, struct setting setting, const char *value)
{
    setting.value = value ? strdup(value) : NULL;
    settings->failed |= value && !setting.value;
    buffer_append(settings, &setting, sizeof setting);
    if (settings->failed)
        free(setting.value);
    return !settings->failed;
}

static bool apply_section(struct setting *setting, const char *section, struct error *err)
{
    if (!*section || strcmp(section, GENERAL_SECTION) == 0)
        return true;
    const struct command_info *command = command_named(section);
    if (!command || !(command->command & library_option_named("config")->commands))
        return fail(err,
                    "there is no section [%s]; use [" GENERAL_SECTION "], or the name of a "
                    "command that reads data",
                    section);
    setting->commands = command->command;
    setting->layer++;
    return true;
}

/* Returns false for a word that is neither on nor off. */
static bool read_switch(const char *word, bool *is_off)
{
    static const char *const words[] = {"true", "false", "yes", "no", "on", "off", "1", "0"};
    const size_t index = find_word(span_of_text(word), words, COUNT_OF(words), ANY_CASE);
    *is_off = index % 2;
    return index != NO_WORD;
}

/* A value is validated even if this command will not use it, so that a mistake shows at once. */
static bool validate_value(const struct option_info *option, const char *value, struct error *err)
{
    struct error problem;
    sv_options *scratch = sv_options_new();
    const bool is_valid = scratch && (!option->set || option->set(scratch, value, &problem));
    if (!is_valid)
        error_set(err, "%s = %s: %s", option->name, value,
                  scratch ? problem.message : "out of memory");
    sv_options_free(scratch);
    return is_valid;
}

/* Validates `*value`, and replaces it with what the option's setter should get. */
static bool read_value(struct setting *setting, const char **value, struct error *err)
{
    const struct option_info *option = setting->option;
    const char *text = *value;
    if (!option->placeholder) {
        if (!text || read_switch(text, &setting->is_cleared)) {
            *value = NULL;
            return true;
        }
        setting->is_cleared = false;
        return option->traits & OPTION_MAY_HAVE_VALUE
                   ? validate_value(option, text, err)
                   : fail(err, "%s = %s: it must be true or false", option->name, text);
    }
    if (text && *text)
        return validate_value(option, text, err);
    setting->is_cleared = true;
    return (text && option->traits & OPTION_REPEATS) ||
           fail(err, "%s needs a value: %s", option->name, option->placeholder);
}

static bool check_not_repeated(const struct buffer *settings, const struct setting *setting,
                               bool continues, struct error *err)
{
    const struct option_info *option = setting->option;
    if (option->traits & OPTION_REPEATS)
        return true;
    if (continues)
        return fail(err, "it is indented, and so continues %s, which takes one value",
                    option->name);
    for (size_t i = 0; i < setting_count(settings); i++) {
        const struct setting *other = setting_at(settings, i);
        if (other->option == option && other->layer == setting->layer &&
            other->commands == setting->commands)
            return fail(err, "%s is already set on line %u", option->name, other->line);
    }
    return true;
}

static bool take_paths_key(struct config_file *file, const struct setting *setting,
                           const char *value, struct error *err)
{
    if (setting->layer != file->layer)
        return fail(err, PATHS_KEY " applies to the whole file, so it belongs under [%s]",
                    GENERAL_SECTION);
    if (!value || !is_one_of(value, WORDS(PATHS_FROM_CONFIG, "working-folder")))
        return fail(err, PATHS_KEY " must be " PATHS_FROM_CONFIG " or working-folder");
    file->has_own_paths = strcmp(value, PATHS_FROM_CONFIG) == 0;
    return true;
}

static bool take_entry(void *opaque, const struct ini_entry *entry, struct error *err)
{
    struct config_file *file = opaque;
    struct setting setting = {.commands = UINT_MAX, .layer = file->layer, .line = entry->line};
    const char *key = entry->key;
    const char *value = entry->value;
    if (!apply_section(&setting, entry->section, err))
        return false;
    if (!key)
        return true;
    if (strcmp(key, PATHS_KEY) == 0)
        return take_paths_key(file, &setting, value, err);
    setting.option = any_option_named(key);
    if (!setting.option)
        return fail(err, "there is no option \"%s\"; %s", key,
                    *key == '-' ? "keys have no leading dashes" : advise_on_option(key, "").text);
    if (is_one_of(key, WORDS("config", "help", "version")) ||
        setting.option->commands == COMMAND_DOCTOR)
        return fail(err, "%s is for the command line only", key);
    setting.commands &= EXCEPT_INIT(setting.option->commands);
    if (!setting.commands)
        return fail(err, "%s has no option %s", entry->section, key);
    if (setting_count(file->settings) >= MAX_SETTINGS)
        return fail(err, "there are more than %d values", MAX_SETTINGS);
    return check_not_repeated(file->settings, &setting, entry->continues, err) &&
           read_value(&setting, &value, err) &&
           (add_setting(file->settings, setting, value) || fail_memory(err));
}

bool read_saved_text(const char *path, size_t limit, struct buffer *text, struct error *err)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return fail(err, "it must be a regular file");
    if (exists && (uint64_t)status.st_size > limit)
        return fail(err, "it may have at most %zu MiB", (size_t)(limit / MIB));
    if (!exists || !read_file_head(path, limit, text))
        return fail_errno(err, "cannot read it");
    if (strlen(buffer_text(text)) < text->size)
        return text->failed ? fail_memory(err)
                            : fail(err, "it is binary or UTF-16; save it as UTF-8 text");
    struct span body = span_of(buffer_text(text), text->size);
    skip_byte_order_mark(&body);
    if (span_size(body) < text->size)
        memmove(text->data, body.at, span_size(body));
    text->size = span_size(body);
    return true;
}

bool option_takes_as_path(const struct option_info *option, const char *path)
{
    struct stat status;
    if (strcmp(option->name, "masks") == 0)
        return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    return option->placeholder &&
           is_one_of(option->placeholder, WORDS("FILE", "DIR", "PATH", "OUT"));
}

/* Puts the file's folder before each of its relative paths. Returns false if out of memory. */
static bool start_paths_at_file(const struct config_file *file, const char *path)
{
    const int folder_size = (int)(path_last_part(path) - path);
    for (size_t i = 0; i < setting_count(file->settings); i++) {
        struct setting *setting = setting_at(file->settings, i);
        const char *value = setting->value;
        if (setting->layer / 2 != file->layer / 2 || !value || *value == '/' ||
            is_one_of(value, WORDS("", "-")))
            continue;
        char *joined = text_printf("%.*s%s", folder_size, path, value);
        if (!joined)
            return false;
        const bool is_path = option_takes_as_path(setting->option, joined);
        free(is_path ? setting->value : joined);
        if (is_path)
            setting->value = joined;
    }
    return true;
}

bool config_load(struct sv_options *options, const char *path, struct error *err)
{
    struct buffer *paths = &options->ci.config_paths;
    struct config_file file = {.settings = &options->ci.settings,
                               .layer = 2 * (unsigned)strings_count(paths)};
    struct buffer text = {0};
    strings_add(paths, path);
    const bool loaded = (!paths->failed || fail_memory(err)) &&
                        read_saved_text(path, MIB, &text, err) &&
                        ini_read(buffer_text(&text), take_entry, &file, err);
    buffer_free(&text);
    const bool has_memory = !file.has_own_paths || start_paths_at_file(&file, path);
    return loaded && (has_memory || fail_memory(err));
}

bool config_keep_flag(struct sv_options *options, const struct option_info *option,
                      const char *value)
{
    const struct setting flag = {.option = option, .commands = UINT_MAX, .layer = FLAG_LAYER};
    return option->set == config_load || add_setting(&options->ci.settings, flag, value);
}

/* Returns the last setting of the option in the highest layer that has one, or NULL. */
static const struct setting *winning_setting(const struct buffer *settings,
                                             const struct option_info *option, enum command command)
{
    const struct setting *last = NULL;
    for (size_t i = 0; i < setting_count(settings); i++) {
        const struct setting *setting = setting_at(settings, i);
        if (setting->option == option && setting->commands & command &&
            (!last || setting->layer >= last->layer))
            last = setting;
    }
    return last;
}

const struct setting *config_find(const sv_options *options, const struct option_info *option,
                                  enum command command)
{
    const struct setting *last = winning_setting(&options->ci.settings, option, command);
    return last && !last->is_cleared ? last : NULL;
}

/* True for --ignore, --warn, --deny and --drift. Each of their values is about one rule or measure,
 * so a higher layer adds to the lower ones instead of replacing them. */
static bool accumulates(const struct option_info *option)
{
    return option->reach == OPTION_OF_RULES || strcmp(option->name, "drift") == 0;
}

static void apply_layer(const struct buffer *settings, unsigned layer, enum command command,
                        sv_options *made)
{
    for (size_t i = 0; i < setting_count(settings); i++) {
        const struct setting *setting = setting_at(settings, i);
        const struct option_info *option = setting->option;
        if (setting->layer == layer && setting->commands & command && !setting->is_cleared &&
            library_option_named(option->name) == option &&
            (accumulates(option) || winning_setting(settings, option, command)->layer == layer))
            sv_options_set(made, option->name, setting->value);
    }
}

const sv_options *config_apply(const sv_options *options, enum command command, sv_options **made)
{
    static const sv_options without_memory = {.error = {.message = "out of memory"}};
    *made = NULL;
    const size_t files = options ? strings_count(&options->ci.config_paths) : 0;
    if (files == 0)
        return options;
    sv_options *result = *made = sv_options_new();
    if (!result)
        return &without_memory;
    result->error = options->error;
    result->extras = options->extras;
    result->device = options->device; /* The program's default, which a file may override. */
    sv_options_on_progress(result, options->on_progress, options->progress_context);
    for (unsigned layer = 0; layer < 2 * files; layer++)
        apply_layer(&options->ci.settings, layer, command, result);
    apply_layer(&options->ci.settings, FLAG_LAYER, command, result);

    for (size_t i = 0; i < files; i++)
        strings_add(&result->ci.config_paths, strings_get(&options->ci.config_paths, i));
    json_t *names = json_from_strings(&result->ci.config_paths);
    const bool is_recorded = json_object_set_new(result->given, "config", names) == 0;
    return is_recorded && !result->ci.config_paths.failed ? result : &without_memory;
}

void settings_free(struct buffer *settings)
{
    for (size_t i = 0; i < setting_count(settings); i++)
        free(setting_at(settings, i)->value);
    buffer_free(settings);
}
