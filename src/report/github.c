#include "src/report/report.h"

#include "base/text.h"
#include "src/report/finding_text.h"

#define SPECIAL_IN_MESSAGE "%\r\n"
#define SPECIAL_IN_PROPERTY SPECIAL_IN_MESSAGE ":,"

static void print_escaped_text(struct buffer *out, struct buffer *text, const char *special)
{
    for (const char *at = buffer_text(text); *at; at++) {
        if (strchr(special, *at))
            buffer_printf(out, "%%%02X", *at);
        else
            buffer_append(out, at, 1);
    }
    out->failed |= text->failed;
}

static void print_location(struct buffer *out, const json_t *finding)
{
    const char *path = text_at(finding, "path");
    const json_t *line = json_object_get(finding, "line");
    if (!*path || strcmp(path, "-") == 0)
        return;
    struct buffer name = {0};
    print_for_terminal(&name, text_starts_with(path, "./") ? path + 2 : path);
    buffer_print(out, "file=");
    print_escaped_text(out, &name, SPECIAL_IN_PROPERTY);
    buffer_print(out, ",");
    buffer_free(&name);
    /* The line of an archive's member is no line of the file. */
    if (line && text_ends_with(path, text_at(finding, "member")))
        buffer_printf(out, "line=%" JSON_INTEGER_FORMAT ",", json_integer_value(line));
}

/* GitHub shows ten annotations of each level, so each rule gets only one. */
static void annotate_rule(struct buffer *out, const json_t *report, const char *rule)
{
    struct rule_digest digest = digest_rule(report, rule);
    buffer_printf(out, "::%s ", digest.fails ? "error" : "warning");
    print_location(out, digest.first);
    buffer_printf(out, "title=shardvet %s::", rule);
    print_escaped_text(out, &digest.summary, SPECIAL_IN_MESSAGE);
    buffer_print(out, "%0A");
    digest.lines.size -= digest.lines.size > 0;
    print_escaped_text(out, &digest.lines, SPECIAL_IN_MESSAGE);
    buffer_print(out, "\n");
    digest_free(&digest);
}

void print_annotations(struct buffer *out, const json_t *report)
{
    if (verdict_is(report, "fail") || verdict_is(report, "error")) {
        struct buffer outcome = {0};
        print_outcome(&outcome, report);
        buffer_print(out, "::error title=shardvet::");
        print_escaped_text(out, &outcome, SPECIAL_IN_MESSAGE);
        buffer_print(out, "\n");
        buffer_free(&outcome);
    }
    const char *rule;
    json_t *counts;
    json_object_foreach (json_object_get(report, "rules"), rule, counts)
        annotate_rule(out, report, rule);
}
