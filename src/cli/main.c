#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "src/cli/help.h"
#include "src/cli/progress.h"
#include "src/cli/signals.h"
#include "src/cli/terminal.h"
#include "src/report/report.h"

/* Otherwise an output file could become descriptor 1 or 2, and get the report written into it. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

static bool takes_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return takes_escapes(fd) && !(refusal && *refusal);
}

/* A reader that has seen enough, such as `head`, changes no verdict. */
static sv_status print_result(const char *text, sv_status status)
{
    if (write_all(STDOUT_FILENO, text, strlen(text)) || errno == EPIPE)
        return status;
    fprintf(stderr, "shardvet: cannot write to standard output: %s\n", errno_text(errno).text);
    return SV_ERROR;
}

static sv_status print_report(sv_report *report, bool json)
{
    sv_status status = sv_report_status(report);
    const char *warning = report_warning(report);
    if (warning)
        fprintf(stderr, "shardvet: warning: %s\n", warning);
    if (status == SV_ERROR)
        fputs(sv_report_text(report, takes_colour(STDERR_FILENO)), stderr);
    if (json)
        status = print_result(sv_report_json(report), status);
    else if (status != SV_ERROR)
        status = print_result(sv_report_text(report, takes_colour(STDOUT_FILENO)), status);
    sv_report_free(report);
    return status;
}

static sv_status print_about(const struct arguments *arguments)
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

static sv_report *call_library(const struct arguments *arguments)
{
    const char *const *operands = arguments->operands;
    const size_t count = arguments->operand_count;
    switch (arguments->command->command) {
    case COMMAND_CHECK:
        return sv_check(operands, count, arguments->options);
    case COMMAND_CLEAN:
        return sv_clean(operands, count, arguments->output, arguments->options);
    case COMMAND_CONVERT:
        return sv_convert(operands, count, arguments->output, arguments->options);
    case COMMAND_SHOW:
        return sv_show(operands[0], arguments->record, arguments->options);
    case COMMAND_EXPLAIN:
        return sv_explain(operands[0]);
    default:
        return sv_formats();
    }
}

static sv_status run_command(const struct arguments *arguments)
{
    struct progress progress = progress_start();
    sv_options_on_progress(arguments->options, on_progress, &progress);
    sv_report *report = call_library(arguments);
    progress_erase(&progress);
    return print_report(report, arguments->json);
}

int main(int count, char **words)
{
    struct arguments arguments;
    struct error err;
    sv_status status;
    fill_closed_streams();
    signals_catch();
    if (!arguments_parse(&arguments, count - 1, words + 1, &err))
        status = print_report(report_error(NULL, err.message), arguments.json);
    else if (arguments.help || arguments.version)
        status = print_about(&arguments);
    else
        status = run_command(&arguments);
    arguments_free(&arguments);
    signals_pass_on();
    return (int)status;
}
