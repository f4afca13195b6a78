#include "formats/io/scoped_findings.h"

#include <stdlib.h>

void remark(struct buffer *remarks, enum remark_kind kind, enum rule rule, const char *member,
            const char *format, ...)
{
    struct remark *added = buffer_extend(remarks, sizeof *added);
    if (!added)
        return;
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    *added =
        (struct remark){kind, rule, member ? strdup(member) : NULL, buffer_take_text(&text), false};
    if (added->message && (added->member || !member))
        return;
    free(added->member);
    free(added->message);
    remarks->size -= sizeof *added;
    remarks->failed = true;
}

void remark_set_doubt(struct buffer *remarks, bool is_doubtful)
{
    if (!remarks->failed)
        remark_at(remarks, remark_count(remarks) - 1)->is_doubtful = is_doubtful;
}

void remark_remove(struct buffer *remarks, size_t index)
{
    struct remark *removed = remark_at(remarks, index);
    free(removed->member);
    free(removed->message);
    remarks->size -= sizeof *removed;
    memmove(removed, removed + 1, remarks->size - index * sizeof *removed);
}

void remarks_copy(struct buffer *into, const struct buffer *from)
{
    into->failed |= from->failed;
    for (size_t i = 0; i < remark_count(from); i++) {
        const struct remark *at = remark_at(from, i);
        remark(into, at->kind, at->rule, at->member, "%s", at->message);
        remark_set_doubt(into, at->is_doubtful);
    }
}

void remarks_free(struct buffer *remarks)
{
    for (size_t i = 0; i < remark_count(remarks); i++) {
        free(remark_at(remarks, i)->member);
        free(remark_at(remarks, i)->message);
    }
    buffer_free(remarks);
}
