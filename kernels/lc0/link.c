#include "kernels/lc0/link.h"

#include <math.h>

#include "kernels/chess/moves.h"
#include "kernels/lc0/history.h"
#include "kernels/lc0/policy.h"

#define COUNTDOWN_TOLERANCE 1e-3

enum {
    MAX_SQUARES_OF_A_MOVE = 4,
};

unsigned lc0_countdown(const struct lc0_sample *earlier, const struct lc0_sample *later)
{
    const double fall = (double)earlier->plies_left - later->plies_left;
    const unsigned plies = fall > 0 && fall < UINT16_MAX ? (unsigned)(fall + 0.5) : 0;
    return fabs(fall - plies) < COUNTDOWN_TOLERANCE ? plies : 0;
}

/* Returns the later position in the frame of the side that was to move `plies` earlier. */
static struct chess_position seen_from(const struct lc0_ply *later, unsigned plies)
{
    struct chess_position position = later->position;
    if (plies % 2)
        chess_exchange_colours(&position);
    return position;
}

bool lc0_boards_are_near(const struct lc0_ply *earlier, const struct lc0_ply *later, unsigned plies)
{
    const struct chess_position after = seen_from(later, plies);
    uint64_t changed = earlier->position.by_side[CHESS_WHITE] ^ after.by_side[CHESS_WHITE];
    for (int type = 0; type < CHESS_TYPES; type++)
        changed |= earlier->position.by_type[type] ^ after.by_type[type];
    return (unsigned)count_bits(changed) <= MAX_SQUARES_OF_A_MOVE * plies;
}

static bool have_histories(const struct lc0_ply *earlier, const struct lc0_ply *later)
{
    return !lc0_is_canonical(&earlier->sample) && !lc0_is_canonical(&later->sample);
}

/* Counts the pieces, plus the steps that the pawns have left. No move can increase this number. */
static int remaining_progress(const struct chess_position *position)
{
    int sum = count_bits(chess_occupied(position));
    for (uint64_t left = position->by_type[CHESS_PAWN]; left; left &= left - 1) {
        const int square = trailing_zeros(left);
        sum += position->by_side[CHESS_WHITE] >> square & 1 ? 7 - square / 8 : square / 8;
    }
    return sum;
}

unsigned lc0_plies_between(const struct lc0_ply *earlier, const struct lc0_ply *later)
{
    const unsigned turns = lc0_black_moves(&earlier->sample) != lc0_black_moves(&later->sample);
    const unsigned fall = lc0_countdown(&earlier->sample, &later->sample);
    if (fall && fall % 2 == turns &&
        remaining_progress(&later->position) <= remaining_progress(&earlier->position))
        return fall;
    for (unsigned plies = 2 - turns; have_histories(earlier, later) && plies < LC0_SLOTS;
         plies += 2) {
        if (lc0_compare_histories(&earlier->sample, &later->sample, plies) == LC0_HISTORIES_MATCH)
            return plies;
    }
    return 0;
}

/* Tells whether the later record's castling rights follow from the move. `rooks` holds the rooks
 * that each earlier right may have belonged to. `played` is the position after the move, played as
 * if all those rooks could castle. */
static bool rights_follow(const struct lc0_ply *later, const uint64_t rooks[LC0_RIGHTS],
                          const struct chess_position *played)
{
    for (unsigned right = 0; right < LC0_RIGHTS; right++) {
        const uint64_t kept = rooks[right] & played->castling;
        const uint64_t now =
            reverse_bytes(lc0_rooks_of_right(&later->sample, &later->position, right ^ 2));
        if (now ? !(now & kept) : kept && kept == rooks[right])
            return false;
    }
    return true;
}

/* Lc0 0.32 rotates the moves of a transposed board by 180 degrees instead of transposing them. */
static bool is_turned_wrongly(const struct lc0_ply *ply, unsigned move)
{
    const struct lc0_sample *sample = &ply->sample;
    return lc0_transform(sample) & LC0_TRANSPOSE && lc0_has_moves(sample) &&
           sample->played_idx < LC0_MOVES &&
           lc0_move_of_index(&ply->position, lc0_transform(sample), sample->played_idx) != move &&
           lc0_move_of_index(&ply->position, LC0_FLIP | LC0_MIRROR, sample->played_idx) == move;
}

bool lc0_move_is_untransposed(const struct lc0_ply *earlier, const struct lc0_ply *later)
{
    if (!(lc0_transform(&earlier->sample) & LC0_TRANSPOSE))
        return false;
    const struct chess_position after = seen_from(later, 1);
    return is_turned_wrongly(earlier, lc0_find_move(&earlier->position, &after));
}

static enum lc0_link compare(const struct lc0_ply *earlier, const struct lc0_ply *later,
                             enum lc0_overlap overlap)
{
    const struct lc0_sample *sample = &earlier->sample;
    const struct chess_position after = seen_from(later, 1);
    const unsigned move = lc0_find_move(&earlier->position, &after);
    if (move == CHESS_NO_MOVE)
        return LC0_OTHER_BOARD;
    if (overlap == LC0_HISTORIES_DIFFER)
        return LC0_OTHER_HISTORY;

    struct chess_position played = earlier->position;
    played.en_passant = chess_move_kind(move) == CHESS_EN_PASSANT_CAPTURE
                            ? (uint8_t)chess_move_to(move)
                            : CHESS_NO_SQUARE;
    if (lc0_has_moves(sample) && sample->played_idx < LC0_MOVES &&
        lc0_move_of_index(&played, lc0_transform(sample), sample->played_idx) != move &&
        !is_turned_wrongly(earlier, move))
        return LC0_OTHER_MOVE;
    if (lc0_black_moves(sample) == lc0_black_moves(&later->sample))
        return LC0_OTHER_COLOUR;

    uint64_t rooks[LC0_RIGHTS];
    for (unsigned right = 0; right < LC0_RIGHTS; right++)
        played.castling |= rooks[right] = lc0_rooks_of_right(sample, &earlier->position, right);
    chess_play(&played, move);
    if (!rights_follow(later, rooks, &played))
        return LC0_OTHER_RIGHTS;
    if (after.en_passant != CHESS_NO_SQUARE &&
        move != chess_move(after.en_passant - 8U, after.en_passant + 8U, CHESS_NORMAL, 0))
        return LC0_OTHER_EN_PASSANT;
    return min_u64(played.clock, UINT8_MAX) == after.clock ? LC0_SOUND_LINK : LC0_OTHER_CLOCK;
}

enum lc0_link lc0_link_between(const struct lc0_ply *earlier, const struct lc0_ply *later)
{
    if (!lc0_boards_are_near(earlier, later, 1))
        return LC0_UNLINKED;
    const enum lc0_overlap overlap =
        have_histories(earlier, later) ? lc0_compare_histories(&earlier->sample, &later->sample, 1)
                                       : LC0_HISTORIES_FIT;
    const enum lc0_link link = compare(earlier, later, overlap);
    const bool is_meant = lc0_counts_down(&earlier->sample, &later->sample)
                              ? lc0_countdown(&earlier->sample, &later->sample) == 1
                              : overlap == LC0_HISTORIES_MATCH;
    return link == LC0_SOUND_LINK || is_meant ? link : LC0_UNLINKED;
}
