#include "kernels/lc0/policy.h"

#include <pthread.h>

#include "kernels/chess/legality.h"

enum {
    /* A promotion to a knight has the plain index. The others come in threes, queen first. */
    FIRST_PROMOTION = 1792,
    PROMOTIONS = 3,
    SEVENTH_RANK = 48,
    TRANSFORMS = LC0_TRANSFORM + 1,
};

static struct tables {
    uint16_t indices[CHESS_SQUARES][CHESS_SQUARES];
    uint16_t moves[LC0_MOVES]; /* Of no particular kind. */
    uint8_t turned[TRANSFORMS][CHESS_SQUARES], restored[TRANSFORMS][CHESS_SQUARES];
} built;

static unsigned queening_index(unsigned from, unsigned to)
{
    return FIRST_PROMOTION + PROMOTIONS * (2 * (from & 7) + (to & 7));
}

static void build_tables(void)
{
    uint16_t next = 0;
    for (unsigned from = 0; from < CHESS_SQUARES; from++) {
        for (uint64_t left = chess_rook_attacks(from, 0) | chess_bishop_attacks(from, 0) |
                             chess_knight_attacks(chess_bit(from));
             left; left &= left - 1) {
            const unsigned to = (unsigned)trailing_zeros(left);
            built.indices[from][to] = next;
            built.moves[next++] = (uint16_t)chess_move(from, to, CHESS_NORMAL, 0);
            const bool promotes = chess_king_attacks(chess_bit(from)) >> to & 1 &&
                                  (from & 56) == SEVENTH_RANK && to >= SEVENTH_RANK + 8;
            for (unsigned i = 0; promotes && i < PROMOTIONS; i++)
                built.moves[queening_index(from, to) + i] =
                    (uint16_t)chess_move(from, to, CHESS_PROMOTION, PROMOTIONS - i);
        }
        for (unsigned transform = 0; transform < TRANSFORMS; transform++) {
            const int turned = trailing_zeros(lc0_apply_transform(chess_bit(from), transform));
            built.turned[transform][from] = (uint8_t)turned;
            built.restored[transform][turned] = (uint8_t)from;
        }
    }
}

static const struct tables *get_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return &built;
}

size_t lc0_moves_list(const struct lc0_moves *moves, uint16_t indices[LC0_MOVES])
{
    size_t count = 0;
    for (int word = 0; word < LC0_MOVE_WORDS; word++) {
        for (uint64_t left = moves->words[word]; left; left &= left - 1)
            indices[count++] = (uint16_t)(64 * word + trailing_zeros(left));
    }
    return count;
}

unsigned lc0_move_of_index(const struct chess_position *position, unsigned transform,
                           unsigned index)
{
    const struct tables *tables = get_tables();
    const unsigned named = tables->moves[index];
    const unsigned from = tables->restored[transform][chess_move_from(named)];
    const unsigned to = tables->restored[transform][chess_move_to(named)];
    return chess_move(from, to,
                      index >= FIRST_PROMOTION ? CHESS_PROMOTION
                                               : chess_kind_between(position, from, to),
                      chess_move_promotion(named));
}

void lc0_legal_moves(const struct chess_position *position, unsigned transform,
                     struct lc0_moves *moves)
{
    const struct tables *tables = get_tables();
    const uint8_t *turned = tables->turned[transform];
    const struct chess_sight sight = chess_king_sight(position, CHESS_WHITE);
    const uint64_t promoting = position->by_type[CHESS_PAWN] & CHESS_RANK_1 << SEVENTH_RANK;
    /* Only these need each of their moves tried. */
    const uint64_t delicate =
        sight.attackers ? UINT64_MAX
                        : sight.rays | position->by_type[CHESS_KING] |
                              chess_pawn_attacks(chess_en_passant_bit(position), CHESS_BLACK);
    *moves = (struct lc0_moves){0};
    for (uint64_t pieces = position->by_side[CHESS_WHITE]; pieces; pieces &= pieces - 1) {
        const unsigned from = (unsigned)trailing_zeros(pieces);
        for (uint64_t left = delicate >> from & 1 ? chess_legal_targets(position, sight, from)
                                                  : chess_reach(position, from);
             left; left &= left - 1) {
            const unsigned to = turned[trailing_zeros(left)];
            lc0_moves_add(moves, tables->indices[turned[from]][to]);
            for (unsigned i = 0; promoting >> from & 1 && transform <= LC0_FLIP && i < PROMOTIONS;
                 i++)
                lc0_moves_add(moves, queening_index(turned[from], to) + i);
        }
    }
}

bool lc0_may_be_legal(const struct lc0_sample *sample, const struct chess_position *position,
                      unsigned index)
{
    if (lc0_is_canonical(sample))
        return false;
    struct chess_position open = *position;
    open.castling |=
        lc0_rooks_of_right(sample, position, 0) | lc0_rooks_of_right(sample, position, 1);
    if (lc0_slot_is_empty(sample, 1) || lc0_slots_are_alike(sample, 0, 1))
        open.en_passant = (uint8_t)chess_move_to(lc0_move_of_index(position, 0, index));
    if (!chess_en_passant_is_sound(&open))
        open.en_passant = CHESS_NO_SQUARE;
    return chess_is_legal(&open, chess_king_sight(&open, CHESS_WHITE),
                          lc0_move_of_index(&open, 0, index));
}

void lc0_listed_moves(const uint8_t *policy, enum lc0_mark mark, const struct lc0_moves *likely,
                      struct lc0_moves *listed)
{
    const uint32_t bits = lc0_mark_bits(mark);
    size_t found = 0;
    for (size_t word = 0; word < LC0_MOVE_WORDS; word++) {
        listed->words[word] = 0;
        for (uint64_t left = likely->words[word]; left; left &= left - 1) {
            const size_t bit = (size_t)trailing_zeros(left);
            const bool is_listed = load_le32(policy + (64 * word + bit) * sizeof bits) != bits;
            listed->words[word] |= (uint64_t)is_listed << bit;
            found += is_listed;
        }
    }
    if (found == lc0_count_listed(policy, mark))
        return;
    for (unsigned index = 0; index < LC0_MOVES; index++) {
        if (load_le32(policy + index * sizeof bits) != bits)
            lc0_moves_add(listed, index);
    }
}
