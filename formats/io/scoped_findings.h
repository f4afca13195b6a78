/* Notices: findings that belong to no numbered record, and notes. They are kept in a buffer. */
#ifndef FORMATS_IO_SCOPED_FINDINGS_H
#define FORMATS_IO_SCOPED_FINDINGS_H

#include "base/buffer.h"
#include "kernels/rules.h"

enum finding_scope {
    SCOPE_WHOLE,      /* An error of this scope fails the whole input or dataset. */
    SCOPE_WHOLE_ONCE, /* Like SCOPE_WHOLE, but dropped if its rule already has a finding. */
    SCOPE_STRAY,      /* It concerns something beside the records, and counts as one record. */
    SCOPE_NOTE,       /* A note, not a finding. Identical notes are printed once. */
    /* Not a finding. The job fails with this message unless the output consists of exactly this
     * input's records, in their order. */
    SCOPE_IF_ALTERED,
};

struct scoped_finding {
    enum finding_scope kind;
    enum rule rule;
    char *member; /* The archive member or file that it concerns, or NULL. */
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

/* Sets `is_doubtful` in the notice that was added last. */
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
