/* Notices: findings that belong to no numbered record, and notes. They are kept in a buffer. */
#ifndef FORMATS_IO_NOTICES_H
#define FORMATS_IO_NOTICES_H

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

struct notice {
    enum finding_scope kind;
    enum rule rule;
    char *member; /* The archive member or file that it concerns, or NULL. */
    char *message;
    bool is_doubtful; /* Sound data may look like this by chance, so it is a warning unless --deny
                         says otherwise. */
};

void add_notice(struct buffer *notices, enum finding_scope kind, enum rule rule, const char *member,
                const char *format, ...) PRINTF_LIKE(5);
#define add_whole_finding(notices, rule, ...)                                                      \
    add_notice(notices, SCOPE_WHOLE, rule, NULL, __VA_ARGS__)
#define add_note(notices, ...) add_notice(notices, SCOPE_NOTE, RULE_COUNT, NULL, __VA_ARGS__)

/* Sets `is_doubtful` in the notice that was added last. */
void notice_set_doubt(struct buffer *notices, bool is_doubtful);

void notice_remove(struct buffer *notices, size_t index);
void notices_copy(struct buffer *into, const struct buffer *from);
void notices_free(struct buffer *notices);

static inline size_t notice_count(const struct buffer *notices)
{
    return BUFFER_COUNT(notices, struct notice);
}

static inline struct notice *notice_at(const struct buffer *notices, size_t index)
{
    return &BUFFER_ITEMS(notices, struct notice)[index];
}

#endif
