/* YaneuraOu's plain text: a psv record as one line for each field, and then "e". */
#include "formats/games/joining.h"
#include "formats/games/sfen.h"
#include "formats/registry.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"

enum key {
    KEY_SFEN,
    KEY_MOVE,
    KEY_SCORE,
    KEY_PLY,
    KEY_RESULT,
    KEY_END,
    KEY_UNKNOWN,
};

static const char *const key_names[KEY_UNKNOWN] = {"sfen", "move", "score", "ply", "result", "e"};

struct record {
    struct line values[KEY_UNKNOWN]; /* Their text is NULL where there is no such line. */
    uint32_t first_line;
};

static enum key take_key(struct span *rest)
{
    const struct span word = take_word(rest);
    *rest = span_trim(*rest);
    enum key key = KEY_SFEN;
    while (key < KEY_UNKNOWN && !span_is(word, key_names[key]))
        key++;
    return key;
}

static bool has(const struct record *record, enum key key)
{
    return record->values[key].text.at != NULL;
}

/* Returns the record's size, or 0 if the view ends too soon. A key that comes again starts the
 * next record, so that a lost "e" costs one. */
static size_t cut_record(struct lines *lines, struct line line, struct record *record)
{
    *record = (struct record){.first_line = line.number};
    do {
        const enum key key = take_key(&line.text);
        if (key == KEY_UNKNOWN)
            continue;
        if (has(record, key))
            return line.offset;
        record->values[key] = line;
        if (key == KEY_END)
            return pass_blank_lines(lines) ? lines->used : 0;
    } while (next_line(lines, &line));
    return lines->view.is_last ? lines->used : 0;
}

static void read_position(struct game_table *table, struct game *game, struct line line)
{
    uint16_t unused;
    struct misreading misreading = take_sfen(&line.text, &game->start, &unused);
    if (!misreading.why && span_size(line.text))
        misreading = (struct misreading){span_trim(line.text), "follows the SFEN"};
    if (misreading.why)
        complain_of_text(table, SHOGI_SYNTAX, SIZE_MAX, line.number, misreading.text,
                         misreading.why);
    else
        game->faults |= shogi_settle_position(&game->start);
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

/* Returns whether the record has that number, and it is in range. */
static bool read_number(struct game_table *table, const struct record *record, enum key key,
                        int64_t *value)
{
    static const struct {
        int least, most;
        fault_set fault;
        const char *why;
    } ranges[KEY_UNKNOWN] = {
        [KEY_SCORE] = {INT16_MIN, INT16_MAX, SHOGI_SYNTAX, "is no score from -32,768 to 32,767"},
        [KEY_PLY] = {0, UINT16_MAX, SHOGI_SYNTAX, "is no ply from 0 to 65,535"},
        [KEY_RESULT] = {-1, 1, SHOGI_RESULT_RANGE,
                        "is no result, which is 1 (won), 0 (draw) or -1 (lost)"},
    };
    if (!has(record, key))
        return false;
    const struct line *line = &record->values[key];
    const bool is_number = read_integer(line->text, value);
    if (is_number && *value >= ranges[key].least && *value <= ranges[key].most)
        return true;
    complain_of_text(table, is_number ? ranges[key].fault : SHOGI_SYNTAX, SIZE_MAX, line->number,
                     line->text, ranges[key].why);
    return false;
}

static void find_missing(struct game_table *table, const struct record *record)
{
    table->seen_fields |= has(record, KEY_PLY) ? SHOGI_FIELD_PLY : 0;
    const bool is_whole = has(record, KEY_SFEN) && has(record, KEY_END);
    for (enum key key = KEY_SFEN; key < KEY_UNKNOWN; key++) {
        const bool is_needed = key == KEY_SFEN || key == KEY_END;
        const bool is_expected = key != KEY_PLY || table->seen_fields & SHOGI_FIELD_PLY;
        if (!has(record, key) && (is_needed || (is_whole && is_expected)))
            game_complain(table, is_needed ? SHOGI_SYNTAX : SHOGI_FIELD_MISSING, SIZE_MAX,
                          record->first_line, "the record has no \"%s\" line", key_names[key]);
    }
}

static size_t parse(struct game_table *table, struct view view)
{
    struct lines lines = {.view = view};
    struct line line;
    if (!next_line(&lines, &line))
        return lines.used;
    struct record record;
    const size_t size = cut_record(&lines, line, &record);
    struct game *game = size ? game_add(table) : NULL;
    struct ply *ply = game ? game_add_plies(table, 1) : NULL;
    if (!ply)
        return 0;
    game->start_line = ply->line = record.first_line;
    find_missing(table, &record);
    if (has(&record, KEY_SFEN))
        read_position(table, game, record.values[KEY_SFEN]);
    if (has(&record, KEY_MOVE))
        read_move(table, record.values[KEY_MOVE], ply);
    int64_t value = 0;
    ply->has_score = read_number(table, &record, KEY_SCORE, &value);
    ply->score = (int16_t)(ply->has_score ? value : 0);
    game->start_ply = (uint16_t)(read_number(table, &record, KEY_PLY, &value) ? value : 1);
    if (read_number(table, &record, KEY_RESULT, &value))
        game->winner = winner_of((int)value, game->start.turn);
    else if (game->faults & SHOGI_RESULT_RANGE)
        game->winner = WINNER_INVALID;
    return size;
}

static field_set find_fields(struct view head)
{
    return has_line(head, key_names[KEY_PLY]) ? SHOGI_FIELD_PLY : 0;
}

static void write_record(const struct game *game, const struct ply *ply, struct buffer *out)
{
    const size_t begun = begin_new_text(out);
    buffer_print(out, "sfen ");
    shogi_print_sfen(out, &game->start, game->start_ply);
    buffer_printf(out, "\nmove %s\nscore %d\nply %d\nresult %d\ne\n",
                  shogi_move_word(ply->move).text, ply->score, game->start_ply,
                  result_for(game->winner, game->start.turn));
    end_new_text(out, begun);
}

/* Lines of SFEN alone are another format. */
static enum likeness judge_line(struct span line)
{
    const enum key key = take_key(&line);
    return key == KEY_UNKNOWN ? LINE_FOREIGN : key == KEY_SFEN ? LINE_FITTING : LINE_TELLING;
}

/* Stockfish's chess has the same extension and keys, but for "fen". */
static bool is_chess(const struct glimpse *glimpse)
{
    const struct view head = {glimpse->head, glimpse->size, true};
    return has_line(head, "fen") && !has_line(head, key_names[KEY_SFEN]);
}

static enum match recognise(const struct glimpse *glimpse)
{
    const struct view head = {glimpse->head, glimpse->size, true};
    const enum match match = recognise_lines(&plain_format, glimpse, judge_line);
    if (match == MATCH_NONE || has_line(head, key_names[KEY_SFEN]))
        return match;
    return format_of_file_name(glimpse->name) == &plain_format && !is_chess(glimpse) ? MATCH_WEAK
                                                                                     : MATCH_NONE;
}

static const struct severity_override severities[] = {{RULE_FIELD_MISSING, SEVERITY_ERROR}};

const struct format plain_format = {
    .name = "plain",
    .summary = "YaneuraOu's positions as text",
    .extensions = (const char *const[]){".plain", NULL},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY,
    .needed_fields = SHOGI_FIELD_TARGETS,
    .unwritable = (SHOGI_UNENCODABLE & ~SHOGI_ONE_KING) | SHOGI_FIELD_MISSING,
    .severities = severities,
    .severity_count = COUNT_OF(severities),
    .detail = &(const struct game_format){parse, write_record, copy_text,
                                          .find_fields = find_fields, .holds_positions = true},
    .recognise = recognise,
    .is_namesake = is_chess,
    .open_writer = open_text_writer,
    GAME_METHODS,
};
