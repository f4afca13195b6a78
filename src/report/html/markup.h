/* Writes the values of untrusted JSON documents as HTML. */
#ifndef SRC_REPORT_HTML_MARKUP_H
#define SRC_REPORT_HTML_MARKUP_H

#include "base/json.h"
#include "base/text.h"

/* Prints `text`, escaped, between two pieces of markup. All text from a document must go through
 * this function. It spells out control and direction characters, and shortens very long text. */
void html_between(struct buffer *out, const char *before, const char *text, const char *after);

/* Prints, for example, "3 errors". */
void html_count(struct buffer *out, uint64_t count, const char *unit);
/* Prints a share as a percentage, and never rounds it to 0% or to 100%. */
void html_percent(struct buffer *out, double share);
/* Prints a short form of any value of `show` or of the statistics. */
void html_value(struct buffer *out, const json_t *value);

/* Prints the path, member and split of an input or a finding, and the position of a finding. */
void html_place(struct buffer *out, const json_t *place);
/* Prints a rule's name in the colour of its severity. */
void html_rule_badge(struct buffer *out, const char *rule, bool is_error);

extern const char html_style[];

/* These print the sections of the page. One that has nothing to show prints nothing. */
void html_rules(struct buffer *out, const json_t *report, const json_t *examples);
void html_places(struct buffer *out, const json_t *report, const json_t *examples);
void html_records(struct buffer *out, const json_t *examples);
void html_samples(struct buffer *out, const json_t *examples);
void html_distributions(struct buffer *out, const json_t *report, const json_t *baseline);

#endif
