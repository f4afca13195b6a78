/* Reading values from documents that may hold anything, and writing them as HTML. */
#ifndef SRC_REPORT_HTML_MARKUP_H
#define SRC_REPORT_HTML_MARKUP_H

#include "base/json.h"
#include "base/text.h"

/* The one way for a document's text into the page. Spells out control and direction characters,
 * and leaves out the middle of a very long text. It goes between two pieces of markup. */
void html_between(struct buffer *out, const char *before, const char *text, const char *after);

/* "3 errors" */
void html_count(struct buffer *out, uint64_t count, const char *unit);
/* Never rounds to 0% or to 100%. */
void html_percent(struct buffer *out, double share);
/* Any value of `show` or of the statistics, in brief. */
void html_value(struct buffer *out, const json_t *value);

/* The path, member and split of an input or a finding, and where in it a finding lies. */
void html_place(struct buffer *out, const json_t *place);
/* A rule's name in the colour of its severity. */
void html_rule_badge(struct buffer *out, const char *rule, bool is_error);

#endif
