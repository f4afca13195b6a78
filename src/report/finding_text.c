#include "src/report/finding_text.h"

#include "base/text.h"
#include "src/report/report.h"
#include "src/results/verdict_text.h"

enum {
    MAX_LINES = 10,
};

static uint64_t count_or(const json_t *object, const char *key, uint64_t absent)
{
    const json_t *count = json_object_get(object, key);
    return json_is_integer(count) ? (uint64_t)json_integer_value(count) : absent;
}

static void print_finding(struct buffer *out, const json_t *finding)
{
    const struct finding place = {
        .path = text_at(finding, "path"),
        .member = json_string_value(json_object_get(finding, "member")),
        .split = json_string_value(json_object_get(finding, "split")),
        .record = count_or(finding, "record", NO_RECORD),
        .offset = count_or(finding, "offset", NO_OFFSET),
        .game = count_at(finding, "game"),
        .ply = count_at(finding, "ply"),
        .line = count_at(finding, "line"),
        .message = text_at(finding, "message"),
    };
    print_place(out, &place);
    buffer_print(out, ": ");
    print_for_terminal(out, text_at(finding, "message"));
    buffer_print(out, "\n");
}

static void print_summary(struct rule_digest *digest, const char *name)
{
    struct buffer *out = &digest->summary;
    if (digest->errors)
        buffer_printf(out, "%s error%s%s", grouped(digest->errors).text, plural(digest->errors),
                      digest->warnings ? " and " : "");
    if (digest->warnings)
        buffer_printf(out, "%s warning%s", grouped(digest->warnings).text,
                      plural(digest->warnings));
    if (rule_named(name) < RULE_COUNT)
        buffer_printf(out, ". %s", rule_info(rule_named(name))->summary);
}

struct rule_digest digest_rule(const json_t *report, const char *rule)
{
    const json_t *counts = json_object_get(json_object_get(report, "rules"), rule);
    const json_t *findings = json_object_get(report, "findings");
    struct rule_digest digest = {.errors = count_at(counts, "errors"),
                                 .warnings = count_at(counts, "warnings")};
    digest.fails = digest.errors > 0 && verdict_is(report, "fail");
    print_summary(&digest, rule);

    uint64_t shown = 0;
    for (size_t i = 0; i < json_array_size(findings) && shown < MAX_LINES; i++) {
        const json_t *finding = json_array_get(findings, i);
        if (strcmp(text_at(finding, "rule"), rule) != 0)
            continue;
        digest.first = shown++ ? digest.first : finding;
        print_finding(&digest.lines, finding);
    }
    if (digest.errors + digest.warnings > shown)
        buffer_printf(&digest.lines, "%s not shown. --findings FILE lists every finding.\n",
                      grouped(digest.errors + digest.warnings - shown).text);
    return digest;
}

void digest_free(struct rule_digest *digest)
{
    buffer_free(&digest->summary);
    buffer_free(&digest->lines);
}

void print_outcome(struct buffer *out, const json_t *report)
{
    if (verdict_is(report, "error")) {
        print_for_terminal(out, text_at(report, "message"));
        return;
    }
    print_verdict_text(out, text_at(report, "reason"), count_at(report, "bad"),
                       count_at(report, "records"));
}
