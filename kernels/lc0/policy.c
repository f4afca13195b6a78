#include "kernels/lc0/policy.h"

#include <pthread.h>

#include "kernels/chess/legality.h"
#include "kernels/lc0/policy_loops.h"

enum {
    /* A promotion to a knight uses the index of the plain move. The other promotions start here, in
     * groups of three with the queen first. */
    FIRST_PROMOTION = 1792,
    PROMOTIONS = 3,
    SEVENTH_RANK = 48,
    TRANSFORMS = LC0_TRANSFORM + 1,
};

static struct tables {
    struct lc0_origin origins[CHESS_SQUARES];
    uint16_t indices[CHESS_SQUARES][CHESS_SQUARES];
    uint16_t moves[LC0_MOVES]; /* The kind of these moves is not final. */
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
        built.origins[from] = (struct lc0_origin){.targets = chess_rook_attacks(from, 0) |
                                                             chess_bishop_attacks(from, 0) |
                                                             chess_knight_attacks(chess_bit(from)),
                                                  .first_index = next};
        for (uint64_t left = built.origins[from].targets; left; left &= left - 1) {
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

/* Returns the pieces whose moves must be tested one by one, because they might leave the king in
 * check. */
static uint64_t restricted_pieces(const struct chess_position *position,
                                  struct chess_attack_info attack_info)
{
    const uint64_t *types = position->by_type;
    const uint64_t enemies = position->by_side[CHESS_BLACK];
    const unsigned king = chess_king(position, CHESS_WHITE);
    const uint64_t straight = chess_rook_attacks(king, enemies);
    const uint64_t diagonal = chess_bishop_attacks(king, enemies);
    const uint64_t pins =
        (straight & enemies & (types[CHESS_ROOK] | types[CHESS_QUEEN]) ? straight : 0) |
        (diagonal & enemies & (types[CHESS_BISHOP] | types[CHESS_QUEEN]) ? diagonal : 0);
    return attack_info.attackers
               ? UINT64_MAX
               : (attack_info.rays & pins) | types[CHESS_KING] |
                     chess_pawn_attacks(chess_en_passant_bit(position), CHESS_BLACK);
}

struct generation {
    const struct tables *tables;
    unsigned transform;
    struct lc0_reach *reach;
};

static inline void add_targets(struct generation generation, unsigned from, uint64_t targets)
{
    const unsigned transform = generation.transform;
    generation.reach->pieces[generation.reach->count++] = (struct lc0_piece_reach){
        .origin = &generation.tables->origins[generation.tables->turned[transform][from]],
        .targets = transform ? lc0_apply_transform(targets, transform) : targets};
}

static void add_reach(enum simd_level simd, struct generation generation, struct lc0_moves *moves)
{
#ifdef __x86_64__
    if (simd >= SIMD_AVX2) {
        lc0_add_reach_avx2(generation.reach, moves);
        return;
    }
#endif
    (void)simd;
    for (size_t i = 0; i < generation.reach->count; i++) {
        const struct lc0_piece_reach *piece = &generation.reach->pieces[i];
        const uint16_t *indices =
            generation.tables->indices[piece->origin - generation.tables->origins];
        for (uint64_t left = piece->targets; left; left &= left - 1)
            lc0_moves_add(moves, indices[trailing_zeros(left)]);
    }
}

/* Adds the moves of pieces that cannot expose the king, promote or capture en passant. */
static void add_plain_moves(struct generation generation, const struct chess_position *position,
                            uint64_t pieces)
{
    const uint64_t *types = position->by_type;
    const uint64_t occupied = chess_occupied(position);
    const uint64_t open = ~position->by_side[CHESS_WHITE];
    for (uint64_t left = pieces & types[CHESS_PAWN]; left; left &= left - 1) {
        const uint64_t pawn = left & (0 - left);
        const uint64_t push = pawn << 8 & ~occupied;
        add_targets(generation, (unsigned)trailing_zeros(left),
                    push | ((push & CHESS_RANK_1 << 16) << 8 & ~occupied) |
                        (chess_pawn_attacks(pawn, CHESS_WHITE) & occupied & open));
    }
    for (uint64_t left = pieces & types[CHESS_KNIGHT]; left; left &= left - 1)
        add_targets(generation, (unsigned)trailing_zeros(left),
                    chess_knight_attacks(left & (0 - left)) & open);
    for (uint64_t left = pieces & (types[CHESS_BISHOP] | types[CHESS_ROOK] | types[CHESS_QUEEN]);
         left; left &= left - 1) {
        const unsigned from = (unsigned)trailing_zeros(left);
        add_targets(
            generation, from,
            open &
                ((chess_bishop_attacks(from, occupied) & ((types[CHESS_ROOK] >> from & 1) - 1)) |
                 (chess_rook_attacks(from, occupied) & ((types[CHESS_BISHOP] >> from & 1) - 1))));
    }
}

void lc0_legal_moves(enum simd_level simd, const struct chess_position *position,
                     unsigned transform, struct lc0_moves *moves)
{
    const struct tables *tables = get_tables();
    const uint8_t *turned = tables->turned[transform];
    struct lc0_reach reach;
    reach.count = 0;
    const struct generation generation = {
        .tables = tables, .transform = transform, .reach = &reach};
    const struct chess_attack_info attack_info = chess_king_attack_info(position, CHESS_WHITE);
    const uint64_t own = position->by_side[CHESS_WHITE];
    const uint64_t promoting = position->by_type[CHESS_PAWN] & CHESS_RANK_1 << SEVENTH_RANK;
    const uint64_t special = own & (restricted_pieces(position, attack_info) | promoting);
    *moves = (struct lc0_moves){0};
    add_plain_moves(generation, position, own ^ special);
    for (uint64_t pieces = special; pieces; pieces &= pieces - 1) {
        const unsigned from = (unsigned)trailing_zeros(pieces);
        const uint64_t targets = chess_legal_targets(position, attack_info, from);
        add_targets(generation, from, targets);
        /* A position with pawns may only be flipped. Any other transform is reported as a fault. */
        for (uint64_t left = promoting >> from & 1 && transform <= LC0_FLIP ? targets : 0; left;
             left &= left - 1) {
            for (unsigned i = 0; i < PROMOTIONS; i++)
                lc0_moves_add(moves,
                              queening_index(turned[from], turned[trailing_zeros(left)]) + i);
        }
    }
    add_reach(simd, generation, moves);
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
    return chess_is_legal(&open, chess_king_attack_info(&open, CHESS_WHITE),
                          lc0_move_of_index(&open, 0, index));
}

size_t lc0_listed_moves(enum simd_level simd, const uint8_t *policy, enum lc0_mark mark,
                        const struct lc0_moves *likely, struct lc0_moves *listed,
                        uint16_t indices[LC0_MOVES])
{
    const uint32_t bits = lc0_mark_bits(mark);
#ifdef __x86_64__
    if (simd >= SIMD_AVX512)
        return lc0_list_listed_avx512(policy, bits, listed, indices);
    if (simd >= SIMD_AVX2) {
        lc0_find_listed_avx2(policy, bits, listed);
        return lc0_moves_list(listed, indices);
    }
#endif
    (void)simd;
    const size_t listed_count = lc0_count_listed(policy, mark);
    const size_t likely_count = lc0_moves_list(likely, indices);
    size_t found = 0;
    *listed = *likely;
    for (size_t i = 0; i < likely_count; i++) {
        if (load_le32(policy + indices[i] * sizeof bits) != bits)
            indices[found++] = indices[i];
        else
            listed->words[indices[i] / 64] ^= UINT64_C(1) << indices[i] % 64;
    }
    if (found == listed_count)
        return found;
    for (unsigned index = 0; index < LC0_MOVES; index++) {
        if (load_le32(policy + index * sizeof bits) != bits)
            lc0_moves_add(listed, index);
    }
    return lc0_moves_list(listed, indices);
}
