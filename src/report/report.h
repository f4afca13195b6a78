/* What a command gives back: a status, a JSON document and a text for people. */
#ifndef SRC_REPORT_REPORT_H
#define SRC_REPORT_REPORT_H

#include "src/pipeline/lookup.h"
#include "src/pipeline/run.h"

/* Text is written once, with colour. As no escape from the data ever reaches it, the plain form is
 * the same less its escapes. */
#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[1;33m"
#define PLAIN "\033[0m"

/* Returns a string to be freed, or NULL. */
char *without_colour(const char *text);

/* Takes the document and the text. Returns NULL if either ran out of memory. */
sv_report *report_new(sv_status status, json_t *document, struct buffer *text);
/* For a job that could not be done. `document` may be NULL, and is taken. */
sv_report *report_error(json_t *document, const char *message);

/* Takes the report, and returns it, or one of why the job failed after all. */
sv_report *report_late_error(sv_report *report, const char *message);
/* The same, if there has been a shortage since the mark. */
sv_report *report_unless_short(sv_report *report, unsigned start);

/* The document, borrowed, with findings past the first hundred as examples of every rule. NULL if
 * the report is. */
const json_t *report_with_examples(const sv_report *report);
/* Takes those findings. The report may be NULL. */
void report_add_examples(sv_report *report, json_t *findings);
/* The first of run.warnings, which concern the run and not the data; or NULL. */
const char *report_warning(const sv_report *report);

sv_report *report_run(const struct run *run, sv_status status);
sv_report *report_lookup(const struct lookup *lookup);

/* A document that so far holds its schema and verdict. */
json_t *report_document(sv_status status);
json_t *findings_to_json(const struct results *results);

void print_run(struct buffer *out, const struct run *run, sv_status status);
void print_next_steps(struct buffer *out, const struct run *run);
void print_bad_count(struct buffer *out, uint64_t bad, uint64_t records);
/* A finding's line has two halves: where; and then which rule, and why. */
void print_place(struct buffer *out, const struct finding *finding);
void print_complaint(struct buffer *out, const struct finding *finding);

#endif
