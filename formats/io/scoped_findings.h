/* Findings that belong to no numbered record, and notes. A list of them is a buffer. */
#ifndef FORMATS_IO_SCOPED_FINDINGS_H
#define FORMATS_IO_SCOPED_FINDINGS_H

#include "base/buffer.h"
#include "kernels/rules.h"

enum remark_kind {
    REMARK_WHOLE, /* About a whole input or dataset, which fails if it is an error. */
    REMARK_ECHO,  /* The same, but left out if its rule has a finding already. */
    REMARK_STRAY, /* About something beside the records, which counts as one of them. */
    REMARK_NOTE,  /* No finding. Notes with the same words are given once. */
    /* No finding. The job ends with this message unless the output has all of the input's records,
     * in their order and by themselves. */
    REMARK_IF_ALTERED,
};

struct remark {
    enum remark_kind kind;
    enum rule rule;
    char *member; /* Or NULL. */
    char *message;
    bool is_doubtful; /* Sound data may look like this by chance, so it is a warning unless --deny
                         says otherwise. */
};

void remark(struct buffer *remarks, enum remark_kind kind, enum rule rule, const char *member,
            const char *format, ...) PRINTF_LIKE(5);
#define remark_whole(remarks, rule, ...) remark(remarks, REMARK_WHOLE, rule, NULL, __VA_ARGS__)
#define remark_note(remarks, ...) remark(remarks, REMARK_NOTE, RULE_COUNT, NULL, __VA_ARGS__)

/* Sets `is_doubtful` in the remark that was added last. */
void remark_set_doubt(struct buffer *remarks, bool is_doubtful);

void remark_remove(struct buffer *remarks, size_t index);
void remarks_copy(struct buffer *into, const struct buffer *from);
void remarks_free(struct buffer *remarks);

static inline size_t remark_count(const struct buffer *remarks)
{
    return BUFFER_COUNT(remarks, struct remark);
}

static inline struct remark *remark_at(const struct buffer *remarks, size_t index)
{
    return &BUFFER_ITEMS(remarks, struct remark)[index];
}

#endif
