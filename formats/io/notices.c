#include "formats/io/notices.h"

#include <stdlib.h>

void add_notice(struct buffer *notices, enum finding_scope kind, enum rule rule, const char *member,
                const char *format, ...)
{
    struct notice *added = buffer_extend(notices, sizeof *added);
    if (!added)
        return;
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    *added = (struct notice){.kind = kind,
                             .rule = rule,
                             .member = member ? strdup(member) : NULL,
                             .message = buffer_take_text(&text)};
    if (added->message && (added->member || !member))
        return;
    free(added->member);
    free(added->message);
    notices->size -= sizeof *added;
    notices->failed = true;
}

void notice_set_doubt(struct buffer *notices, bool is_doubtful)
{
    if (!notices->failed)
        notice_at(notices, notice_count(notices) - 1)->is_doubtful = is_doubtful;
}

void notice_remove(struct buffer *notices, size_t index)
{
    struct notice *removed = notice_at(notices, index);
    free(removed->member);
    free(removed->message);
    notices->size -= sizeof *removed;
    memmove(removed, removed + 1, notices->size - index * sizeof *removed);
}

void notices_copy(struct buffer *into, const struct buffer *from)
{
    into->failed |= from->failed;
    for (size_t i = 0; i < notice_count(from); i++) {
        const struct notice *at = notice_at(from, i);
        add_notice(into, at->kind, at->rule, at->member, "%s", at->message);
        notice_set_doubt(into, at->is_doubtful);
    }
}

void notices_free(struct buffer *notices)
{
    for (size_t i = 0; i < notice_count(notices); i++) {
        free(notice_at(notices, i)->member);
        free(notice_at(notices, i)->message);
    }
    buffer_free(notices);
}
