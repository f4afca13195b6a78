#include "src/results/verdict_text.h"

#include "base/text.h"

void print_bad_count(struct buffer *out, uint64_t bad, uint64_t records)
{
    if (bad > 0)
        buffer_printf(out, "%s of %s record%s %s bad", grouped(bad).text, grouped(records).text,
                      plural(records), bad == 1 ? "is" : "are");
    else if (records > 1)
        buffer_printf(out, "none of the %s records are bad", grouped(records).text);
    else
        buffer_print(out, records ? "the only record is not bad" : "there are no records");
}

void print_verdict_text(struct buffer *out, const char *reason, uint64_t bad, uint64_t records)
{
    struct buffer count = {0};
    print_bad_count(&count, bad, records);
    buffer_print(out, *reason ? reason : buffer_text(&count));
    if (*reason && bad == 0 && records > 0)
        buffer_printf(out, ". No single record is bad (%s checked)", grouped(records).text);
    else if (*reason && bad > 0 && !text_starts_with(reason, buffer_text(&count)))
        buffer_printf(out, ". %s", buffer_text(&count));
    out->failed |= count.failed;
    buffer_free(&count);
}
