#include "formats/format.h"

void selection_copy(const struct selection *selection, struct buffer *out)
{
    const struct records *records = &selection->records;
    for (size_t first = 0, end = 0; first < records->count; first = ++end) {
        while (end < records->count && selection_keeps(selection, end))
            end++;
        buffer_append(out, record_at(records, first), records_size(records, first, end - first));
    }
}
