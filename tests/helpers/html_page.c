/* html_page REPORT [BASELINE]: prints the page of a stored report, which has no exhibits. */
#include <stdio.h>

#include "src/report/html/page.h"

int main(int argc, char **argv)
{
    json_t *report = argc > 1 ? json_load_file(argv[1], 0, NULL) : NULL;
    json_t *baseline = argc > 2 ? json_load_file(argv[2], 0, NULL) : NULL;
    struct buffer page = {0};
    print_html_page(&page, report, baseline, NULL);
    const bool printed = report && !page.failed && fputs(buffer_text(&page), stdout) >= 0;
    buffer_free(&page);
    json_decref(report);
    json_decref(baseline);
    return printed ? 0 : 2;
}
