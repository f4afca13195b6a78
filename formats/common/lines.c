#include "formats/common/lines.h"

#include <stdio.h>

#include "formats/common/file_names.h"
#include "formats/io/archives/archive.h"
#include "formats/io/unsupported_type.h"

#define CHECKED_BYTES (64 * KIB)

enum {
    /* With fewer fitting lines for each foreign one, the file may be a log or a manual. */
    FITTING_TO_FOREIGN = 4,
};

bool pass_line(struct stream *stream)
{
    for (;;) {
        const struct view view = stream_view(stream, 1);
        const uint8_t *end = memchr(view.bytes, '\n', view.size);
        stream_skip(stream, end ? (size_t)(end - view.bytes) + 1 : view.size);
        if (end || view.size == 0)
            return end != NULL;
    }
}

bool pass_blank_lines(struct lines *lines)
{
    for (size_t at = lines->used; at < lines->view.size; at++) {
        if (!is_blank(lines->view.bytes[at]))
            return true;
        if (lines->view.bytes[at] == '\n') {
            lines->used = at + 1;
            lines->count++;
        }
    }
    lines->used = lines->view.size;
    return lines->view.is_last;
}

struct quote quote_of(struct span text)
{
    char start[MAX_QUOTE + 1] = {0};
    const size_t size = min_u64(span_size(text), MAX_QUOTE);
    for (size_t i = 0; i < size; i++)
        start[i] = (char)(text.at[i] >= ' ' && text.at[i] <= '~' ? text.at[i] : '?');
    struct quote quote = {.hint = size && memchr(text.at, 0, size)
                                      ? "; it has zero bytes, as UTF-16 or a torn file does"
                                      : ""};
    snprintf(quote.text, sizeof quote.text, "\"%s%s\"", start, size < span_size(text) ? "..." : "");
    return quote;
}

bool has_line(struct view view, const char *word)
{
    struct lines lines = {.view = view};
    for (struct line line; next_line(&lines, &line);) {
        if (span_is(take_word(&line.text), word))
            return true;
    }
    return false;
}

enum probe_score probe_lines(const struct format *format, const struct probe_data *data,
                             enum line_match (*match_line)(struct span line))
{
    if (archive_kind_of(data->head, data->size) != NO_ARCHIVE)
        return PROBE_NONE;
    /* Any number of comments may come first. */
    struct lines lead = {.view = {data->head, data->size, true}};
    size_t start = 0;
    for (struct line line;
         next_line(&lead, &line) && is_comment(line.text) && match_line(line.text) == LINE_NEUTRAL;)
        start = lead.used;
    const size_t size = data->size - start;
    struct lines lines = {.view = {data->head + start, min_u64(size, CHECKED_BYTES), true}};
    const bool is_whole = data->is_whole && size <= CHECKED_BYTES;
    size_t counts[LINE_MATCHES] = {0};
    for (struct line line; next_line(&lines, &line);) {
        const enum line_match match = match_line(line.text);
        const bool may_be_cut = !is_whole && lines.used == lines.view.size;
        counts[match] += match != LINE_FOREIGN || !may_be_cut;
    }
    const size_t fitting =
        counts[LINE_DISTINCTIVE] ? counts[LINE_DISTINCTIVE] + counts[LINE_FITTING] : 0;
    const size_t foreign = counts[LINE_FOREIGN];
    if (fitting > foreign && (foreign == 1 || fitting >= FITTING_TO_FOREIGN * foreign))
        return PROBE_SURE;
    if (data->expects_data && fitting > 0 && fitting >= foreign)
        return PROBE_WEAK;
    return is_named_as(format, data->name) && !has_better_explanation(data->head, data->size)
               ? PROBE_WEAK
               : PROBE_NONE;
}
