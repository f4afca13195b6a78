/* The sections of the page. A section that has nothing to show prints nothing. */
#ifndef SRC_REPORT_HTML_SECTIONS_H
#define SRC_REPORT_HTML_SECTIONS_H

#include "src/report/html/markup.h"

extern const char html_style[];

void html_rules(struct buffer *out, const json_t *report, const json_t *examples);
void html_places(struct buffer *out, const json_t *report, const json_t *examples);
void html_records(struct buffer *out, const json_t *examples);
void html_distributions(struct buffer *out, const json_t *report, const json_t *baseline);

#endif
