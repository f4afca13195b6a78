#include "src/report/report.h"

#include "base/text.h"
#include "src/report/finding_text.h"

/* The text has been through print_for_terminal. Of the characters that XML forbids, that leaves
 * only U+FFFE and U+FFFF. */
static void print_xml(struct buffer *out, struct buffer *text)
{
    for (const char *at = buffer_text(text); *at; at++) {
        if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) {
            at += 2;
            buffer_printf(out, "\\xef\\xbf\\x%02x", (uint8_t)*at);
        } else if (strchr("<>&\"", *at)) {
            buffer_printf(out, "&#%d;", *at);
        } else {
            buffer_append(out, at, 1);
        }
    }
    out->failed |= text->failed;
}

/* `fault` is "failure", "error", or NULL for a test that passed. */
static void print_case(struct buffer *out, struct buffer *class_name, const char *name,
                       const char *fault, struct buffer *summary, struct buffer *lines)
{
    buffer_print(out, "    <testcase classname=\"");
    print_xml(out, class_name);
    buffer_printf(out, "\" name=\"%s\">\n      ", name);
    if (fault) {
        buffer_printf(out, "<%s type=\"%s\" message=\"", fault, name);
        print_xml(out, summary);
        buffer_print(out, "\">");
    } else {
        buffer_print(out, "<system-out>");
    }
    print_xml(out, summary);
    buffer_print(out, "\n");
    print_xml(out, lines);
    buffer_printf(out, "</%s>\n    </testcase>\n", fault ? fault : "system-out");
}

static void print_verdict(struct buffer *out, struct buffer *class_name, const json_t *report)
{
    const json_t *notes = json_object_get(report, "notes");
    struct buffer summary = {0};
    struct buffer lines = {0};
    print_outcome(&summary, report);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        buffer_print(&lines, "Note: ");
        print_for_terminal(&lines, json_string_value(json_array_get(notes, i)));
        buffer_print(&lines, "\n");
    }
    const char *fault = verdict_is(report, "fail") ? "failure" : "error";
    print_case(out, class_name, "verdict", verdict_is(report, "pass") ? NULL : fault, &summary,
               &lines);
    buffer_free(&summary);
    buffer_free(&lines);
}

void print_junit(struct buffer *out, const json_t *report, const char *job_name)
{
    json_t *rules = json_object_get(report, "rules");
    struct buffer cases = {0};
    size_t failures = verdict_is(report, "fail");
    const char *name;
    json_t *counts;
    struct buffer class_name = {0};
    print_for_terminal(&class_name, job_name);
    print_verdict(&cases, &class_name, report);
    json_object_foreach (rules, name, counts) {
        struct rule_digest digest = digest_rule(report, name);
        failures += digest.fails;
        print_case(&cases, &class_name, name, digest.fails ? "failure" : NULL, &digest.summary,
                   &digest.lines);
        digest_free(&digest);
    }

    /* The time is printed from integers, because a locale may change printf's decimal point. */
    const json_t *seconds = json_object_get(json_object_get(report, "run"), "seconds");
    const size_t milliseconds = (size_t)(1000 * json_number_value(seconds));
    struct buffer totals = {0};
    buffer_printf(&totals, "tests=\"%zu\" failures=\"%zu\" errors=\"%d\" time=\"%zu.%03zu\"",
                  1 + json_object_size(rules), failures, verdict_is(report, "error"),
                  milliseconds / 1000, milliseconds % 1000);
    const char *attributes = buffer_text(&totals);
    buffer_printf(out,
                  JUNIT_START " %s>\n  <testsuite name=\"shardvet\" %s skipped=\"0\">\n%s"
                              "  </testsuite>\n</testsuites>\n",
                  attributes, attributes, buffer_text(&cases));
    out->failed |= totals.failed || cases.failed;
    buffer_free(&totals);
    buffer_free(&cases);
    buffer_free(&class_name);
}
