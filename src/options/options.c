#include "src/options/options.h"

#include <limits.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/registry.h"
#include "src/options/array_options.h"
#include "src/options/config.h"
#include <stdio.h>

enum {
    MAX_THREADS = 1024,
    MAX_SECONDS = 86400,
};

TEXT_SETTER(set_temp_dir, temp_dir)
TEXT_SETTER(set_member, member)
TEXT_SETTER(set_findings, findings)
TEXT_SETTER(set_html, html)
TEXT_SETTER(set_rejects, rejects)
TEXT_SETTER(set_python, python)
SWITCH_SETTER(set_force, force)
SWITCH_SETTER(set_skip_existing, skips_existing)

static bool find_format(const char *name, const struct format **format, struct error *err)
{
    *format = format_named(name);
    struct spelling spelling = {.typed = name};
    for (const struct format *const *other = all_formats; !*format && *other; other++)
        spelling_try(&spelling, (*other)->name);
    return *format || fail(err, "there is no such format; %s",
                           spelling_advice(&spelling, "", "`shardvet formats` lists them").text);
}

static bool set_format(struct sv_options *options, const char *value, struct error *err)
{
    return find_format(value, &options->format, err);
}

static bool set_to(struct sv_options *options, const char *value, struct error *err)
{
    return find_format(value, &options->to, err);
}

/* A glob already matches at any depth, so a leading "./" or double star is dropped. */
static bool add_glob(struct buffer *globs, const char *glob, struct error *err)
{
    while (text_starts_with(glob, "./") || text_starts_with(glob, "**/"))
        glob = strchr(glob, '/') + 1;
    char *bare = strndup(glob, strlen(glob) - text_ends_with(glob, "/"));
    if (!bare)
        return fail_memory(err);
    strings_add(globs, bare);
    free(bare);
    return !globs->failed || fail_memory(err);
}

static bool set_include(struct sv_options *options, const char *value, struct error *err)
{
    return add_glob(&options->includes, value, err);
}

static bool set_exclude(struct sv_options *options, const char *value, struct error *err)
{
    return add_glob(&options->excludes, value, err);
}

static bool set_device(struct sv_options *options, const char *value, struct error *err)
{
    uint64_t index = 0;
    if (strcmp(value, "auto") == 0)
        options->device = DEVICE_AUTO;
    else if (strcmp(value, "cpu") == 0)
        options->device = DEVICE_CPU;
    else if (strcmp(value, "cuda") == 0 ||
             (text_starts_with(value, "cuda:") && parse_count(strchr(value, ':') + 1, &index) &&
              index <= INT_MAX))
        options->device = DEVICE_CUDA;
    else
        return fail(err, "it must be auto, cpu, cuda or cuda:N");
    options->device_index = strchr(value, ':') ? (int)index : CURRENT_GPU;
    return true;
}

static bool set_threads(struct sv_options *options, const char *value, struct error *err)
{
    uint64_t count;
    if (!parse_count(value, &count) || count < 1 || count > MAX_THREADS)
        return fail(err, "it must be a number from 1 to %d", MAX_THREADS);
    options->threads = (unsigned)count;
    return true;
}

static bool set_simd(struct sv_options *options, const char *value, struct error *err)
{
    options->simd_is_chosen = strcmp(value, "auto") != 0;
    for (enum simd_level level = 0; level < SIMD_LEVELS; level++) {
        if (strcmp(value, simd_name(level)) == 0) {
            options->simd = level;
            return level <= simd_best() ||
                   fail(err, "this CPU cannot run it; its best is %s", simd_name(simd_best()));
        }
    }
    return !options->simd_is_chosen || fail(err, "it must be auto, portable, avx2 or avx512");
}

static bool set_ignore(struct sv_options *options, const char *value, struct error *err)
{
    return rule_choices_add(&options->rules, value, SEVERITY_OFF, err);
}

static bool set_warn(struct sv_options *options, const char *value, struct error *err)
{
    return rule_choices_add(&options->rules, value, SEVERITY_WARNING, err);
}

static bool set_deny(struct sv_options *options, const char *value, struct error *err)
{
    return rule_choices_add(&options->rules, value, SEVERITY_ERROR, err);
}

static bool set_max_bad(struct sv_options *options, const char *value, struct error *err)
{
    struct gate *gate = &options->gate;
    gate->kind = parse_count(value, &gate->count) ? GATE_COUNT : GATE_PERCENT;
    return gate->kind == GATE_COUNT || parse_percent(value, &gate->percent) ||
           fail(err, "it must be a count, such as 10, or a share from 0%% to 100%%");
}

static bool set_shard_size(struct sv_options *options, const char *value, struct error *err)
{
    return (parse_size(value, &options->shard_size) && options->shard_size > 0) ||
           fail(err, "it must be a size, such as 256MiB or 1.5G");
}

static bool set_shard_records(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 1, &options->shard_records, err);
}

static bool set_time_limit(struct sv_options *options, const char *value, struct error *err)
{
    double seconds;
    if (!parse_real(value, &seconds) || !(seconds > 0 && seconds <= MAX_SECONDS))
        return fail(err, "it must be a number of seconds above 0, up to %d", MAX_SECONDS);
    options->time_limit = seconds;
    return true;
}

static bool set_part(struct sv_options *options, const char *value, struct error *err)
{
    const char *slash = strchr(value, '/');
    char index[24];
    snprintf(index, sizeof index, "%.*s", (int)min_u64(strcspn(value, "/"), sizeof index), value);
    return (slash && strlen(index) == (size_t)(slash - value) &&
            parse_count(index, &options->part_index) &&
            parse_count(slash + 1, &options->part_count) &&
            options->part_index < options->part_count && options->part_count <= MAX_PARTS) ||
           fail(err, "it must be I/N, with I from 0 to N-1 and N up to %d", MAX_PARTS);
}

const struct option_info general_option_table[] = {
    {"to", "NAME", COMMAND_CONVERT,
     "The format to write. Default: by OUT's extension, else shards.", set_to, OPTION_OF_RUN, 0},
    {"force", NULL, VERDICT_COMMANDS, "Replace an earlier output.", set_force, OPTION_OF_RUN, 0},
    {"skip-existing", NULL, WRITING_COMMANDS,
     "Add to a folder only the files that it does not have yet.", set_skip_existing, OPTION_OF_RUN,
     0},
    {"shard-size", "SIZE", WRITING_COMMANDS, "The largest shard. Default: 256MiB.", set_shard_size,
     OPTION_OF_CONTENT, 0},
    {"shard-records", "N", WRITING_COMMANDS, "The most records in a shard.", set_shard_records,
     OPTION_OF_CONTENT, 0},
    {"member", "NAME", COMMAND_SHOW, "Which file of an archive or a folder, or which split.",
     set_member, OPTION_OF_RUN, 0},
    {"format", "NAME", READING_COMMANDS, "Read the inputs as this format instead of detecting it.",
     set_format, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"include", "GLOB", READING_COMMANDS,
     "In folders and archives, take only the files that match.", set_include, OPTION_OF_CONTENT,
     OPTION_REPEATS | OPTION_CHOOSES_FILES},
    {"exclude", "GLOB", READING_COMMANDS, "In folders and archives, leave out what matches.",
     set_exclude, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_CHOOSES_FILES},
    {"ignore", "RULE", READING_COMMANDS, "Switch a rule off.", set_ignore, OPTION_OF_RULES,
     OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"warn", "RULE", READING_COMMANDS, "Make a rule a warning: counted, but kept.", set_warn,
     OPTION_OF_RULES, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"deny", "RULE", READING_COMMANDS, "Make a rule an error; `--deny warnings` takes them all.",
     set_deny, OPTION_OF_RULES, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"max-bad", "N|P%", VERDICT_COMMANDS,
     "Fail above this many bad records. Default: 0 for check, 10% for clean and convert.",
     set_max_bad, OPTION_OF_CONTENT, 0},
    {"part", "I/N", EXCEPT_INIT(DATASET_COMMANDS),
     "Do share I of N, counted from 0, for merge to join.", set_part, OPTION_OF_RUN, 0},
    {"findings", "FILE", EXCEPT_INIT(DATASET_COMMANDS),
     "Write every finding, one JSON object a line.", set_findings, OPTION_OF_RUN, 0},
    {"html", "FILE", EXCEPT_INIT(VERDICT_COMMANDS), "Write the report as one self-contained page.",
     set_html, OPTION_OF_RUN, 0},
    {"rejects", "FILE", EXCEPT_INIT(DATASET_COMMANDS), "Write the dropped records as they were.",
     set_rejects, OPTION_OF_RUN, 0},
    {"temp-dir", "DIR", READING_COMMANDS,
     "Where archives and pipes are unpacked, and --memory overflows. Default: $TMPDIR, or /tmp.",
     set_temp_dir, OPTION_OF_RUN, 0},
    {"device", "DEVICE", READING_COMMANDS,
     "auto, cpu, cuda or cuda:N. auto takes the GPU only where it wins.", set_device, OPTION_OF_RUN,
     0},
    {"threads", "N", READING_COMMANDS | COMMAND_MERGE,
     "Default: the CPUs that this process may use.", set_threads, OPTION_OF_RUN, 0},
    {"simd", "LEVEL", READING_COMMANDS,
     "auto, portable, avx2 or avx512. All give the same results.", set_simd, OPTION_OF_RUN, 0},
    {"python", "PATH", COMMAND_DOCTOR, "The Python whose frameworks doctor asks. Default: python3.",
     set_python, OPTION_OF_RUN, 0},
    {"time-limit", "SECS", COMMAND_DOCTOR, "How long doctor waits for each framework. Default: 60.",
     set_time_limit, OPTION_OF_RUN, 0},
    {0},
};

const struct option_info *const option_tables[] = {general_option_table,
                                                   dataset_option_table,
                                                   game_option_table,
                                                   array_option_table,
                                                   ci_option_table,
                                                   loader_option_table,
                                                   NULL};

const struct option_info *option_named(const struct option_info *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

const struct option_info *library_option_named(const char *name)
{
    const struct option_info *option = NULL;
    for (const struct option_info *const *table = option_tables; *table && !option; table++)
        option = option_named(*table, name);
    return option;
}

bool replace_text(char **text, const char *value, struct error *err)
{
    free(*text);
    *text = strdup(value);
    return *text || fail_memory(err);
}

bool read_count(const char *value, uint64_t least, uint64_t *count, struct error *err)
{
    return (parse_count(value, count) && *count >= least) ||
           fail(err, "it must be a number from %d up%s", (int)least,
                value[strspn(value, "-0123456789")] ? ", in digits alone" : "");
}

sv_options *sv_options_new(void)
{
    sv_options *options = calloc(1, sizeof *options);
    if (options)
        options->given = json_object();
    if (options && options->given)
        return options;
    free(options);
    return NULL;
}

void sv_options_free(sv_options *options)
{
    if (!options)
        return;
    strings_free(&options->includes);
    strings_free(&options->excludes);
    strings_free(&options->whole.against);
    free(options->findings);
    free(options->html);
    free(options->rejects);
    free(options->temp_dir);
    free(options->member);
    free(options->python);
    array_options_free(&options->arrays);
    free(options->ci.baseline);
    free(options->ci.junit);
    strings_free(&options->ci.config_paths);
    settings_free(&options->ci.settings);
    json_decref(options->given);
    free(options);
}

static bool remember(json_t *given, const struct option_info *option, const char *value)
{
    if (option->reach == OPTION_OF_RULES)
        return true;
    const bool repeats = option->traits & OPTION_REPEATS;
    json_t *entry = value ? json_from_bytes(value) : json_true();
    json_t *earlier = json_object_get(given, option->name);
    if (repeats && earlier)
        return json_array_append_new(earlier, entry) == 0;
    return json_object_set_new(given, option->name, repeats ? json_pack("[o]", entry) : entry) == 0;
}

static bool set_option(sv_options *options, const char *name, const char *value, struct error *err)
{
    const struct option_info *option = library_option_named(name);
    struct error problem;
    if (!option)
        return fail(err, "there is no option --%s", name);
    if (!option->placeholder && value && !(option->traits & OPTION_MAY_HAVE_VALUE))
        return fail(err, "--%s takes no value", name);
    if (option->placeholder && (!value || !*value))
        return fail(err, "--%s needs a value: %s", name, option->placeholder);
    if (!option->set(options, value, &problem))
        return fail(err, "--%s %.200s: %s", name, value, problem.message);
    return (remember(options->given, option, value) && config_keep_flag(options, option, value)) ||
           fail_memory(err);
}

sv_status sv_options_set(sv_options *options, const char *name, const char *value)
{
    struct error err;
    if (!options)
        return SV_ERROR;
    if (set_option(options, name ? name : "", value, &err))
        return SV_PASS;
    if (!sv_options_error(options))
        options->error = err;
    return SV_ERROR;
}

const char *sv_options_error(const sv_options *options)
{
    return options && options->error.message[0] ? options->error.message : NULL;
}

void sv_options_on_progress(sv_options *options, sv_progress *callback, void *context)
{
    if (options) {
        options->on_progress = callback;
        options->progress_context = context;
    }
}

void sv_options_set_extras(sv_options *options, unsigned extras)
{
    if (options)
        options->extras = extras;
}

json_t *options_to_json(const struct sv_options *options, bool content_only)
{
    json_t *object = rule_choices_to_json(&options->rules);
    for (const struct option_info *const *table = option_tables; *table; table++) {
        for (const struct option_info *option = *table; option->name; option++) {
            const json_t *value = json_object_get(options->given, option->name);
            if (value && (!content_only || option->reach != OPTION_OF_RUN))
                json_put(&object, option->name, json_deep_copy(value));
        }
    }
    return object;
}
