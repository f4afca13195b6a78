#include "formats/format.h"

bool selection_keeps_all(const struct selection *selection)
{
    size_t end = selection->first;
    while (end < selection->end && selection_keeps(selection, end))
        end++;
    return selection->first == 0 && end == selection->records.count;
}

void selection_copy(const struct selection *selection, struct buffer *out)
{
    const struct records *records = &selection->records;
    for (size_t first = selection->first, end = first; first < selection->end; first = ++end) {
        while (end < selection->end && selection_keeps(selection, end))
            end++;
        buffer_append(out, record_at(records, first), records_size(records, first, end - first));
    }
}
