#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "src/cli/arguments.h"
#include "src/cli/progress.h"
#include "src/cli/signals.h"
#include "src/job/gpu_threads.h"
#include "src/options/config.h"
#include "src/report/files.h"
#include "src/report/report.h"

/* Opens /dev/null on each standard stream that is closed. Otherwise an output file could become
 * descriptor 1 or 2, and the report would be written into it. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

static bool supports_colour(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return supports_escapes(fd) && !(no_color && *no_color);
}

/* A pipe that is closed early, as by `head`, does not change the exit status. */
static sv_status print_result(const char *text, sv_status status)
{
    if (write_all(STDOUT_FILENO, text, strlen(text)) || errno == EPIPE)
        return status;
    fprintf(stderr, "shardvet: cannot write to standard output: %s\n", errno_text(errno).text);
    return SV_ERROR;
}

static bool is_in_github_actions(void)
{
    const char *flag = getenv("GITHUB_ACTIONS");
    return flag && strcmp(flag, "true") == 0;
}

static bool wants_annotations(const struct arguments *arguments)
{
    const char *mode = arguments->annotations ? arguments->annotations : "auto";
    return strcmp(mode, "auto") == 0 ? is_in_github_actions() : strcmp(mode, "github") == 0;
}

/* Annotations go to standard error. GitHub's runner reads both streams, and standard output may be
 * another program's input. */
static void annotate(const sv_report *report)
{
    struct buffer text = {0};
    print_annotations(&text, report_with_examples(report));
    fputs(buffer_text(&text), stderr);
    buffer_free(&text);
}

/* Returns the report as text for `fd`. The text belongs to the report or to `storage`. */
static const char *text_for(int fd, const sv_report *report, bool is_for_runner,
                            struct buffer *storage)
{
    const char *text = sv_report_text(report, supports_colour(fd));
    if (!is_for_runner)
        return text;
    print_text_without_commands(storage, text);
    return buffer_text(storage);
}

static sv_status print_report(sv_report *report, const struct arguments *arguments)
{
    sv_status status = sv_report_status(report);
    const char *warning = report_warning(report);
    const bool is_for_runner = is_in_github_actions() || wants_annotations(arguments);
    struct buffer storage = {0};
    if (warning)
        fprintf(stderr, "shardvet: warning: %s\n", warning);
    if (status == SV_ERROR)
        fputs(text_for(STDERR_FILENO, report, is_for_runner, &storage), stderr);
    if (arguments->json)
        status = print_result(sv_report_json(report), status);
    else if (status != SV_ERROR)
        status = print_result(text_for(STDOUT_FILENO, report, is_for_runner, &storage), status);
    if (wants_annotations(arguments))
        annotate(report);
    buffer_free(&storage);
    sv_report_free(report);
    return status;
}

static sv_status print_help_or_version(const struct arguments *arguments)
{
    struct buffer text = {0};
    if (arguments->help)
        print_help(&text, arguments->command);
    else
        buffer_printf(&text, "shardvet %s\n", sv_version());
    const sv_status status = print_result(buffer_text(&text), SV_PASS);
    buffer_free(&text);
    return status;
}

static int on_progress(void *progress, uint64_t records, uint64_t bytes, uint64_t total_bytes)
{
    progress_draw(progress, records, bytes, total_bytes);
    return signal_has_arrived();
}

/* Joins the words, so that an error message may be pasted without quotes. */
static sv_report *explain_words(const char *const *words, size_t count)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&joined, "%s%s", i ? " " : "", words[i]);
    sv_report *report = joined.failed ? NULL : sv_explain(count ? buffer_text(&joined) : NULL);
    buffer_free(&joined);
    return report;
}

static sv_report *call_library(const struct arguments *arguments)
{
    const char *const *operands = BUFFER_ITEMS(&arguments->operands, const char *);
    const size_t count = strings_count(&arguments->operands);
    switch (arguments->command->command) {
    case COMMAND_CHECK:
        return sv_check(operands, count, arguments->options);
    case COMMAND_CLEAN:
        return sv_clean(operands, count, arguments->output, arguments->options);
    case COMMAND_CONVERT:
        return sv_convert(operands, count, arguments->output, arguments->options);
    case COMMAND_INIT:
        return sv_init(operands, count, arguments->output, arguments->options);
    case COMMAND_MERGE:
        return sv_merge(operands, count, arguments->output, arguments->options);
    case COMMAND_SHOW:
        return sv_show(count ? operands[0] : NULL, arguments->record, arguments->options);
    case COMMAND_EXPLAIN:
        return explain_words(operands, count);
    case COMMAND_DOCTOR:
        return sv_doctor(arguments->options);
    default:
        return sv_formats();
    }
}

static sv_status run_command(const struct arguments *arguments)
{
    struct progress progress = {.enabled = supports_escapes(STDERR_FILENO),
                                .started = clock_seconds()};
    progress.enabled &= arguments->command->command != COMMAND_DOCTOR; /* It reads no records. */
    sv_options_on_progress(arguments->options, on_progress, &progress);
    /* The default is set directly, so that a config file overrides it and reports omit it. */
    if (arguments->options && arguments->options->device == DEVICE_UNCHOSEN)
        arguments->options->device = DEVICE_AUTO;
    sv_report *report = call_library(arguments);
    progress_erase(&progress);
    return print_report(report, arguments);
}

static bool wants_report_files(const struct arguments *arguments)
{
    if (!arguments->command || !(arguments->command->command & EXCEPT_INIT(VERDICT_COMMANDS)))
        return false;
    sv_options *made;
    const bool wants = report_files_are_wanted(
        config_apply(arguments->options, arguments->command->command, &made));
    sv_options_free(made);
    return wants;
}

/* Reports a mistake in the options. If --junit or --html was given, the job runs only to write the
 * mistake to those files too. */
static sv_status report_usage_error(struct arguments *arguments, const struct error *err)
{
    if (!wants_report_files(arguments))
        return print_report(report_error(NULL, err->message), arguments);
    arguments->options->error = *err;
    return run_command(arguments);
}

int main(int count, char **words)
{
    struct arguments arguments;
    struct error err;
    sv_status status;
    fill_closed_streams();
    signals_catch();
    if (!arguments_parse(&arguments, count, words, &err))
        status = report_usage_error(&arguments, &err);
    else if (arguments.help || arguments.version)
        status = print_help_or_version(&arguments);
    else
        status = run_command(&arguments);
    arguments_free(&arguments);
    signals_pass_on();
    /* An ordinary exit would wait for CUDA to finish starting. No output is left in a buffer. */
    if (gpu_trial_outcome() == TRIAL_IS_RUNNING)
        _exit((int)status);
    return (int)status;
}
