/* Usage: cut_everywhere FILE INPUT STEP
 * Cuts FILE shorter and shorter, checks INPUT each time, and prints the lengths that pass with no
 * more warnings than the whole file has. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "include/shardvet.h"

int main(int count, char **words)
{
    struct stat status;
    if (count != 4 || stat(words[1], &status) != 0)
        return EXIT_FAILURE;
    sv_options *options = sv_options_new();
    sv_options_set(options, "threads", "1");
    sv_options_set(options, "device", "cpu");
    int64_t usual_warnings = 0;
    off_t length = status.st_size;
    for (; length >= 0 && truncate(words[1], length) == 0; length -= strtol(words[3], NULL, 10)) {
        sv_report *report = sv_check((const char *[]){words[2]}, 1, options);
        if (length == status.st_size)
            usual_warnings = sv_report_count(report, "warned");
        if (sv_report_status(report) == SV_PASS &&
            sv_report_count(report, "warned") <= usual_warnings)
            printf("%lld\n", (long long)length);
        sv_report_free(report);
    }
    sv_options_free(options);
    return length < 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
