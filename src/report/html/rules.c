/* Lists the findings by rule: errors before warnings, and the most frequent first. */
#include <stdlib.h>

#include "kernels/rules.h"
#include "src/report/html/markup.h"

enum {
    MAX_EXAMPLES = 3,
    MAX_ROWS = 2 * RULE_COUNT,
};

struct row {
    const char *rule;
    enum severity severity;
    uint64_t count;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->rule, b->rule);
}

static void print_examples(struct buffer *out, const struct row *row, const json_t *findings)
{
    size_t shown = 0;
    buffer_print(out, "<ul class=\"examples\">");
    for (size_t i = 0; i < json_array_size(findings) && shown < MAX_EXAMPLES; i++) {
        const json_t *finding = json_array_get(findings, i);
        if (strcmp(text_at(finding, "rule"), row->rule) != 0 ||
            strcmp(text_at(finding, "severity"), severity_name(row->severity)) != 0)
            continue;
        buffer_print(out, "<li><i>");
        html_place(out, finding);
        html_between(out, ":</i> <bdi>", text_at(finding, "message"), "</bdi></li>");
        shown++;
    }
    buffer_print(out, "</ul>");
}

static void print_row(struct buffer *out, const struct row *row, const json_t *findings)
{
    /* A report of a later release may name rules that this one lacks. */
    const enum rule rule = rule_named(row->rule);
    const struct rule_info *info = rule < RULE_COUNT ? rule_info(rule) : NULL;
    buffer_print(out, "<article><div class=\"line\"><h3>");
    html_rule_badge(out, row->rule, row->severity == SEVERITY_ERROR);
    buffer_print(out, "</h3><b>");
    html_count(out, row->count, severity_name(row->severity));
    buffer_print(out, "</b></div>");
    if (info)
        html_between(out, "<p>", info->summary, "</p>");
    print_examples(out, row, findings);
    if (info) {
        buffer_print(out, "<details><summary>Harm, cause and cure</summary><dl class=\"fields\">");
        html_between(out, "<dt>Harm</dt><dd>", info->harm, "</dd>");
        html_between(out, "<dt>Cause</dt><dd>", info->cause, "</dd>");
        html_between(out, "<dt>Cure</dt><dd>", info->cure, "</dd></dl></details>");
    }
    buffer_print(out, "</article>\n");
}

void html_rules(struct buffer *out, const json_t *report, const json_t *examples)
{
    struct row rows[MAX_ROWS];
    size_t count = 0;
    const char *rule;
    json_t *counts;
    json_object_foreach (json_object_get(report, "rules"), rule, counts) {
        if (count_at(counts, "errors") && count < MAX_ROWS)
            rows[count++] = (struct row){
                .rule = rule, .severity = SEVERITY_ERROR, .count = count_at(counts, "errors")};
        if (count_at(counts, "warnings") && count < MAX_ROWS)
            rows[count++] = (struct row){
                .rule = rule, .severity = SEVERITY_WARNING, .count = count_at(counts, "warnings")};
    }
    if (count == 0)
        return;
    qsort(rows, count, sizeof *rows, compare_rows);
    buffer_print(out, "<section id=\"rules\"><h2>Findings by rule</h2><div class=\"card rows\">\n");
    for (size_t i = 0; i < count; i++)
        print_row(out, &rows[i], json_object_get(examples ? examples : report, "findings"));
    buffer_print(out, "</div></section>\n");
}
