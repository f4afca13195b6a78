#include "src/report/files.h"

#include <inttypes.h>

#include "base/shortage.h"
#include "src/options/commands.h"
#include "src/output/guard.h"
#include "src/pipeline/examples.h"
#include "src/report/html/page.h"
#include "src/report/report.h"

/* Prints a hash of the inputs after the first, and of the options that affect the verdict. */
static void print_job_hash(struct buffer *out, const struct job *job)
{
    struct buffer text = {0};
    json_t *options = options_to_json(job->options, true);
    for (size_t i = 1; job->arguments && i < job->argument_count; i++)
        buffer_printf(&text, "%s\n", job->arguments[i] ? job->arguments[i] : "");
    buffer_print(&text, job->options->ci.baseline ? job->options->ci.baseline : "");
    if (json_object_size(options) > 0)
        print_json_line(&text, options);
    if (text.size > 0)
        buffer_printf(out, " (%08" PRIx32 ")", (uint32_t)digest_of(text.data, text.size, 0).low);
    out->failed |= text.failed || !options;
    json_decref(options);
    buffer_free(&text);
}

/* GitLab keeps only one of the tests that share a class and a name, so the class names the job. */
static void render_junit(struct buffer *out, const json_t *report, const struct run *run)
{
    const struct job *job = &run->job;
    const struct command_info *command = command_table;
    while (command->command != job->command)
        command++;
    struct buffer name = {0};
    buffer_printf(&name, "shardvet %s", command->name);
    if (job->arguments && job->argument_count > 0 && job->arguments[0])
        buffer_printf(&name, " %s", job->arguments[0]);
    if (job_is_part(job))
        buffer_printf(&name, " --part %" PRIu64 "/%" PRIu64, job->options->part_index,
                      job->options->part_count);
    print_job_hash(&name, job);
    print_junit(out, report, buffer_text(&name));
    out->failed |= name.failed;
    buffer_free(&name);
}

static void render_html(struct buffer *out, const json_t *report, const struct run *run)
{
    json_t *examples = examples_to_json(&run->run_result.results);
    print_html_page(out, report, run->job.baseline, examples);
    out->failed |= !examples;
    json_decref(examples);
}

static const struct {
    const char *start; /* A file that starts like this may be replaced without --force. */
    void (*render)(struct buffer *out, const json_t *report, const struct run *run);
} kinds[REPORT_FILES] = {
    [REPORT_JUNIT] = {JUNIT_START, render_junit},
    [REPORT_HTML] = {HTML_START, render_html},
};

static const char *name_of(const struct sv_options *options, enum report_file kind)
{
    return kind == REPORT_JUNIT ? options->ci.junit : options->html;
}

bool report_files_are_wanted(const struct sv_options *options)
{
    return options->ci.junit || options->html;
}

/* Checks that a report file does not overlap another output. It goes by the name of that output,
 * because the run may end before it opens it. */
static bool is_apart(const struct staging *own, const char *name, struct error *err)
{
    struct staging other = {0};
    struct error ignored;
    const bool apart = !name || !*name || !staging_locate(&other, name, &ignored) ||
                       (guard_apart(own, &other, err) && guard_apart(&other, own, err));
    staging_end(&other);
    return apart;
}

static bool open_file(struct run *run, enum report_file kind, const struct input_list *inputs,
                      struct error *err)
{
    const struct job *job = &run->job;
    struct side_file *file = &run->reports.files[kind];
    bool going = side_file_locate_report(file, name_of(job->options, kind), kinds[kind].start, job,
                                         inputs, err) &&
                 is_apart(&file->staging, job->output, err) &&
                 is_apart(&file->staging, job->options->findings, err) &&
                 is_apart(&file->staging, job->options->rejects, err);
    for (enum report_file earlier = 0; going && earlier < kind; earlier++)
        going = is_apart(&file->staging, name_of(job->options, earlier), err);
    return going && side_file_open(file, err);
}

/* It tries every file even after a failure, so that the others can report that failure. */
bool report_files_open(struct run *run, const struct input_list *inputs, struct error *err)
{
    bool all = true;
    run->reports.were_tried = true;
    for (enum report_file kind = 0; kind < REPORT_FILES; kind++)
        all &= open_file(run, kind, inputs, err);
    return all;
}

static bool write_file(struct run *run, enum report_file kind, const json_t *report,
                       struct error *err)
{
    struct side_file *file = &run->reports.files[kind];
    struct buffer text = {0};
    const unsigned start = shortage_count();
    kinds[kind].render(&text, report, run);
    text.failed |= shortage_since(start, err);
    const bool written = side_file_write(file, &text, err) && side_file_finish(file, err) &&
                         side_file_publish(file, err);
    buffer_free(&text);
    return written;
}

sv_report *report_files_write(struct run *run, sv_report *report)
{
    struct error err;
    bool written = true;
    report = report_unless_short(report, run->job.shortage_count);
    if (!run->reports.were_tried)
        report_files_open(run, NULL, &err);
    for (enum report_file kind = 0; kind < REPORT_FILES; kind++) {
        if (report && run->reports.files[kind].is_open)
            written &= write_file(run, kind, report_with_examples(report), &err);
        side_file_close(&run->reports.files[kind]);
    }
    if (report && run->job.options->extras & SV_EXTRA_HTML) {
        struct buffer page = {0};
        render_html(&page, report_with_examples(report), run);
        report_add_page(report, buffer_take_text(&page));
    }
    return written || sv_report_status(report) == SV_ERROR ? report
                                                           : report_late_error(report, err.message);
}
