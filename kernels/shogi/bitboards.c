
/* The move prefilter for CPUs without AVX-512. It keeps bitboards and small tables up to date as
 * the replay plays its moves. */
#include "kernels/shogi/move_prefilter.h"

enum {
    MAX_PINS = 8,
    FEWEST_FOR_VECTORS = 3,
};

/* Adds a piece to the bitboards and tables, or removes it if it is there. */
static ALWAYS_INLINE void toggle(struct shogi_replay *replay, tables_ref tables, int piece,
                                 int square)
{
    static const uint8_t patterns[SHOGI_LAST_TYPE + 1][2] = {{PATTERN_NONE},
                                                             {PATTERN_PAWN},
                                                             {PATTERN_LANCE},
                                                             {PATTERN_KNIGHT},
                                                             {PATTERN_SILVER},
                                                             {PATTERN_BISHOP},
                                                             {PATTERN_ROOK},
                                                             {PATTERN_GOLD},
                                                             {PATTERN_KING},
                                                             {PATTERN_GOLD},
                                                             {PATTERN_GOLD},
                                                             {PATTERN_GOLD},
                                                             {PATTERN_GOLD},
                                                             {PATTERN_BISHOP, PATTERN_KING},
                                                             {PATTERN_ROOK, PATTERN_KING}};
    const int side = shogi_side_of(piece);
    const int type = shogi_type_of(piece);
    const shogi_squares bit = tables->bits[square];
    replay->occupied ^= bit;
    replay->by_pattern[side][patterns[type][0]] ^= bit;
    replay->by_pattern[side][patterns[type][1]] ^= bit;
    replay->movers[side][square] ^= type == SHOGI_KING ? 0 : type;
    replay->obstacles[side][square] ^= OBSTACLE_FRIEND | OBSTACLE_PIECE;
    replay->obstacles[1 - side][square] ^= OBSTACLE_PIECE;
}

static ALWAYS_INLINE void toggle_pawn_file(struct shogi_replay *replay, int side, int square)
{
    uint8_t *file = replay->obstacles[side] + square - square % 9;
    store_le64(file, load_le64(file) ^ UINT64_C(0x0101010101010101) * OBSTACLE_PAWN_FILE);
    file[8] ^= OBSTACLE_PAWN_FILE;
}

static ALWAYS_INLINE void toggle_king(struct shogi_replay *replay, int side, int square)
{
    if (shogi_ranks_ahead(side, square) > 0)
        replay->obstacles[1 - side][square + (side == SHOGI_BLACK ? -1 : 1)] ^=
            OBSTACLE_BEFORE_KING;
}

static ALWAYS_INLINE void update_hand(struct shogi_replay *replay, int side, int kind)
{
    replay->movers[side][SHOGI_DROP_ORIGIN + kind] =
        replay->position.hands[side][shogi_hand_index(kind)] ? kind : 0;
}

void shogi_bitboards_start(struct shogi_replay *replay)
{
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        const int piece = replay->position.board[square];
        if (piece)
            toggle(replay, replay->tables, piece, square);
        if (shogi_type_of(piece) == SHOGI_PAWN)
            toggle_pawn_file(replay, shogi_side_of(piece), square);
        if (shogi_type_of(piece) == SHOGI_KING)
            toggle_king(replay, shogi_side_of(piece), square);
    }
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++)
            update_hand(replay, side, kind);
    }
}

void shogi_bitboards_play(struct shogi_replay *replay, unsigned move, int before, int taken)
{
    tables_ref tables = replay->tables;
    const int side = 1 - replay->position.turn;
    const int from = shogi_move_from(move);
    const int to = shogi_move_to(move);
    const int after = replay->position.board[to];

    if (before)
        toggle(replay, tables, before, from);
    else
        update_hand(replay, side, shogi_kind_of(after));
    if (taken) {
        toggle(replay, tables, taken, to);
        update_hand(replay, side, shogi_kind_of(taken));
        if (shogi_type_of(taken) == SHOGI_PAWN)
            toggle_pawn_file(replay, 1 - side, to);
    }
    toggle(replay, tables, after, to);
    if ((shogi_type_of(before) == SHOGI_PAWN) != (shogi_type_of(after) == SHOGI_PAWN))
        toggle_pawn_file(replay, side, to);
    if (shogi_type_of(after) == SHOGI_KING) {
        toggle_king(replay, side, from);
        toggle_king(replay, side, to);
    }
}

static ALWAYS_INLINE int first_square(shogi_squares squares)
{
    return (uint64_t)squares ? trailing_zeros((uint64_t)squares)
                             : 64 + trailing_zeros((uint64_t)(squares >> 64));
}

static ALWAYS_INLINE shogi_squares attackers_among(const struct shogi_replay *replay,
                                                   tables_ref tables, int side, int target,
                                                   enum shogi_move_pattern first,
                                                   enum shogi_move_pattern last)
{
    shogi_squares found = 0;
    UNROLL_ON_HOST
    for (enum shogi_move_pattern pattern = first; pattern <= last; pattern++)
        found |= tables->origins[side][target][pattern] & replay->by_pattern[side][pattern];
    return found;
}

static ALWAYS_INLINE bool king_may_go(const struct shogi_replay *replay, tables_ref tables,
                                      unsigned move)
{
    const int side = replay->position.turn;
    const int to = shogi_move_to(move);
    if (move >= SHOGI_MOVE_VALUES || !(tables->moves[side][move] >> SHOGI_KING & 1) ||
        replay->obstacles[side][to] & OBSTACLE_FRIEND)
        return false;
    const shogi_squares others = replay->occupied ^ tables->bits[replay->position.king[side]];
    bool is_safe = !attackers_among(replay, tables, 1 - side, to, PATTERN_PAWN, PATTERN_KING);
    for (shogi_squares left =
             attackers_among(replay, tables, 1 - side, to, PATTERN_LANCE, PATTERN_ROOK);
         left; left &= left - 1)
        is_safe &= (tables->paths[tables->path_of[to][first_square(left)]] & others) != 0;
    return is_safe;
}

/* The checks and pins against the mover's king. */
struct king_threats {
    shogi_squares allowed_targets; /* Where a piece other than the king may go. */
    int pins;
    int pinned[MAX_PINS];
};

static ALWAYS_INLINE void find_king_threats(const struct shogi_replay *replay, tables_ref tables,
                                            struct king_threats *king_threats)
{
    const int side = replay->position.turn;
    const int king = replay->position.king[side];
    shogi_squares checkers =
        attackers_among(replay, tables, 1 - side, king, PATTERN_PAWN, PATTERN_KING);
    king_threats->allowed_targets = 0;
    king_threats->pins = 0;
    for (shogi_squares left =
             attackers_among(replay, tables, 1 - side, king, PATTERN_LANCE, PATTERN_ROOK);
         left; left &= left - 1) {
        const int square = first_square(left);
        const shogi_squares path = tables->paths[tables->path_of[king][square]];
        const shogi_squares between = path & replay->occupied;
        if (between & (between - 1))
            continue;
        if (between) {
            king_threats->pinned[king_threats->pins++] = first_square(between);
        } else {
            checkers |= tables->bits[square];
            king_threats->allowed_targets = path;
        }
    }
    king_threats->allowed_targets = !checkers ? ~(shogi_squares)0
                                    : checkers & (checkers - 1)
                                        ? 0
                                        : king_threats->allowed_targets | checkers;
}

static ALWAYS_INLINE bool is_legal(const struct shogi_replay *replay, tables_ref tables,
                                   unsigned move)
{
    const struct shogi_position *position = &replay->position;
    return shogi_move_from(move) == position->king[position->turn]
               ? king_may_go(replay, tables, move)
               : !shogi_move_faults(position, move);
}

static ALWAYS_INLINE uint32_t run_prefilter(enum simd_level simd,
                                            const struct shogi_move_prefilter *prefilter,
                                            const uint8_t *candidates, size_t count)
{
#ifdef __x86_64__
    if (simd >= SIMD_AVX2 && count >= FEWEST_FOR_VECTORS)
        return shogi_move_prefilter_avx2(prefilter, candidates, count);
#endif
    (void)simd;
    return shogi_move_prefilter_portable(prefilter, candidates, count);
}

bool shogi_bitboards_all_legal(struct shogi_replay *replay, unsigned played,
                               struct shogi_candidates candidates)
{
    tables_ref tables = replay->tables;
    const int side = replay->position.turn;
    uint8_t *movers = replay->movers[side];
    uint8_t pinned_types[MAX_PINS];
    struct king_threats king_threats;
    find_king_threats(replay, tables, &king_threats);
    for (int i = 0; i < king_threats.pins; i++) {
        pinned_types[i] = movers[king_threats.pinned[i]];
        movers[king_threats.pinned[i]] = 0;
    }
    const struct shogi_move_prefilter prefilter = {.occupied = replay->occupied,
                                                   .allowed_targets = king_threats.allowed_targets,
                                                   .tables = tables,
                                                   .movers = movers,
                                                   .obstacles = replay->obstacles[side],
                                                   .side = side};
    bool is_sound = true;
    for (size_t first = 0; first < candidates.count; first += SHOGI_MOVE_PREFILTER_WIDTH) {
        const uint8_t *bytes = candidates.bytes + first * SHOGI_CANDIDATE_SIZE;
        const size_t count = min_u64(candidates.count - first, SHOGI_MOVE_PREFILTER_WIDTH);
        for (uint32_t undecided = run_prefilter(replay->simd, &prefilter, bytes, count); undecided;
             undecided &= undecided - 1)
            is_sound &= is_legal(
                replay, tables,
                load_le16(bytes + (size_t)trailing_zeros(undecided) * SHOGI_CANDIDATE_SIZE));
    }
    if (played != SHOGI_LISTED_MOVE && shogi_move_is_undecided(&prefilter, played))
        is_sound &= is_legal(replay, tables, played);
    /* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it assumes that `pins` is negative. */
    for (int i = king_threats.pins - 1; i >= 0; i--)
        movers[king_threats.pinned[i]] = pinned_types[i];
    /* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
    return is_sound;
}
