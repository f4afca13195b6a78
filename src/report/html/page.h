/* Writes the page of --html. docs/reports.md describes it. */
#ifndef SRC_REPORT_HTML_PAGE_H
#define SRC_REPORT_HTML_PAGE_H

#include "base/json.h"

#define HTML_START                                                                                 \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta "                \
    "name=\"generator\" content=\"shardvet\">\n"

/* Appends the page, which depends on the three documents alone. `baseline` is another run's report,
 * and `examples` comes from examples_to_json. Both may be NULL, and none of them is trusted. */
void print_html_page(struct buffer *out, const json_t *report, const json_t *baseline,
                     const json_t *examples);

#endif
