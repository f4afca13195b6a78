/* YaneuraOu's plain text: a psv record as one line for each field, and then "e". */
#include "formats/common/entries.h"
#include "formats/common/file_names.h"
#include "formats/shogi/games/text.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"

#define POSITION_KEY "sfen"

static void read_position(struct game_table *table, struct game *game, struct line line)
{
    uint16_t unused;
    struct text_error error = take_sfen(&line.text, &game->start.shogi, &unused);
    if (!error.why && span_size(line.text))
        error = (struct text_error){span_trim(line.text), "follows the SFEN"};
    if (error.why)
        game_text_error(table, SHOGI_SYNTAX, SIZE_MAX, line.number, error.text, error.why);
    else
        game->faults |= shogi_check_parsed_position(&game->start.shogi);
}

static void read_move(struct game_table *table, struct line line, struct ply *ply)
{
    ply->offset = line.offset;
    ply->line = line.number;
    for (uint16_t move = 0; shogi_move_is_missing(move); move += 1 << 7 | 1) {
        if (span_is(line.text, shogi_move_word(move).text)) {
            ply->move = move;
            return;
        }
    }
    read_usi_move(table, line.text, 0, ply);
}

static struct entry_number read_number(struct game_table *table, const struct text_entry *record,
                                       enum entry_key key)
{
    const struct entry_number number = read_entry_number(record, key);
    if (number.error.why)
        game_text_error(table, number.is_bad_result ? SHOGI_RESULT_RANGE : SHOGI_SYNTAX, SIZE_MAX,
                        record->values[key].number, number.error.text, number.error.why);
    return number;
}

static void find_missing(struct game_table *table, const struct text_entry *record)
{
    table->seen_fields |= entry_has(record, KEY_PLY) ? SHOGI_FIELD_PLY : 0;
    const enum entry_key spared = table->seen_fields & SHOGI_FIELD_PLY ? KEY_UNKNOWN : KEY_PLY;
    for (unsigned left = entry_missing_keys(record) & ~(1U << spared); left; left &= left - 1) {
        const enum entry_key key = (enum entry_key)trailing_zeros(left);
        game_error(table, entry_key_is_required(key) ? SHOGI_SYNTAX : SHOGI_FIELD_MISSING, SIZE_MAX,
                   record->first_line, "the record has no \"%s\" line",
                   entry_key_name(key, POSITION_KEY));
    }
}

static size_t parse(struct game_table *table, struct view view)
{
    struct lines lines = {.view = view};
    struct line line;
    if (!next_uncommented_line(&lines, &line))
        return lines.used;
    struct text_entry record;
    const size_t size =
        end_after_last_comments(view, cut_entry(&lines, line, POSITION_KEY, &record));
    struct game *game = size ? game_add(table) : NULL;
    struct ply *ply = game ? game_add_plies(table, 1) : NULL;
    if (!ply)
        return 0;
    game->start_line = ply->line = record.first_line;
    find_missing(table, &record);
    if (entry_has(&record, KEY_POSITION))
        read_position(table, game, record.values[KEY_POSITION]);
    if (entry_has(&record, KEY_MOVE))
        read_move(table, record.values[KEY_MOVE], ply);
    const struct entry_number score = read_number(table, &record, KEY_SCORE);
    const struct entry_number number = read_number(table, &record, KEY_PLY);
    const struct entry_number result = read_number(table, &record, KEY_RESULT);
    ply->has_score = score.is_read && score.value != SHOGI_SCORE_NONE;
    ply->score = (int16_t)score.value;
    game->start_ply = (uint16_t)(number.is_read ? number.value : 1);
    if (result.is_read)
        game->winner = winner_of(result.value, game->start.shogi.turn);
    else if (game->faults & SHOGI_RESULT_RANGE)
        game->winner = WINNER_INVALID;
    return size;
}

static field_set find_fields(struct view head)
{
    return has_line(head, entry_key_name(KEY_PLY, POSITION_KEY)) ? SHOGI_FIELD_PLY : 0;
}

static void write_record(const struct game *game, const struct ply *ply, struct buffer *out)
{
    const size_t begun = begin_new_text(out);
    buffer_print(out, "sfen ");
    shogi_print_sfen(out, &game->start.shogi, game->start_ply);
    buffer_printf(out, "\nmove %s\nscore %d\nply %d\nresult %d\ne\n",
                  shogi_move_word(ply->move).text, ply->score, game->start_ply,
                  result_for(game->winner, game->start.shogi.turn));
    end_new_text(out, begun);
}

static enum line_match check_line(struct span line)
{
    return check_entry_line(line, POSITION_KEY);
}

/* Stockfish's chess text has the same extension and keys, except for "fen". */
static enum probe_score probe(const struct probe_data *data)
{
    const struct view head = {data->head, data->size, true};
    const enum probe_score score = probe_lines(&plain_format, data, check_line);
    if (score == PROBE_NONE || has_line(head, POSITION_KEY))
        return score;
    return is_named_as(&plain_format, data->name) && !has_line(head, "fen") ? PROBE_WEAK
                                                                            : PROBE_NONE;
}

static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_FIELD_MISSING, SEVERITY_ERROR});

const struct format plain_format = {
    .name = "plain",
    .summary = "YaneuraOu's positions as text",
    .extensions = (const char *const[]){".plain", NULL},
    .family = &shogi_family,
    .traits = {.is_text = true, .is_of_games = true},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write = &(const struct write_ops){.open_writer = open_text_writer,
                                       .unwritable = (SHOGI_UNENCODABLE & ~SHOGI_ONE_KING) |
                                                     SHOGI_FIELD_MISSING,
                                       .needed_fields = SHOGI_FIELD_TARGETS},
    .severities = severities,
    .priv = &(const struct game_format){.parse = parse,
                                        .write = write_record,
                                        .find_fields = find_fields,
                                        .holds_positions = true},
};
