/* Recognises and writes PGN. */
#include <pthread.h>

#include "formats/chess/fen.h"
#include "formats/chess/games/games.h"
#include "formats/chess/notation.h"
#include "formats/chess/san.h"
#include "formats/common/file_names.h"
#include "formats/io/unsupported_type.h"

enum {
    LINE_WIDTH = 79,
    PROVING_MOVES = 8, /* So many legal moves show that text without tags is PGN. */
};

static struct chess_sample opening;

static void set_up_opening(void)
{
    read_fen(span_of_text("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"), &opening);
}

const struct chess_sample *chess_opening(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_opening);
    return &opening;
}

const char *pgn_result_of(const struct game *game)
{
    return game->winner == WINNER_UNKNOWN ? "*"
                                          : game_result_word(result_for(game->winner, CHESS_WHITE));
}

static void write_tags(const struct game *game, const char *result, struct buffer *out)
{
    const struct chess_sample start = first_sample_of(game);
    buffer_printf(out,
                  "[Event \"?\"]\n[Site \"?\"]\n[Date \"????.??.??\"]\n[Round \"?\"]\n"
                  "[White \"?\"]\n[Black \"?\"]\n[Result \"%s\"]\n",
                  result);
    if (chess_nonstandard_rights(&start.position))
        buffer_print(out, "[Variant \"Chess960\"]\n");
    if (start.targets.ply || start.position.clock ||
        !chess_same_position(&start.position, &chess_opening()->position)) {
        buffer_print(out, "[SetUp \"1\"]\n[FEN \"");
        chess_print_fen(out, &start.position);
        buffer_printf(out, " %u\"]\n", start.fullmove);
    }
    buffer_print(out, "\n");
}

/* Ends the text from `start` on with a space, and moves it to a new line if it does not fit. */
static void end_token(struct buffer *out, size_t start, size_t *line_start)
{
    if (out->size - *line_start > LINE_WIDTH && start > *line_start && !out->failed) {
        out->data[start - 1] = '\n';
        *line_start = start;
    }
    buffer_print(out, " ");
}

/* A score is written as Lichess does, so it comes before the move of its position. */
static void write_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const char *result = pgn_result_of(game);
    struct chess_position position = game->start.chess;
    write_tags(game, result, out);
    size_t line_start = out->size;
    for (size_t i = 0; i < game->ply_count; i++) {
        const int score = chess_turn_score(plies[i].score, position.turn);
        size_t start = out->size;
        if (plies[i].has_score) {
            buffer_printf(out, "{[%%eval %s%d.%02d]}", score < 0 ? "-" : "", abs(score) / 100,
                          abs(score) % 100);
            end_token(out, start, &line_start);
            start = out->size;
        }
        if (position.turn == CHESS_WHITE || i == 0 || plies[i].has_score)
            buffer_printf(out, "%zu.%s ", (game->start_ply + i + 1) / 2, position.turn ? ".." : "");
        print_san(out, &position, plies[i].move);
        end_token(out, start, &line_start);
    }
    const size_t start = out->size;
    buffer_print(out, result);
    end_token(out, start, &line_start);
    out->size -= !out->failed;
    buffer_print(out, "\n\n");
}

static bool starts_with_moves(struct span line)
{
    struct chess_position position = chess_opening()->position;
    for (int moves = 0; moves < PROVING_MOVES; moves++) {
        struct span word;
        do {
            word = take_word(&line);
            const uint8_t *dot = memrchr(word.at, '.', span_size(word));
            word.at = dot ? dot + 1 : word.at;
        } while (span_size(word) == 0 && line.at < line.end);
        if (span_size(word) == 0 || play_word(chess_kernels(SIMD_PORTABLE), word, &position).fault)
            return false;
    }
    return true;
}

static enum probe_score probe(const struct probe_data *data)
{
    struct lines lines = {.view = {data->head, data->size, true}};
    struct line line;
    while (next_line(&lines, &line) && (*line.text.at == '%' || *line.text.at == ';'))
        continue;
    struct pgn_tags tags = {0};
    struct span text = lines.count ? line.text : span_of_text("");
    if (span_starts(text, "1.") && starts_with_moves(text))
        return PROBE_SURE;
    while (span_starts(text, "[") && take_pgn_tag(&text, &tags)) {
        if (tags.has_event || tags.fen.at || tags.result.at)
            return PROBE_SURE;
        text = next_line(&lines, &line) ? line.text : span_of_text("");
    }
    return is_named_as(&pgn_format, data->name) && !has_better_explanation(data->head, data->size)
               ? PROBE_WEAK
               : PROBE_NONE;
}

static struct writer *open_writer(struct sink *sink)
{
    return open_chess_game_writer(sink, &pgn_format);
}

/* People need not claim a draw, so a game may go on with any clock or material. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}, {RULE_SCORE_RANGE, SEVERITY_OFF},
                  {RULE_RESULT_FLAGS, SEVERITY_ERROR}, {RULE_CLOCK_RANGE, SEVERITY_OFF},
                  {RULE_BARE_KINGS, SEVERITY_OFF});

const struct format pgn_format = {
    .name = "pgn",
    .summary = "chess games as text, with the scores of match runners and Lichess",
    .extensions = (const char *const[]){".pgn", NULL},
    .family = &chess_family,
    .traits = {.is_text = true, CHESS_GAME_TRAITS},
    .fields = CHESS_GAME_FIELDS | CHESS_FIELD_SKIPS | CHESS_FIELD_GAPS | CHESS_FIELD_PLAYERS |
              CHESS_FIELD_REASON,
    .probe = probe,
    .open = open_games,
    .records = &chess_game_record_ops,
    .write = &(const struct write_ops){.open_writer = open_writer,
                                       .encode = pack_chess_positions,
                                       .unwritable = CHESS_UNPLAYABLE,
                                       .needed_fields = CHESS_FIELD_MOVE,
                                       .uniform_fields = CHESS_FIELD_MOVE},
    .severities = severities,
    .priv = &(const struct game_format){.parse = parse_pgn_game, .write = write_game},
};
