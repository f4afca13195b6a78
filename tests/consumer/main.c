#include <stdio.h>

#include <shardvet.h>

int main(int count, char **words)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, "max-bad", "0.1%");
    sv_report *report = sv_check((const char *const *)words + 1, (size_t)count - 1, options);

    const sv_status status = sv_report_status(report);
    if (status == SV_ERROR)
        fputs(sv_report_text(report, 0), stderr);
    else
        printf("%lld bad\n", (long long)sv_report_count(report, "bad"));
    sv_report_free(report);
    sv_options_free(options);
    return (int)status;
}
