/* Reads one CSA game's statements. Moves are played unchecked, because only the board tells which
 * of them promote. check.c replays them by the rules later. */
#include "formats/shogi/games/csa.h"
#include "kernels/shogi/replay.h"

const char *end_csa_setup(struct csa_game *csa, int turn)
{
    struct game *game = csa->game;
    if (csa->is_set_up)
        return "gives the side to move for the second time";
    csa->is_set_up = true;
    if (!csa->has_pieces)
        return "gives the side to move before any pieces";
    if (csa->ranks_given && csa->ranks_given != CSA_ALL_RANKS)
        return "ends a setup that lacks some of the ranks P1 to P9";
    game->start.shogi.turn = (uint8_t)turn;
    if (!(game->faults & SHOGI_SYNTAX))
        game->faults |= shogi_check_parsed_position(&game->start.shogi);
    csa->position = game->start.shogi;
    return NULL;
}

void note_wrong_csa_move(struct csa_game *csa, const char *why)
{
    csa->wrong_move = csa->line;
    csa->wrong_ply = csa->game->ply_count - 1;
    csa->why_wrong = why;
}

const char *add_csa_move(struct csa_game *csa, int side, const struct csa_move *move)
{
    const bool is_followed = !csa->why_wrong && !(csa->game->faults & SHOGI_UNREPLAYABLE);
    if (csa->last_ply && is_followed)
        shogi_play(&csa->position, csa->last_ply->move);
    struct ply *ply = csa->last_ply = game_add_plies(csa->table, 1);
    if (!ply)
        return NULL;
    ply->offset = csa->line.offset;
    ply->line = csa->line.number;
    csa->last_side = side;
    if (!move)
        return "is no move like +7776FU";
    if (!csa->is_set_up)
        return "comes before the line, + or -, that gives the side to move";
    if (csa->ending)
        return "follows the game's ending";
    if (!is_followed)
        return NULL;
    ply->move = encode_csa_move(&csa->position, *move);
    if (side != csa->position.turn)
        note_wrong_csa_move(csa, side == SHOGI_BLACK ? "is Black's move, but White is to move"
                                                     : "is White's move, but Black is to move");
    else if (move->from == move->to)
        note_wrong_csa_move(csa, "goes nowhere");
    else if (!ply->move)
        note_wrong_csa_move(csa, move->from == SHOGI_NO_SQUARE
                                     ? "drops a king or a promoted piece"
                                     : "names another piece than stands on its origin");
    return NULL;
}

static const char *read_move(struct csa_game *csa, int side, struct span text)
{
    struct csa_move move;
    return add_csa_move(csa, side, read_csa_move(text, &move) ? &move : NULL);
}

static const char *read_ending(struct csa_game *csa, struct span text)
{
    const struct csa_ending *ending = csa_endings;
    while (ending->name && !span_is(text, ending->name))
        ending++;
    if (!ending->name)
        return "is no CSA ending";
    if (!csa->ending) {
        csa->ending = ending;
        csa->ending_line = csa->line.number;
    } else if (ending != csa->ending) {
        game_error(csa->table, SHOGI_RESULT_FLAGS, SIZE_MAX, csa->line.number,
                   "the game ends with %s and then with %s; the first is used", csa->ending->name,
                   ending->name);
    }
    return NULL;
}

/* Accepts a number such as that in T1.234 or V2.2. */
static bool is_decimal(struct span text)
{
    int64_t whole;
    if (!take_integer(&text, &whole))
        return false;
    for (span_take(&text, "."); is_digit(span_byte(text, 0));)
        text.at++;
    return text.at == text.end;
}

/* Returns NULL, or what is wrong with the statement. */
static const char *read_statement(struct csa_game *csa, struct span text)
{
    const char *unknown = "is no CSA statement";
    const struct span rest = {text.at + 1, text.end};
    switch (*text.at) {
    case '+':
    case '-':
        return span_size(rest) ? read_move(csa, *text.at == '-', rest)
                               : end_csa_setup(csa, *text.at == '-');
    case '\'':
        read_csa_comment(csa, rest);
        return NULL;
    case 'T':
    case 'V':
        return is_decimal(rest) ? NULL : unknown;
    case 'N':
        return span_starts(rest, "+") || span_starts(rest, "-") ? NULL : unknown;
    case '$':
        return NULL;
    case 'P':
        if (!csa->has_pieces)
            csa->game->start_line = csa->line.number;
        return csa->is_set_up ? "follows the end of the setup" : read_csa_pieces(csa, text);
    case '%':
        return read_ending(csa, text);
    default:
        return span_is(text, "/") ? NULL : unknown;
    }
}

static void read_line(struct csa_game *csa)
{
    for (struct span rest = csa->line.text; rest.at < rest.end; rest = span_trim(rest)) {
        struct span text = rest;
        if (*rest.at == '\'' || *rest.at == 'N' || *rest.at == '$')
            rest.at = rest.end;
        else
            text = span_trim(take_until(&rest, ','));
        csa->line.text = text;
        const size_t ply = csa->game->ply_count;
        const char *why = span_size(text) ? read_statement(csa, text) : NULL;
        if (why)
            game_text_error(csa->table, SHOGI_SYNTAX, csa->game->ply_count > ply ? ply : SIZE_MAX,
                            csa->line.number, text, why);
    }
}

void read_csa_game(struct game_table *table, struct view view)
{
    struct csa_game csa = {.table = table, .game = game_add(table)};
    if (!csa.game)
        return;
    csa.game->start_ply = 1;
    for (struct lines lines = {.view = view}; next_line(&lines, &csa.line);)
        read_line(&csa);
    if (!csa.is_set_up)
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, csa.line.number,
                   memchr(view.bytes, '\r', view.size) && !memchr(view.bytes, '\n', view.size)
                       ? "its lines end in CR alone, but must end in LF or CRLF"
                       : "the game ends before the line, + or -, that gives the side to move");
    if (!(csa.game->faults & SHOGI_UNREPLAYABLE))
        conclude_csa_game(&csa);
}
