#include "kernels/lc0/history.h"

#include "kernels/chess/legality.h"

static bool leads_to(const struct chess_position *before, unsigned move,
                     const struct chess_position *after)
{
    if (!chess_is_legal(before, chess_king_attack_info(before, before->turn), move) ||
        before->by_type[CHESS_KING] >> chess_move_to(move) & 1)
        return false;
    struct chess_position played = *before;
    chess_play(&played, move);
    uint64_t differences = played.by_side[CHESS_WHITE] ^ after->by_side[CHESS_WHITE];
    for (int type = 0; type < CHESS_TYPES; type++)
        differences |= played.by_type[type] ^ after->by_type[type];
    return !differences;
}

unsigned lc0_find_move(const struct chess_position *before, const struct chess_position *after)
{
    const unsigned side = before->turn;
    const uint64_t left = before->by_side[side] & ~after->by_side[side];
    const uint64_t reached = after->by_side[side] & ~before->by_side[side];
    struct chess_position open = *before;
    if (left && reached) {
        const unsigned from = (unsigned)trailing_zeros(left);
        const unsigned to = (unsigned)trailing_zeros(reached);
        open.en_passant = (uint8_t)to;
        if (!(left & open.by_type[CHESS_PAWN]) || !chess_en_passant_is_sound(&open))
            open.en_passant = CHESS_NO_SQUARE;
        const unsigned kind = chess_kind_between(&open, from, to);
        const unsigned move =
            chess_move(from, to, kind,
                       kind == CHESS_PROMOTION ? (chess_type_on(after, to) - CHESS_KNIGHT) & 3 : 0);
        if (leads_to(&open, move, after))
            return move;
    }
    open.castling = open.by_type[CHESS_ROOK] & open.by_side[side] & chess_back_rank(side);
    for (uint64_t rooks = open.castling; rooks; rooks &= rooks - 1) {
        const unsigned move =
            chess_move(chess_king(&open, side), (unsigned)trailing_zeros(rooks), CHESS_CASTLING, 0);
        if (leads_to(&open, move, after))
            return move;
    }
    return CHESS_NO_MOVE;
}

static bool has_one_king_each(const struct chess_position *position)
{
    const uint64_t white = position->by_type[CHESS_KING] & position->by_side[CHESS_WHITE];
    const uint64_t black = position->by_type[CHESS_KING] ^ white;
    return white && black && !(white & (white - 1)) && !(black & (black - 1));
}

unsigned lc0_find_bad_slot(const struct lc0_sample *sample, const struct chess_position *now,
                           const struct lc0_sample *known_good)
{
    const bool is_known = known_good && !lc0_is_canonical(known_good) &&
                          !lc0_is_canonical(sample) &&
                          lc0_compare_histories(known_good, sample, 1) == LC0_HISTORIES_MATCH;
    struct chess_position after = *now;
    bool has_ended = false; /* If so, only empty slots and copies of the oldest may follow. */
    for (unsigned slot = 1; slot < LC0_SLOTS; slot++) {
        struct chess_position before;
        if (lc0_read_slot(sample, slot, &before))
            return slot;
        if (!chess_occupied(&before) || lc0_slots_are_alike(sample, slot - 1, slot)) {
            has_ended = true;
            continue;
        }
        before.turn = slot % 2;
        if (!has_one_king_each(&before) ||
            (!lc0_is_canonical(sample) &&
             (has_ended || lc0_find_move(&before, &after) == CHESS_NO_MOVE)))
            return slot;
        if (is_known)
            break;
        after = before;
    }
    return 0;
}

unsigned lc0_find_partial_repetition(const struct lc0_sample *sample)
{
    unsigned slot = 0;
    while (slot < LC0_SLOTS && load_le64(sample->planes[slot][LC0_PIECE_PLANES]) + 1 <= 1)
        slot++;
    return slot;
}

enum lc0_overlap lc0_compare_histories(const struct lc0_sample *earlier,
                                       const struct lc0_sample *later, unsigned plies)
{
    enum lc0_overlap overlap = LC0_HISTORIES_MATCH;
    for (unsigned slot = 0; slot + plies < LC0_SLOTS; slot++) {
        uint64_t differences = 0;
        for (unsigned plane = 0; plane < LC0_PIECE_PLANES; plane++) {
            const uint64_t then = load_le64(earlier->planes[slot][plane]);
            const unsigned same = (plane + plies % 2 * CHESS_TYPES) % LC0_PIECE_PLANES;
            differences |= (plies % 2 ? reverse_bytes(then) : then) ^
                           load_le64(later->planes[slot + plies][same]);
        }
        if (!differences)
            continue;
        if (!lc0_slot_is_empty(earlier, slot) && !lc0_slot_is_empty(later, slot + plies))
            return LC0_HISTORIES_DIFFER;
        overlap = LC0_HISTORIES_FIT;
    }
    return overlap;
}
