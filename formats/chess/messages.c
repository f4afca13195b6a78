/* Says in words why a chess position or a move is wrong. */

#include "formats/chess/notation.h"
#include "kernels/chess/legality.h"

static struct chess_word first_of(uint64_t squares)
{
    return chess_square_word(squares ? (unsigned)trailing_zeros(squares) : 0);
}

static int count_pieces(const struct chess_position *position, unsigned side, unsigned type)
{
    return count_bits(position->by_type[type] & position->by_side[side]);
}

static void describe_material(const struct chess_position *position, struct buffer *out)
{
    const unsigned side = chess_pawns_needed(position, CHESS_WHITE) > 8 ? CHESS_WHITE : CHESS_BLACK;
    const int pawns = count_pieces(position, side, CHESS_PAWN);
    buffer_printf(out,
                  "%s's pawns (%d) and pieces that only promotion can give (%d) are more than 8",
                  chess_side_name(side), pawns, chess_pawns_needed(position, side) - pawns);
}

static void describe_rights(const struct chess_position *position, struct buffer *out)
{
    const uint64_t impossible = chess_invalid_rights(position);
    const uint64_t rights = impossible ? impossible : chess_nonstandard_rights(position);
    const uint64_t right = rights & (0 - rights);
    const unsigned side = right & CHESS_RANK_8 ? CHESS_BLACK : CHESS_WHITE;
    const uint64_t home = position->by_side[side] & chess_back_rank(side);
    buffer_printf(
        out, "there is a right to castle with %s, but %s", first_of(right).text,
        !(right & CHESS_END_RANKS)                        ? "that is on no back rank"
        : !(position->by_type[CHESS_ROOK] & home & right) ? "no rook of that side stands there"
        : !(position->by_type[CHESS_KING] & home)         ? "the king has left its rank"
        : impossible ? "another rook has it on that side of the king"
                     : "this format can only express a king on e and a rook in the corner");
}

static void describe_check(const struct chess_position *position, struct buffer *out)
{
    const unsigned waiting = position->turn ^ 1U;
    const unsigned attacker = (unsigned)trailing_zeros(
        chess_king_attack_info(position, waiting).attackers | chess_bit(63));
    buffer_printf(
        out, "%s is to move, and its %s on %s can take the king on %s",
        chess_side_name(position->turn), chess_type_name(chess_type_on(position, attacker)),
        chess_square_word(attacker).text, chess_square_word(chess_king(position, waiting)).text);
}

void chess_describe_position(const struct chess_position *position, uint64_t fault,
                             struct buffer *out)
{
    const char *mover = chess_side_name(position->turn);
    if (fault == CHESS_KING_SQUARE)
        buffer_printf(out, "the board has %d White and %d Black kings",
                      count_pieces(position, CHESS_WHITE, CHESS_KING),
                      count_pieces(position, CHESS_BLACK, CHESS_KING));
    else if (fault == CHESS_OVERFULL)
        buffer_printf(out, "the board has %d pieces, and a set has 32",
                      count_bits(chess_occupied(position)));
    else if (fault == CHESS_MATERIAL)
        describe_material(position, out);
    else if (fault == CHESS_PAWN_RANK)
        buffer_printf(out, "a pawn stands on %s",
                      first_of(position->by_type[CHESS_PAWN] & CHESS_END_RANKS).text);
    else if (fault == CHESS_KING_CAPTURABLE)
        describe_check(position, out);
    else if (fault == CHESS_TOO_MANY_CHECKERS)
        buffer_printf(out, "%d pieces give check to %s",
                      count_bits(chess_king_attack_info(position, position->turn).attackers),
                      mover);
    else if (fault == CHESS_CASTLING_RIGHTS)
        describe_rights(position, out);
    else if (fault == CHESS_EN_PASSANT)
        buffer_printf(out, "%s is to move, and no %s pawn can just have passed over %s", mover,
                      chess_side_name(position->turn ^ 1U),
                      first_of(chess_en_passant_bit(position)).text);
    else if (fault == CHESS_CLOCK_RANGE)
        buffer_printf(out, "the halfmove clock is %u", position->clock);
    else if (fault == CHESS_BARE_KINGS)
        buffer_print(out, "only the kings are left");
    else if (fault == CHESS_NO_LEGAL_MOVE)
        buffer_printf(out, "%s is %s", mover,
                      chess_king_attack_info(position, position->turn).attackers ? "mated"
                                                                                 : "stalemated");
}

void chess_describe_move(const struct chess_position *position, unsigned move, struct buffer *out)
{
    static const char *const kinds[] = {"an ordinary move", "a promotion", "an en-passant capture",
                                        "castling"};
    const unsigned from = chess_move_from(move);
    const unsigned to = chess_move_to(move);
    const unsigned kind = chess_kind_between(position, from, to);
    buffer_printf(out, "%s ", chess_move_word(move).text);
    if (!(chess_occupied(position) >> from & 1))
        buffer_print(out, "moves from an empty square");
    else if (!(position->by_side[position->turn] >> from & 1))
        buffer_printf(out, "moves a %s piece, and %s is to move",
                      chess_side_name(position->turn ^ 1U), chess_side_name(position->turn));
    else if (kind != CHESS_CASTLING && chess_move_kind(move) != CHESS_CASTLING &&
             !(chess_reach(position, from) >> to & 1))
        buffer_printf(out, "is out of the %s's reach",
                      chess_type_name(chess_type_on(position, from)));
    else if (kind != CHESS_CASTLING && chess_move_kind(move) == CHESS_CASTLING &&
             chess_type_on(position, from) == CHESS_KING && CHESS_CORNERS >> to & 1)
        buffer_printf(out, "castles, and %s has no rook on %s", chess_side_name(position->turn),
                      chess_square_word(to).text);
    else if (kind != chess_move_kind(move))
        buffer_printf(out, "is stored as %s, and on this board it is %s",
                      kinds[chess_move_kind(move)], kinds[kind]);
    else if (kind != CHESS_PROMOTION && chess_move_promotion(move))
        buffer_print(out, "names a piece to promote to, and is no promotion");
    else if (kind == CHESS_CASTLING)
        buffer_print(out, position->castling >> to & 1 ? "castles through a piece or a check"
                                                       : "castles without the right");
    else
        buffer_print(out, "leaves the king in check");
}
