/* Writes a game from another format as CSA. */
#include "formats/shogi/games/csa.h"
#include "kernels/shogi/replay.h"

static const char signs[] = "+-";

static void write_setup(const struct shogi_position *position, struct buffer *out)
{
    const bool is_standard = memcmp(position->board, standard_opening()->board, SHOGI_SQUARES) == 0;
    buffer_print(out, is_standard ? "PI\n" : "");
    for (int rank = 0; rank < 9 && !is_standard; rank++) {
        buffer_printf(out, "P%d", rank + 1);
        for (int file = 8; file >= 0; file--) {
            const int piece = position->board[9 * file + rank];
            buffer_append(out, piece ? &signs[shogi_side_of(piece)] : " ", 1);
            buffer_print(out, piece ? csa_piece_names[shogi_type_of(piece)] : "* ");
        }
        buffer_print(out, "\n");
    }
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        if (all_zero(position->hands[side], SHOGI_HAND_KINDS))
            continue;
        buffer_printf(out, "P%c", signs[side]);
        for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
            for (int i = 0; i < position->hands[side][index]; i++)
                buffer_printf(out, "00%s", csa_piece_names[shogi_hand_kind(index)]);
        }
        buffer_print(out, "\n");
    }
    buffer_printf(out, "%c\n", signs[position->turn]);
}

static int square_number(int square)
{
    return 10 * (square / 9 + 1) + square % 9 + 1;
}

static void write_move(struct shogi_position *position, const struct ply *ply, struct buffer *out)
{
    const int side = position->turn;
    const int to = shogi_move_to(ply->move);
    shogi_play(position, ply->move);
    buffer_printf(out, "%c%02d%d%s\n", signs[side],
                  shogi_move_is_drop(ply->move) ? 0 : square_number(shogi_move_from(ply->move)),
                  square_number(to), csa_piece_names[shogi_type_of(position->board[to])]);
    if (ply->has_score)
        buffer_printf(out, "'** %d\n", side == SHOGI_BLACK ? ply->score : -ply->score);
}

/* Most readers take the winner from the ending, so the ending always gives the right winner. If it
 * cannot also give the right reason, a summary follows that does. */
static void write_ending(const struct game *game, int turn, struct buffer *out)
{
    static const char *const outcomes[] = {[WINNER_NOBODY] = "Black draw:White draw",
                                           [WINNER_BLACK] = "Black win:White lose",
                                           [WINNER_WHITE] = "Black lose:White win"};
    if (game->winner > WINNER_WHITE)
        return;
    const struct csa_ending *best = best_csa_ending(csa_endings, game->winner, game->ending, turn);
    if (best)
        buffer_printf(out, "%s\n", best->name);
    if (best && best->ending == game->ending)
        return;
    const struct csa_ending *reason = csa_reasons;
    while (reason->ending != game->ending)
        reason++;
    buffer_printf(out, "'summary:%s:%s\n", reason->name, outcomes[game->winner]);
}

void write_csa_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const size_t begun = begin_new_text(out);
    struct shogi_position position = game->start.shogi;
    buffer_print(out, "V2.2\n");
    write_setup(&position, out);
    for (size_t i = 0; i < game->ply_count; i++)
        write_move(&position, &plies[i], out);
    write_ending(game, position.turn, out);
    end_new_text(out, begun);
}
