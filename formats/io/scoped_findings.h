/* Findings that belong to no numbered record, and notes. A list of them is a buffer. */
#ifndef FORMATS_IO_SCOPED_FINDINGS_H
#define FORMATS_IO_SCOPED_FINDINGS_H

#include "base/buffer.h"
#include "kernels/rules.h"

enum finding_scope {
    SCOPE_WHOLE,      /* About a whole input or dataset, which fails if it is an error. */
    SCOPE_WHOLE_ONCE, /* The same, but left out if its rule has a finding already. */
    SCOPE_STRAY,      /* About something beside the records, which counts as one of them. */
    SCOPE_NOTE,       /* No finding. Notes with the same words are given once. */
    /* No finding. The job ends with this message unless the output has all of the input's records,
     * in their order and by themselves. */
    SCOPE_IF_ALTERED,
};

struct scoped_finding {
    enum finding_scope kind;
    enum rule rule;
    char *member; /* Or NULL. */
    char *message;
    bool is_doubtful; /* Sound data may look like this by chance, so it is a warning unless --deny
                         says otherwise. */
};

void add_scoped_finding(struct buffer *scoped_findings, enum finding_scope kind, enum rule rule,
                        const char *member, const char *format, ...) PRINTF_LIKE(5);
#define add_whole_finding(scoped_findings, rule, ...)                                              \
    add_scoped_finding(scoped_findings, SCOPE_WHOLE, rule, NULL, __VA_ARGS__)
#define add_scoped_note(scoped_findings, ...)                                                      \
    add_scoped_finding(scoped_findings, SCOPE_NOTE, RULE_COUNT, NULL, __VA_ARGS__)

/* Sets `is_doubtful` in the remark that was added last. */
void scoped_finding_set_doubt(struct buffer *scoped_findings, bool is_doubtful);

void scoped_finding_remove(struct buffer *scoped_findings, size_t index);
void scoped_findings_copy(struct buffer *into, const struct buffer *from);
void scoped_findings_free(struct buffer *scoped_findings);

static inline size_t scoped_finding_count(const struct buffer *scoped_findings)
{
    return BUFFER_COUNT(scoped_findings, struct scoped_finding);
}

static inline struct scoped_finding *scoped_finding_at(const struct buffer *scoped_findings,
                                                       size_t index)
{
    return &BUFFER_ITEMS(scoped_findings, struct scoped_finding)[index];
}

#endif
