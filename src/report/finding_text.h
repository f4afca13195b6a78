/* A JSON report's findings as plain lines, for the formats that CI systems read. */
#ifndef SRC_REPORT_FINDING_TEXT_H
#define SRC_REPORT_FINDING_TEXT_H

#include "base/json.h"

struct rule_digest {
    uint64_t errors, warnings;
    bool fails;          /* It has errors, and the data failed. */
    const json_t *first; /* Its first finding among those listed, or NULL. */
    /* A line that sums it up, and one for each of the first findings. Free both. */
    struct buffer summary, lines;
};

struct rule_digest digest_rule(const json_t *report, const char *rule);
void digest_free(struct rule_digest *digest);

/* One line without its end: the counts and the reason, or the message of an error. */
void print_outcome(struct buffer *out, const json_t *report);

static inline bool verdict_is(const json_t *report, const char *verdict)
{
    return strcmp(text_at(report, "verdict"), verdict) == 0;
}

#endif
