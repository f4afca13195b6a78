/* Decides who won a CSA game and why, from its ending and from floodgate's summary. */
#include "formats/shogi/games/csa.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"

enum {
    CAMP_RANKS = 3,
    DECLARING_PIECES = 10,
    DECLARING_POINTS = 28, /* Black needs this many points, and White one fewer. */
    MAJOR_POINTS = 5,
};

struct summary {
    struct span reason;
    const struct csa_ending *known_reason; /* Or NULL. */
    enum winner winner;
};

static bool contains(struct span text, const char *part)
{
    return memmem(text.at, span_size(text), part, strlen(part)) != NULL;
}

/* A summary has the form "REASON:BLACK win:WHITE lose". */
static struct summary read_summary(struct span text)
{
    static const char *const outcomes[][2] = {[WINNER_NOBODY] = {" draw:", " draw"},
                                              [WINNER_BLACK] = {" win:", " lose"},
                                              [WINNER_WHITE] = {" lose:", " win"}};
    struct summary summary = {.winner = WINNER_UNKNOWN};
    if (!text.at)
        return summary;
    summary.reason = take_until(&text, ':');
    const uint8_t *space = memrchr(text.at, ' ', span_size(text));
    for (enum winner winner = WINNER_NOBODY; space && winner <= WINNER_WHITE; winner++) {
        if (contains(text, outcomes[winner][SHOGI_BLACK]) &&
            span_is((struct span){space, text.end}, outcomes[winner][SHOGI_WHITE]))
            summary.winner = winner;
    }
    for (const struct csa_ending *reason = csa_reasons; reason->name; reason++) {
        if (summary.winner != WINNER_UNKNOWN && span_is(summary.reason, reason->name))
            summary.known_reason = reason;
    }
    return summary;
}

/* Plays the moves up to the first illegal one, and returns how many it played. */
static size_t play_legal_moves(const struct csa_game *csa, struct shogi_position *position)
{
    const struct ply *plies = plies_of(csa->table, csa->game);
    const size_t count = csa->why_wrong ? csa->wrong_ply : csa->game->ply_count;
    *position = csa->game->start.shogi;
    size_t played = 0;
    for (; played < count && !shogi_move_faults(position, plies[played].move); played++)
        shogi_play(position, plies[played].move);
    return played;
}

static int points_of(int kind)
{
    return kind == SHOGI_BISHOP || kind == SHOGI_ROOK ? MAJOR_POINTS : 1;
}

static void check_declaration(const struct csa_game *csa, const struct shogi_position *position)
{
    const int side = position->turn;
    int pieces = 0;
    int points = 0;
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        const int piece = position->board[square];
        if (shogi_kind_of(piece) && shogi_side_of(piece) == side &&
            shogi_ranks_ahead(side, square) < CAMP_RANKS) {
            pieces++;
            points += points_of(shogi_kind_of(piece));
        }
    }
    for (int index = 0; index < SHOGI_HAND_KINDS; index++)
        points += position->hands[side][index] * points_of(shogi_hand_kind(index));
    const int king = position->king[side];
    const char *why = NULL;
    if (king >= SHOGI_SQUARES || shogi_ranks_ahead(side, king) >= CAMP_RANKS)
        why = "with its king outside the enemy's camp";
    else if (shogi_checkers(position, side) > 0)
        why = "while in check";
    else if (pieces < DECLARING_PIECES)
        why = "with fewer than 10 pieces beside its king in the enemy's camp";
    else if (points < DECLARING_POINTS - side)
        why = side == SHOGI_BLACK ? "with fewer than 28 points" : "with fewer than 27 points";
    if (why)
        game_error(csa->table, SHOGI_DECLARATION, SIZE_MAX, csa->ending_line,
                   "%s declares a win %s", shogi_side_name(side), why);
}

/* Checks a last foul or a declaration. Returns the side that the ending takes to be on move. */
static int check_last_moves(struct csa_game *csa, bool ends_by_foul, bool ends_by_declaration)
{
    struct game *game = csa->game;
    const int turn = (int)((game->start.shogi.turn ^ game->ply_count) & 1);
    if (!csa->why_wrong && !ends_by_foul && !ends_by_declaration)
        return turn;
    struct shogi_position position;
    const size_t legal = play_legal_moves(csa, &position);
    if (ends_by_foul && legal + 1 == game->ply_count) {
        game_retract_ply(csa->table);
        return csa->last_side;
    }
    /* After an earlier illegal move the board was wrong, and the check reports that move. */
    if (csa->why_wrong && legal == csa->wrong_ply && !csa->wrong_move.text.at)
        game_error(csa->table, SHOGI_MOVE_ILLEGAL, legal, csa->wrong_move.number, "the move %s",
                   csa->why_wrong);
    else if (csa->why_wrong && legal == csa->wrong_ply)
        game_text_error(csa->table, SHOGI_MOVE_ILLEGAL, legal, csa->wrong_move.number,
                        csa->wrong_move.text, csa->why_wrong);
    if (ends_by_declaration && legal == game->ply_count)
        check_declaration(csa, &position);
    return turn;
}

static void apply_summary(const struct csa_game *csa, const struct summary *summary)
{
    static const char *const results[] = {"a draw", "a win for Black", "a win for White"};
    struct game *game = csa->game;
    const bool differs =
        csa->ending && game->winner != WINNER_UNKNOWN && game->winner != summary->winner;
    const bool is_usual =
        (span_is(summary->reason, "abnormal") && game->ending == ENDING_RESIGNATION) ||
        (span_is(summary->reason, "illegal kachi") && game->ending == ENDING_DECLARATION);
    if (differs && !is_usual)
        game_error(csa->table, SHOGI_RESULT_FLAGS, SIZE_MAX, csa->summary.number,
                   "%s means %s, but the summary gives %s, which is used", csa->ending->name,
                   results[game->winner], results[summary->winner]);
    if (summary->known_reason || differs)
        game->ending = summary->known_reason ? summary->known_reason->ending : ENDING_UNKNOWN;
    game->winner = summary->winner;
}

void conclude_csa_game(struct csa_game *csa)
{
    struct game *game = csa->game;
    const struct summary summary = read_summary(csa->summary.text);
    game->ending = csa->ending ? csa->ending->ending : ENDING_UNKNOWN;
    const enum ending reason = summary.known_reason ? summary.known_reason->ending : game->ending;
    const int turn =
        check_last_moves(csa, reason == ENDING_ILLEGAL_MOVE || game->ending == ENDING_ILLEGAL_MOVE,
                         reason == ENDING_DECLARATION && game->ending == ENDING_DECLARATION);
    game->winner = csa_winner(csa->ending ? csa->ending->loser : LOSER_UNKNOWN, turn);
    if (summary.winner != WINNER_UNKNOWN) {
        apply_summary(csa, &summary);
    } else if (csa->has_searches && csa->ending && strcmp(csa->ending->name, "%CHUDAN") == 0) {
        game->winner = WINNER_NOBODY;
        game->ending = ENDING_MOVE_LIMIT;
    } else if (csa->ending && game->winner == WINNER_UNKNOWN) {
        game_error(csa->table, SHOGI_NO_RESULT, SIZE_MAX, csa->ending_line,
                   "the game ends with %s, which gives no result", csa->ending->name);
    } else if (!csa->ending) {
        game_error(csa->table, SHOGI_NO_RESULT, SIZE_MAX, csa->line.number,
                   "the game has no ending, and so no result");
    }
}
