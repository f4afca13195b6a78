/* Stockfish's .plain: one line for each field, and then "e". */
#include <stdio.h>

#include "formats/chess/notation.h"
#include "formats/chess/text.h"
#include "formats/common/entries.h"

#define POSITION_KEY "fen"

static size_t cut(struct lines *lines, struct line first)
{
    struct text_entry entry;
    return cut_entry(lines, first, POSITION_KEY, &entry);
}

static bool ends_record(struct span line)
{
    return span_is(take_word(&line), entry_key_name(KEY_END, POSITION_KEY));
}

static int read_number(const struct text_entry *entry, enum entry_key key, struct parse *parse)
{
    const struct entry_number number = read_entry_number(entry, key);
    if (number.error.why)
        parse_add_fault(parse, number.is_bad_result ? CHESS_RESULT_RANGE : CHESS_SYNTAX,
                        entry->values[key].number, number.error);
    return number.value;
}

/* Stockfish's reader would give a missing field the value of the previous entry. */
static void find_missing(const struct text_entry *entry, struct parse *parse)
{
    const unsigned spared = (parse->fields & CHESS_FIELD_MOVE ? 0 : 1U << KEY_MOVE) |
                            (parse->fields & CHESS_FIELD_PLY ? 0 : 1U << KEY_PLY);
    for (unsigned left = entry_missing_keys(entry) & ~spared; left; left &= left - 1) {
        const enum entry_key key = (enum entry_key)trailing_zeros(left);
        char why[64];
        snprintf(why, sizeof why, "the record has no \"%s\" line",
                 entry_key_name(key, POSITION_KEY));
        parse_add_fault(parse, entry_key_is_required(key) ? CHESS_SYNTAX : CHESS_FIELD_MISSING,
                        entry->first_line, (struct text_error){.why = why});
    }
}

static void parse_entry(struct view record, struct parse *parse)
{
    struct lines lines = {.view = record};
    struct line first = {0};
    struct text_entry entry;
    struct chess_sample *sample = &parse->sample;
    next_uncommented_line(&lines, &first);
    cut_entry(&lines, first, POSITION_KEY, &entry);
    parse->position_line = entry.values[KEY_POSITION].number;
    parse->move_line = entry.values[KEY_MOVE].number;
    find_missing(&entry, parse);
    const struct text_error error = entry_has(&entry, KEY_POSITION)
                                        ? read_fen(entry.values[KEY_POSITION].text, sample)
                                        : (struct text_error){0};
    if (error.why)
        parse_add_fault(parse, CHESS_SYNTAX, parse->position_line, error);
    if (entry_has(&entry, KEY_MOVE) &&
        !read_uci(entry.values[KEY_MOVE].text, &sample->position, &sample->move))
        parse_add_fault(parse, CHESS_SYNTAX, parse->move_line,
                        (struct text_error){entry.values[KEY_MOVE].text, "is no move in UCI"});
    const int score = read_number(&entry, KEY_SCORE, parse);
    const int ply = read_number(&entry, KEY_PLY, parse);
    sample->targets =
        chess_stockfish_targets(score, (unsigned)ply, read_number(&entry, KEY_RESULT, parse));
}

/* A stored a1a1 of a special kind is illegal, and must not come to mean "no move". */
static struct chess_word spell_move(unsigned move)
{
    const bool looks_absent =
        move != CHESS_NO_MOVE && !chess_move_from(move) && !chess_move_to(move);
    return chess_move_word(looks_absent ? chess_move(0, 0, CHESS_PROMOTION, 0) : move);
}

static void encode(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out)
{
    (void)compute;
    for (const struct chess_sample *sample = samples; count > 0; count--, sample++) {
        buffer_print(out, POSITION_KEY " ");
        chess_print_fen(out, &sample->position);
        buffer_printf(out, " %u\nmove %s\nscore %d\nply %u\nresult %d\ne\n", sample->fullmove,
                      spell_move(sample->move).text, sample->targets.score, sample->targets.ply,
                      sample->targets.result);
    }
}

static enum line_match check_line(struct span line)
{
    return check_entry_line(line, POSITION_KEY);
}

/* Shogi's plain text has the same keys, except for "sfen". */
static enum probe_score probe(const struct probe_data *data)
{
    static const char as_utf16[] = UTF16LE_MARK "f\0e\0n\0 ";
    const struct view head = {data->head, data->size, true};
    if (head.size >= sizeof as_utf16 && memcmp(head.bytes, as_utf16, sizeof as_utf16) == 0)
        return PROBE_SURE;
    const enum probe_score score = probe_lines(&chess_plain_format, data, check_line);
    return score && has_line(head, POSITION_KEY) && !has_line(head, "sfen") ? score : PROBE_NONE;
}

const struct format chess_plain_format = {
    .name = "chess-plain",
    .summary = "Stockfish's entries as text",
    .extensions = (const char *const[]){".plain", NULL},
    .family = &chess_family,
    .traits = {.is_text = true},
    .fields = CHESS_STOCKFISH_FIELDS,
    .probe = probe,
    .open = chess_text_open,
    .records = &chess_text_record_ops,
    .write = &(const struct write_ops){.encode = encode,
                                       .unwritable = CHESS_UNENCODABLE,
                                       .uniform_fields = CHESS_FIELD_MOVE},
    .severities = stockfish_severities,
    .priv = &(const struct chess_text){cut, parse_entry, ends_record},
};
