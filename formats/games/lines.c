#include "formats/games/lines.h"

#include "formats/archives/archive.h"
#include "formats/lookalike.h"
#include "formats/registry.h"

#define JUDGED_BYTES (64 * KIB)

enum {
    LONGEST_QUOTE = 40,
    /* With fewer fitting lines to each foreign one, it may be a log or a manual. */
    FITTING_TO_FOREIGN = 4,
};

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

void complain_of_text(struct game_table *table, fault_set fault, size_t ply, uint32_t line,
                      struct span text, const char *why)
{
    char quote[LONGEST_QUOTE + 1] = {0};
    const size_t size = min_u64(span_size(text), LONGEST_QUOTE);
    for (size_t i = 0; i < size; i++)
        quote[i] = (char)(text.at[i] >= ' ' && text.at[i] <= '~' ? text.at[i] : '?');
    game_complain(
        table, fault, ply, line, "\"%s%s\" %s%s", quote, size < span_size(text) ? "..." : "", why,
        memchr(text.at, 0, size) ? "; it has zero bytes, as UTF-16 or a torn file does" : "");
}

enum match recognise_lines(const struct format *format, const struct glimpse *glimpse,
                           enum likeness (*judge)(struct span line))
{
    if (archive_kind_of(glimpse->head, glimpse->size) != NO_ARCHIVE)
        return MATCH_NONE;
    struct lines lines = {.view = {glimpse->head, min_u64(glimpse->size, JUDGED_BYTES), true}};
    const bool is_whole = glimpse->is_whole && glimpse->size <= JUDGED_BYTES;
    size_t counts[LIKENESSES] = {0};
    for (struct line line; next_line(&lines, &line);) {
        const enum likeness likeness = judge(line.text);
        const bool may_be_cut = !is_whole && lines.used == lines.view.size;
        counts[likeness] += likeness != LINE_FOREIGN || !may_be_cut;
    }
    const size_t fitting = counts[LINE_TELLING] ? counts[LINE_TELLING] + counts[LINE_FITTING] : 0;
    const size_t foreign = counts[LINE_FOREIGN];
    if (fitting > foreign && (foreign == 1 || fitting >= FITTING_TO_FOREIGN * foreign))
        return MATCH_SURE;
    if (glimpse->expects_data && fitting > 0 && fitting >= foreign)
        return MATCH_WEAK;
    return format_of_file_name(glimpse->name) == format &&
                   !has_better_explanation(glimpse->head, glimpse->size)
               ? MATCH_WEAK
               : MATCH_NONE;
}
