/* A report is what a command returns: a status, a JSON document and a text for people. */
#ifndef SRC_REPORT_REPORT_H
#define SRC_REPORT_REPORT_H

#include "base/json.h"
#include "src/pipeline/lookup.h"
#include "src/pipeline/run.h"

/* The text is written once, with colour, and the plain text is made by removing these escapes.
 * That is safe because escape characters in the data are never copied into the text. */
#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[1;33m"
#define PLAIN "\033[0m"

/* Returns a string that the caller frees, or NULL if memory runs out. */
char *without_colour(const char *text);

/* Takes ownership of the document and the text. Returns NULL if either ran out of memory. */
sv_report *report_new(sv_status status, json_t *document, struct buffer *text);
/* Reports a job that could not be done. Takes ownership of `document`, which may be NULL. */
sv_report *report_error(json_t *document, const char *message);

/* Frees the report, and returns an error report with the same fields and this message. */
sv_report *report_late_error(sv_report *report, const char *message);
/* Returns the report, or an error report if a resource ran out since shortage_count gave `start`.
 */
sv_report *report_unless_short(sv_report *report, unsigned start);

/* Returns the document with further findings beyond the listed ones, so that every rule has
 * examples. The report still owns it. Returns NULL for a NULL report. */
const json_t *report_with_examples(const sv_report *report);
/* Takes ownership of the findings for report_with_examples. The report may be NULL. */
void report_add_examples(sv_report *report, json_t *findings);
/* Takes ownership of the page for sv_report_html. The page may be NULL, but the report may not. */
void report_add_page(sv_report *report, char *page);
/* Sets the result of sv_report_stamp. The report may be NULL. */
void report_add_stamp(sv_report *report, uint64_t stamp);
/* Returns the first of run.warnings, which concern the run and not the data, or NULL. */
const char *report_warning(const sv_report *report);

sv_report *report_run(const struct run *run, sv_status status);
sv_report *report_lookup(const struct lookup *lookup);

/* Returns a new document with only `schema` and `verdict`. */
json_t *report_document(sv_status status);

void print_run(struct buffer *out, const struct run *run, const json_t *report, sv_status status);
void print_next_steps(struct buffer *out, const struct run *run);
/* The line of a finding has two halves: its place, and then its severity, rule and message. */
void print_place(struct buffer *out, const struct finding *finding);
void print_rule_and_message(struct buffer *out, const struct finding *finding);

/* github.c prints annotations for GitHub Actions: one for a verdict other than pass, and one for
 * each rule with findings. */
void print_annotations(struct buffer *out, const json_t *report);

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"shardvet\""

/* junit.c prints JUnit XML, with a test for the verdict and one for each rule that has findings.
 * `job_name` becomes every test's class name. */
void print_junit(struct buffer *out, const json_t *report, const char *job_name);

#endif
