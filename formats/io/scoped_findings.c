#include "formats/io/scoped_findings.h"

#include <stdlib.h>

void add_scoped_finding(struct buffer *scoped_findings, enum finding_scope kind, enum rule rule,
                        const char *member, const char *format, ...)
{
    struct scoped_finding *added = buffer_extend(scoped_findings, sizeof *added);
    if (!added)
        return;
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    *added = (struct scoped_finding){.kind = kind,
                                     .rule = rule,
                                     .member = member ? strdup(member) : NULL,
                                     .message = buffer_take_text(&text)};
    if (added->message && (added->member || !member))
        return;
    free(added->member);
    free(added->message);
    scoped_findings->size -= sizeof *added;
    scoped_findings->failed = true;
}

void scoped_finding_set_doubt(struct buffer *scoped_findings, bool is_doubtful)
{
    if (!scoped_findings->failed)
        scoped_finding_at(scoped_findings, scoped_finding_count(scoped_findings) - 1)->is_doubtful =
            is_doubtful;
}

void scoped_finding_remove(struct buffer *scoped_findings, size_t index)
{
    struct scoped_finding *removed = scoped_finding_at(scoped_findings, index);
    free(removed->member);
    free(removed->message);
    scoped_findings->size -= sizeof *removed;
    memmove(removed, removed + 1, scoped_findings->size - index * sizeof *removed);
}

void scoped_findings_copy(struct buffer *into, const struct buffer *from)
{
    into->failed |= from->failed;
    for (size_t i = 0; i < scoped_finding_count(from); i++) {
        const struct scoped_finding *at = scoped_finding_at(from, i);
        add_scoped_finding(into, at->kind, at->rule, at->member, "%s", at->message);
        scoped_finding_set_doubt(into, at->is_doubtful);
    }
}

void scoped_findings_free(struct buffer *scoped_findings)
{
    for (size_t i = 0; i < scoped_finding_count(scoped_findings); i++) {
        free(scoped_finding_at(scoped_findings, i)->member);
        free(scoped_finding_at(scoped_findings, i)->message);
    }
    buffer_free(scoped_findings);
}
