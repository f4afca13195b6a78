/* Turns a JSON report into plain lines of text, for JUnit and GitHub. */
#ifndef SRC_REPORT_FINDING_TEXT_H
#define SRC_REPORT_FINDING_TEXT_H

#include "base/json.h"

struct rule_digest {
    uint64_t errors, warnings;
    bool fails;          /* The rule has errors, and the data failed. */
    const json_t *first; /* The first of its findings in the report, or NULL. */
    /* A one-line summary, and a line for each of the first findings. digest_free frees them. */
    struct buffer summary, lines;
};

struct rule_digest digest_rule(const json_t *report, const char *rule);
void digest_free(struct rule_digest *digest);

/* Prints the verdict in words, or the message of an error, without a newline. */
void print_outcome(struct buffer *out, const json_t *report);

static inline bool verdict_is(const json_t *report, const char *verdict)
{
    return strcmp(text_at(report, "verdict"), verdict) == 0;
}

#endif
