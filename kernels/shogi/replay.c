#include "kernels/shogi/replay.h"

#include "kernels/shogi/move_prefilter.h"

#define TURN_KEY UINT64_C(0x9e3779b97f4a7c15)

enum {
    COUNT_BITS = 7,
};

uint32_t shogi_check_parsed_position(struct shogi_position *position)
{
    unsigned counts[SHOGI_KING + 1] = {0};
    position->king[SHOGI_BLACK] = position->king[SHOGI_WHITE] = SHOGI_SQUARES;
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        const int piece = position->board[square];
        counts[shogi_kind_of(piece)]++;
        if (shogi_type_of(piece) != SHOGI_KING)
            continue;
        if (position->king[shogi_side_of(piece)] != SHOGI_SQUARES)
            return SHOGI_KING_SQUARE;
        position->king[shogi_side_of(piece)] = (uint8_t)square;
    }
    const int kings = (position->king[SHOGI_BLACK] < SHOGI_SQUARES) +
                      (position->king[SHOGI_WHITE] < SHOGI_SQUARES);
    if (kings == 0)
        return SHOGI_KING_SQUARE;
    uint32_t faults = kings == 1 ? SHOGI_ONE_KING : 0;
    for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++) {
        const int index = shogi_hand_index(kind);
        const unsigned count = counts[kind] + position->hands[SHOGI_BLACK][index] +
                               position->hands[SHOGI_WHITE][index];
        if (count > (unsigned)shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, kind))
            return SHOGI_PIECE_COUNT;
        faults |= count < (unsigned)shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, kind)
                      ? SHOGI_HANDICAP
                      : 0;
    }
    return faults | shogi_position_faults(position);
}

void shogi_play(struct shogi_position *position, unsigned move)
{
    const int side = position->turn;
    const int from = shogi_move_from(move);
    const int to = shogi_move_to(move);
    position->turn ^= 1;
    if (shogi_move_is_drop(move)) {
        position->hands[side][shogi_hand_index(from - SHOGI_DROP_ORIGIN)]--;
        position->board[to] = (uint8_t)shogi_piece(side, from - SHOGI_DROP_ORIGIN);
        return;
    }
    const int piece = position->board[from];
    const int taken = shogi_kind_of(position->board[to]);
    const bool promotes =
        (move & SHOGI_APERY_PROMOTES) && piece && shogi_type_of(piece) <= SHOGI_ROOK;
    if (taken)
        position->hands[side][shogi_hand_index(taken)]++;
    position->board[from] = 0;
    position->board[to] = (uint8_t)(piece + (promotes ? SHOGI_PROMOTED : 0));
    position->king[side] = (uint8_t)(from == position->king[side] ? to : position->king[side]);
}

static ALWAYS_INLINE bool uses_bitboards(const struct shogi_replay *replay)
{
    return replay->simd < SIMD_AVX512;
}

/* The hash starts from a value that is unique to the game, and each move adds its changes. */
void shogi_replay_start_sound(struct shogi_replay *replay, const struct shogi_position *position,
                              enum simd_level simd)
{
    replay->tables = shogi_replay_tables();
    replay->simd = simd;
    memset(replay->padded, 0, sizeof replay->padded);
    replay->position = *position;
    replay->hash = ++replay->games * UINT64_C(0xd6e8feb86659fd93);
    replay->is_prefiltered = true;
    if (uses_bitboards(replay)) {
        memset(replay->movers, 0,
               offsetof(struct shogi_replay, hash) - offsetof(struct shogi_replay, movers));
        shogi_bitboards_start(replay);
    }
}

void shogi_replay_start(struct shogi_replay *replay, const struct shogi_position *position,
                        enum simd_level simd)
{
    shogi_replay_start_sound(replay, position, simd);
    replay->is_prefiltered = position->king[SHOGI_BLACK] < SHOGI_SQUARES &&
                             position->king[SHOGI_WHITE] < SHOGI_SQUARES &&
                             !shogi_position_faults(position);
}

void shogi_replay_play(struct shogi_replay *replay, unsigned move)
{
    tables_ref tables = replay->tables;
    struct shogi_position *position = &replay->position;
    const int side = position->turn;
    const int from = shogi_move_from(move);
    const int to = shogi_move_to(move);
    const int is_drop = shogi_move_is_drop(move);
    const int before = replay->padded[from] & (is_drop - 1);
    const int taken = position->board[to];
    const int kind = shogi_kind_of(taken) | ((from - SHOGI_DROP_ORIGIN) & -is_drop);
    const int after = (before + (move & SHOGI_APERY_PROMOTES ? SHOGI_PROMOTED : 0)) |
                      (shogi_piece(side, kind) & -is_drop);
    const int gain = (kind != 0) - 2 * is_drop;

    replay->padded[tables->hand_places[side][kind]] += gain;
    position->board[is_drop ? to : from] = 0;
    position->board[to] = (uint8_t)after;
    position->king[side] = (uint8_t)(from == position->king[side] ? to : position->king[side]);
    position->turn ^= 1;
    replay->hash += tables->keys[after][to] - tables->keys[before][is_drop ? to : from] -
                    tables->keys[taken][to] +
                    (uint64_t)gain * tables->keys[shogi_piece(side, kind)][SHOGI_SQUARES] +
                    (uint64_t)(1 - 2 * side) * TURN_KEY;
    if (uses_bitboards(replay))
        shogi_bitboards_play(replay, move, before, taken);
}

/* Each game has different hashes, so the table is never cleared. Two positions that share a slot
 * reset each other's count, which only delays the detection in a game that keeps repeating. */
unsigned shogi_replay_count_repetition(struct shogi_replay *replay)
{
    uint64_t *slot = &replay->repetitions[(replay->hash >> 32) % SHOGI_REPETITION_SLOTS];
    const uint64_t mark = replay->hash & ~(uint64_t)COUNT_BITS;
    const unsigned count = (*slot & ~(uint64_t)COUNT_BITS) == mark
                               ? (unsigned)min_u64((*slot & COUNT_BITS) + 1, COUNT_BITS)
                               : 1;
    *slot = mark | count;
    return count;
}

/* Returns true if no move is listed twice and, if there are several, some move has a visit. */
static ALWAYS_INLINE bool list_is_sound(struct shogi_replay *replay,
                                        struct shogi_candidates candidates)
{
    if (++replay->stamp == 0) {
        memset(replay->listed, 0, sizeof replay->listed);
        replay->stamp = 1;
    }
    const uint8_t stamp = replay->stamp;
    uint32_t visits = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        const uint32_t candidate = load_le32(candidates.bytes + i * SHOGI_CANDIDATE_SIZE);
        uint8_t *listed = &replay->listed[candidate % SHOGI_MOVE_VALUES];
        if (*listed == stamp)
            return false;
        *listed = stamp;
        visits |= candidate;
    }
    return visits > UINT16_MAX || candidates.count < 2;
}

/* This is not inlined, so that the code for the common case stays small. */
static __attribute__((noinline)) uint32_t check_by_rules(const struct shogi_position *position,
                                                         unsigned move,
                                                         struct shogi_candidates candidates)
{
    return shogi_move_faults(position, move) | shogi_candidate_faults(position, candidates);
}

#ifdef __x86_64__
static __attribute__((noinline)) bool are_legal(const struct shogi_position *position,
                                                struct shogi_candidates candidates, uint64_t which)
{
    while (which && !shogi_move_faults(
                        position, shogi_candidate_move(candidates, (size_t)trailing_zeros(which))))
        which &= which - 1;
    return !which;
}

static ALWAYS_INLINE bool wide_move_prefilter_passes(struct shogi_replay *replay, unsigned played,
                                                     struct shogi_candidates candidates)
{
    const bool is_long = candidates.count > SHOGI_WIDE_MOVE_PREFILTER_WIDTH;
    if (is_long && !list_is_sound(replay, candidates))
        return false;
    for (;;) {
        const struct shogi_candidates part = {
            .bytes = candidates.bytes,
            .count = min_u64(candidates.count, SHOGI_WIDE_MOVE_PREFILTER_WIDTH)};
        const struct shogi_prefiltered_moves prefiltered =
            shogi_move_prefilter_avx512(replay, played, part);
        if (prefiltered.has_repeat || !(prefiltered.has_visits | is_long | (part.count < 2)) ||
            (prefiltered.undecided && !are_legal(&replay->position, part, prefiltered.undecided)))
            return false;
        if (part.count == candidates.count)
            return !prefiltered.played_is_undecided ||
                   !check_by_rules(&replay->position, played, (struct shogi_candidates){0});
        candidates.bytes += part.count * SHOGI_CANDIDATE_SIZE;
        candidates.count -= part.count;
    }
}
#endif

static ALWAYS_INLINE bool all_is_sound(struct shogi_replay *replay, unsigned played,
                                       struct shogi_candidates candidates)
{
#ifdef __x86_64__
    if (!uses_bitboards(replay))
        return wide_move_prefilter_passes(replay, played, candidates);
#endif
    if (!list_is_sound(replay, candidates))
        return false;
    const bool is_listed = played < SHOGI_MOVE_VALUES && replay->listed[played] == replay->stamp;
    return shogi_bitboards_all_legal(replay, is_listed ? SHOGI_LISTED_MOVE : played, candidates);
}

uint32_t shogi_replay_check(struct shogi_replay *replay, unsigned move,
                            struct shogi_candidates candidates)
{
    return replay->is_prefiltered && candidates.count <= SHOGI_MAX_MOVES &&
                   all_is_sound(replay, move, candidates)
               ? 0
               : check_by_rules(&replay->position, move, candidates);
}
