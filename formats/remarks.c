#include "formats/remarks.h"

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
    *added = (struct remark){kind, rule, member ? strdup(member) : NULL, buffer_take_text(&text)};
    if (added->message && (added->member || !member))
        return;
    free(added->member);
    free(added->message);
    remarks->size -= sizeof *added;
    remarks->failed = true;
}

void remarks_copy(struct buffer *into, const struct buffer *from)
{
    into->failed |= from->failed;
    for (size_t i = 0; i < remark_count(from); i++) {
        const struct remark *at = remark_at(from, i);
        remark(into, at->kind, at->rule, at->member, "%s", at->message);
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
