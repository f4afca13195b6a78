/* `shardvet init` checks the data, and states what the check understood as options. It then checks
 * again with those options, to prove that they describe the same data, and writes them down. */
#include "src/commands/init.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/shortage.h"
#include "base/text.h"
#include "base/words.h"
#include "src/options/config.h"
#include "src/output/side_file.h"
#include "src/report/report.h"

#define DEFAULT_CONFIG "shardvet.ini"
#define CONFIG_EXTENSION ".ini"

/* They are published in this order, so that a config never names a missing file. */
enum own_file {
    CLASS_LIST,
    BASELINE,
    CONFIG,
    OWN_FILES,
};

static const struct {
    const char *key;    /* In the JSON report. */
    const char *suffix; /* It replaces the config's extension. */
    const char *start;  /* Inside an input, --force replaces only a file that starts like this. */
    const char *title;
} kinds[OWN_FILES] = {
    [CLASS_LIST] = {"class_names", ".classes.txt", "", "the classes"},
    [BASELINE] = {"baseline", ".baseline.json", "{", "the baseline"},
    [CONFIG] = {"config", NULL, CONFIG_START, "the config"},
};

struct init {
    const struct job *job;
    char *paths[OWN_FILES];
    struct side_file files[OWN_FILES];
    struct buffer own_globs; /* They match those files, if an input holds them. */
    struct buffer command;
    struct facts facts;
    sv_report *report; /* Of the first check. */
    json_t *found;     /* Its JSON. */
    json_t *guessed;   /* What is still guessed with the config. */
    struct error error;
};

static bool inputs_are_on_disk(struct init *init)
{
    const struct job *job = init->job;
    for (size_t i = 0; i < job->argument_count; i++) {
        struct stat status;
        const char *path = job->arguments[i];
        if (strcmp(path, STANDARD_INPUT) == 0 ||
            (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
            return fail(&init->error,
                        "%s: init reads the data twice, so it needs files; save the data first",
                        display_path(path));
    }
    return true;
}

static bool name_files(struct init *init, const char *config)
{
    const size_t stem =
        strlen(config) - (text_ends_with(config, CONFIG_EXTENSION) ? strlen(CONFIG_EXTENSION) : 0);
    for (enum own_file kind = 0; kind < OWN_FILES; kind++) {
        init->paths[kind] = kind == CONFIG
                                ? strdup(config)
                                : text_printf("%.*s%s", (int)stem, config, kinds[kind].suffix);
        if (!init->paths[kind])
            return fail_memory(&init->error);
    }
    buffer_print(&init->command, "shardvet check");
    for (size_t i = 0; i < init->job->argument_count; i++) {
        buffer_print(&init->command, *init->job->arguments[i] == '-' ? " ./" : " ");
        print_for_shell(&init->command, init->job->arguments[i]);
    }
    buffer_print(&init->command, *config == '-' ? " --config=" : " --config ");
    print_for_shell(&init->command, config);
    return true;
}

static bool locate(struct init *init, enum own_file kind)
{
    static const struct input_list no_inputs;
    struct side_file *file = &init->files[kind];
    const char *path = init->paths[kind];
    if (!side_file_locate_report(file, path, kinds[kind].start, init->job, &no_inputs,
                                 &init->error))
        return false;
    if (!file->staging.target || file->codec)
        return fail(&init->error, "%s: %s must be a plain file, such as " DEFAULT_CONFIG, path,
                    kinds[kind].title);
    file->replaces = init->job->options->force;
    return file->replaces || access(path, F_OK) != 0 ||
           fail(&init->error, "%s exists; --force replaces it", path);
}

static void add_glob_of_name(struct buffer *globs, const char *name)
{
    struct buffer glob = {0};
    for (; *name; name++)
        buffer_printf(&glob, "%s%c", strchr("*?[\\", *name) ? "\\" : "", *name);
    strings_add(globs, buffer_text(&glob));
    globs->failed |= glob.failed;
    buffer_free(&glob);
}

/* After `shardvet init .`, the config and its files lie inside the input. */
static bool exclude_own_files(struct init *init)
{
    bool is_inside = false;
    for (size_t i = 0; i < init->job->argument_count; i++) {
        char *input = realpath(init->job->arguments[i], NULL);
        if (!input && errno == ENOMEM)
            return fail_memory(&init->error);
        is_inside |= input && path_is_within(init->files[BASELINE].staging.target, input);
        free(input);
    }
    for (enum own_file kind = 0; is_inside && kind < OWN_FILES; kind++)
        add_glob_of_name(&init->own_globs, path_last_part(init->paths[kind]));
    return !init->own_globs.failed || fail_memory(&init->error);
}

static bool is_stated(const struct fact *fact)
{
    return strings_count(&fact->values) > 0 && !fact->is_left_out;
}

static bool lists_classes(const struct init *init)
{
    return is_stated(&init->facts.all[FACT_CLASSES]) && init->facts.class_list.size > 0;
}

static void set_each(sv_options *options, const char *name, const struct buffer *values)
{
    for (size_t i = 0; i < strings_count(values); i++)
        sv_options_set(options, name, strings_get(values, i));
}

/* Checks the data with the given options, and the facts that are not left out. */
static sv_report *check(const struct init *init)
{
    const struct sv_options *given = init->job->options;
    sv_options *options = sv_options_new();
    if (!options)
        return NULL;
    options->device = given->device;
    sv_options_on_progress(options, given->on_progress, given->progress_context);
    for (enum fact_kind kind = 0; kind < FACTS; kind++) {
        const struct fact *fact = &init->facts.all[kind];
        if (kind == FACT_CLASSES && lists_classes(init))
            sv_options_set(options, fact->option, init->files[CLASS_LIST].staging.payload);
        else if (is_stated(fact))
            set_each(options, fact->option, &fact->values);
    }
    for (size_t i = 0; i < setting_count(&given->ci.settings); i++) {
        const struct setting *setting = setting_at(&given->ci.settings, i);
        /* --drift would have nothing to act on, as there is no baseline yet. */
        if (setting->option->commands & COMMAND_INIT && strcmp(setting->option->name, "drift") != 0)
            sv_options_set(options, setting->option->name, setting->value);
    }
    set_each(options, "exclude", &init->own_globs);
    sv_report *report = sv_check(init->job->arguments, init->job->argument_count, options);
    sv_options_free(options);
    return report;
}

/* Returns the report's JSON, or NULL without memory. */
static json_t *document_of(const sv_report *report)
{
    json_t *document = json_loads(sv_report_json(report), 0, NULL);
    if (sv_report_status(report) == SV_ERROR || json_object_get(document, "stats"))
        return document;
    json_decref(document);
    return NULL;
}

static bool have_same(const json_t *one, const json_t *other, const char *key)
{
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

static bool describe_same_data(const json_t *one, const json_t *other)
{
    const json_t *first = json_object_get(one, "dataset");
    const json_t *second = json_object_get(other, "dataset");
    return have_same(one, other, "verdict") && have_same(one, other, "records") &&
           have_same(one, other, "stats") && have_same(first, second, "layouts") &&
           have_same(first, second, "fields");
}

static bool names_a_fact(const struct init *init, const char *message)
{
    for (const struct fact *fact = init->facts.all; fact < init->facts.all + FACTS; fact++) {
        char flag[32];
        snprintf(flag, sizeof flag, "--%s", is_stated(fact) ? fact->option : "");
        if (is_stated(fact) && strstr(message, flag) && !strstr(message, "out of memory"))
            return true;
    }
    return false;
}

enum trial {
    TRIAL_AGREES,
    TRIAL_DIFFERS, /* The data is read differently, or one of the facts is refused. */
    TRIAL_FAILED,  /* The job cannot go on. */
};

static enum trial try_facts(struct init *init)
{
    bool has_facts = false;
    for (enum fact_kind kind = 0; kind < FACTS; kind++)
        has_facts |= is_stated(&init->facts.all[kind]);
    sv_report *report = has_facts ? check(init) : NULL;
    json_t *document = has_facts ? document_of(report) : json_incref(init->found);
    const char *message = document ? text_at(document, "message") : "out of memory";
    error_set(&init->error, "%s", message);
    enum trial trial = describe_same_data(init->found, document) ? TRIAL_AGREES : TRIAL_DIFFERS;
    if (*message && !names_a_fact(init, message))
        trial = TRIAL_FAILED;
    if (trial == TRIAL_AGREES)
        init->guessed =
            json_incref(json_object_get(json_object_get(document, "dataset"), "guessed"));
    json_decref(document);
    sv_report_free(report);
    return trial;
}

/* A report names the label of a table without a header by its role, which --label does not take.
 * This tries the places where such tables have it. */
static enum trial try_label_by_index(struct init *init)
{
    static const char *const indices[] = {"0", "-1", "1"};
    struct buffer *values = &init->facts.all[FACT_LABEL].values;
    if (!is_stated(&init->facts.all[FACT_LABEL]) ||
        !is_one_of(strings_get(values, 0), WORDS("label", "target")))
        return TRIAL_DIFFERS;
    struct buffer name = *values;
    enum trial trial = TRIAL_DIFFERS;
    for (size_t i = 0; i < COUNT_OF(indices) && trial == TRIAL_DIFFERS; i++) {
        *values = (struct buffer){0};
        strings_add(values, indices[i]);
        trial = !values->failed || fail_memory(&init->error) ? try_facts(init) : TRIAL_FAILED;
        strings_free(trial == TRIAL_AGREES ? &name : values);
    }
    if (trial != TRIAL_AGREES)
        *values = name;
    return trial;
}

/* Stating a fact can change how the data is read. Such a fact is left out. */
static bool settle_facts(struct init *init)
{
    enum trial trial = try_facts(init);
    if (trial == TRIAL_DIFFERS)
        trial = try_label_by_index(init);
    struct fact *const facts = init->facts.all;
    for (enum fact_kind kind = 0; kind < FACTS && trial == TRIAL_DIFFERS; kind++) {
        if (!is_stated(&facts[kind]))
            continue;
        facts[kind].is_left_out = true;
        trial = try_facts(init);
        facts[kind].is_left_out = trial == TRIAL_AGREES;
    }
    /* More than one fact is the cause. */
    for (enum fact_kind kind = 0; kind < FACTS && trial == TRIAL_DIFFERS; kind++) {
        if (!is_stated(&facts[kind]))
            continue;
        facts[kind].is_left_out = true;
        trial = try_facts(init);
    }
    return trial == TRIAL_AGREES;
}

static bool stage(struct init *init, enum own_file kind, const struct buffer *text)
{
    struct side_file *file = &init->files[kind];
    return side_file_open(file, &init->error) && side_file_write(file, text, &init->error) &&
           side_file_finish(file, &init->error);
}

static bool find_facts(struct init *init)
{
    init->found = document_of(init->report);
    if (!init->found || !facts_from_report(&init->facts, init->found, init->job->options,
                                           path_last_part(init->paths[CLASS_LIST])))
        return fail_memory(&init->error);
    return !lists_classes(init) ||
           (locate(init, CLASS_LIST) && stage(init, CLASS_LIST, &init->facts.class_list));
}

/* The baseline has no paths or timings, so the same data always gives the same file. */
static bool stage_baseline(struct init *init)
{
    static const char *const keys[] = {"schema", "verdict", "records", "games",
                                       "bad",    "written", "rules",   "stats"};
    json_t *baseline = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_put(&baseline, keys[i], json_incref(json_object_get(init->found, keys[i])));
    json_put(&baseline, "needs_all_splits", json_true());
    json_put(&baseline, "run",
             json_pack("{ss so}", "version", sv_version(), "options",
                       options_to_json(init->job->options, true)));
    struct buffer text = {.failed = !baseline};
    if (baseline)
        print_json_document(&text, baseline);
    const bool is_staged = stage(init, BASELINE, &text);
    json_decref(baseline);
    buffer_free(&text);
    return is_staged;
}

/* With `stages` false, this only makes sure that the config can hold the given options. */
static bool make_config(struct init *init, bool stages)
{
    const struct config_plan plan = {.path = init->paths[CONFIG],
                                     .baseline = path_last_part(init->paths[BASELINE]),
                                     .command = buffer_text(&init->command),
                                     .given = init->job->options,
                                     .facts = &init->facts,
                                     .own_files = &init->own_globs};
    struct buffer text = {.failed = init->command.failed};
    const bool is_made =
        print_config(&text, &plan, &init->error) && (!stages || stage(init, CONFIG, &text));
    buffer_free(&text);
    return is_made;
}

/* Tells the user which option settles each guess that is left. */
static void print_guesses(struct buffer *out, const struct init *init)
{
    static const char *const advice[][2] = {
        {"layout", "dataset-layout says how the files are laid out"},
        {"data", "data names the field that the network reads"},
        {"labels", "label names the field that holds them"},
        {"classes", "classes N gives their number, or --class-names their names"},
    };
    for (size_t i = 0; i < json_array_size(init->guessed); i++) {
        for (size_t j = 0; j < COUNT_OF(advice); j++) {
            if (strcmp(text_of(json_array_get(init->guessed, i)), advice[j][0]) == 0)
                buffer_printf(out,
                              YELLOW "Still guessed:" PLAIN " the %s, which init could not state; "
                                     "--%s.\n",
                              advice[j][0], advice[j][1]);
        }
    }
    if (init->facts.all[FACT_CLASSES].is_left_out && init->facts.class_list.size > 0)
        buffer_print(out, "The classes are only in the baseline. A list of classes cannot hold a "
                          "name that has outer blanks or a line break, or is not UTF-8.\n");
}

static enum own_file first_written(const struct init *init)
{
    return lists_classes(init) ? CLASS_LIST : BASELINE;
}

/* Returns the first check's report, with what init has written. */
static sv_report *report_init(struct init *init)
{
    struct buffer text = {0};
    json_t *written = json_object();
    buffer_printf(&text, "%s\n", sv_report_text(init->report, true));
    for (int kind = CONFIG; kind >= (int)first_written(init); kind--) {
        json_put(&written, kinds[kind].key, json_from_bytes(init->paths[kind]));
        buffer_printf(&text, "Wrote %s to ", kinds[kind].title);
        print_for_terminal(&text, init->paths[kind]);
        buffer_print(&text, ".\n");
    }
    print_guesses(&text, init);
    buffer_printf(&text, "Read the config, commit these files, and run this in CI:\n  %s\n",
                  buffer_text(&init->command));
    json_put(&written, "command", json_from_bytes(buffer_text(&init->command)));
    json_put(&written, "guessed", json_incref(init->guessed));
    json_t *document = json_incref(init->found);
    json_put(&document, "init", written);
    return report_new(SV_PASS, document, &text);
}

/* If one file cannot be published, the new ones before it are removed again. */
static bool publish(struct init *init)
{
    const struct job *job = init->job;
    if (shortage_since(job->shortage_count, &init->error) || job_met_failed_read(job, &init->error))
        return false;
    bool is_new[OWN_FILES] = {false};
    for (enum own_file kind = first_written(init); kind < OWN_FILES; kind++) {
        const bool exists = access(init->paths[kind], F_OK) == 0;
        if (!side_file_publish(&init->files[kind], &init->error)) {
            for (enum own_file earlier = 0; earlier < kind; earlier++) {
                if (is_new[earlier])
                    unlink(init->files[earlier].staging.target);
            }
            return false;
        }
        is_new[kind] = !exists;
    }
    return true;
}

/* Returns NULL if the job cannot be done. */
static sv_report *run_init(struct init *init, const char *config)
{
    if (!inputs_are_on_disk(init) || !name_files(init, config) || !locate(init, CONFIG) ||
        !locate(init, BASELINE) || !exclude_own_files(init) || !make_config(init, false))
        return NULL;
    sv_report *report = check(init);
    if (sv_report_status(report) != SV_PASS) {
        (void)fail_memory(&init->error); /* That is the cause if there is no report. */
        return report;
    }
    init->report = report;
    if (!find_facts(init) || !settle_facts(init) || !stage_baseline(init) ||
        !make_config(init, true))
        return NULL;
    report = report_init(init);
    if ((report || fail_memory(&init->error)) && publish(init))
        return report;
    sv_report_free(report);
    return NULL;
}

sv_report *init_run(const struct job *job)
{
    struct init init = {.job = job};
    sv_report *report = run_init(&init, job->output ? job->output : DEFAULT_CONFIG);
    for (enum own_file kind = 0; kind < OWN_FILES; kind++) {
        side_file_close(&init.files[kind]);
        free(init.paths[kind]);
    }
    strings_free(&init.own_globs);
    buffer_free(&init.command);
    facts_free(&init.facts);
    sv_report_free(init.report);
    json_decref(init.found);
    json_decref(init.guessed);
    return report ? report : report_error(NULL, init.error.message);
}
