#include "kernels/shogi/replay.h"

#include "kernels/shogi/sieve.h"

#define TURN_KEY UINT64_C(0x9e3779b97f4a7c15)

enum {
    MOST_PINS = 8,
    COUNT_BITS = 7,
    FEWEST_FOR_VECTORS = 3,
};

typedef const struct shogi_replay_tables *tables_ref;

uint32_t shogi_settle_position(struct shogi_position *position)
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
        if (count > (unsigned)shogi_census_count(SHOGI_FULL_CENSUS, kind))
            return SHOGI_PIECE_COUNT;
        faults |=
            count < (unsigned)shogi_census_count(SHOGI_FULL_CENSUS, kind) ? SHOGI_HANDICAP : 0;
    }
    return faults | shogi_position_faults(position);
}

static ALWAYS_INLINE void play(struct shogi_position *position, unsigned move)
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

void shogi_play(struct shogi_position *position, unsigned move)
{
    play(position, move);
}

/* Puts a piece into the mirror, or takes it out. */
static ALWAYS_INLINE void toggle(struct shogi_replay *replay, tables_ref tables, int piece,
                                 int square)
{
    static const uint8_t gaits[SHOGI_LAST_TYPE + 1][2] = {
        {GAIT_NONE},           {GAIT_PAWN},
        {GAIT_LANCE},          {GAIT_KNIGHT},
        {GAIT_SILVER},         {GAIT_BISHOP},
        {GAIT_ROOK},           {GAIT_GOLD},
        {GAIT_KING},           {GAIT_GOLD},
        {GAIT_GOLD},           {GAIT_GOLD},
        {GAIT_GOLD},           {GAIT_BISHOP, GAIT_KING},
        {GAIT_ROOK, GAIT_KING}};
    const int side = shogi_side_of(piece);
    const int type = shogi_type_of(piece);
    const shogi_squares bit = tables->bits[square];
    replay->occupied ^= bit;
    replay->by_gait[side][gaits[type][0]] ^= bit;
    replay->by_gait[side][gaits[type][1]] ^= bit;
    replay->movers[side][square] ^= type == SHOGI_KING ? 0 : type;
    replay->obstacles[side][square] ^= OBSTACLE_FRIEND | OBSTACLE_PIECE;
    replay->obstacles[1 - side][square] ^= OBSTACLE_PIECE;
    replay->hash ^= tables->keys[piece][square];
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

/* Comes after the hand has changed by one piece. */
static ALWAYS_INLINE void mirror_hand(struct shogi_replay *replay, tables_ref tables, int side,
                                      int kind, int change)
{
    const unsigned count = replay->position.hands[side][shogi_hand_index(kind)];
    const uint64_t key = tables->keys[shogi_piece(side, kind)][SHOGI_SQUARES];
    replay->movers[side][SHOGI_DROP_ORIGIN + kind] = count ? kind : 0;
    replay->hash ^= key * count ^ key * (count - change);
}

void shogi_replay_start(struct shogi_replay *replay, const struct shogi_position *position,
                        enum simd_level simd)
{
    tables_ref tables = shogi_replay_tables();
    memset(replay, 0, offsetof(struct shogi_replay, stamp));
    replay->tables = tables;
    replay->simd = simd;
    replay->position = *position;
    replay->hash = ++replay->games * UINT64_C(0xd6e8feb86659fd93);
    replay->is_screened = position->king[SHOGI_BLACK] < SHOGI_SQUARES &&
                          position->king[SHOGI_WHITE] < SHOGI_SQUARES &&
                          !shogi_position_faults(position);
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        const int piece = position->board[square];
        if (piece)
            toggle(replay, tables, piece, square);
        if (shogi_type_of(piece) == SHOGI_PAWN)
            toggle_pawn_file(replay, shogi_side_of(piece), square);
        if (shogi_type_of(piece) == SHOGI_KING)
            toggle_king(replay, shogi_side_of(piece), square);
    }
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++)
            mirror_hand(replay, tables, side, kind, 0);
    }
}

void shogi_replay_play(struct shogi_replay *replay, unsigned move)
{
    tables_ref tables = replay->tables;
    const int side = replay->position.turn;
    const int from = shogi_move_from(move);
    const int to = shogi_move_to(move);
    const int before = shogi_move_is_drop(move) ? 0 : replay->position.board[from];
    const int taken = replay->position.board[to];
    play(&replay->position, move);
    const int after = replay->position.board[to];

    if (before)
        toggle(replay, tables, before, from);
    else
        mirror_hand(replay, tables, side, shogi_kind_of(after), -1);
    if (taken) {
        toggle(replay, tables, taken, to);
        mirror_hand(replay, tables, side, shogi_kind_of(taken), 1);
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
    replay->hash ^= TURN_KEY;
}

/* Each game hashes differently, so earlier ones need no clearing. Two positions that share a slot
 * forget each other, which a game repeating itself soon makes up for. */
unsigned shogi_replay_recall(struct shogi_replay *replay)
{
    uint64_t *slot = &replay->recalled[(replay->hash >> 32) % SHOGI_RECALLED_POSITIONS];
    const uint64_t mark = replay->hash & ~(uint64_t)COUNT_BITS;
    const unsigned count = (*slot & ~(uint64_t)COUNT_BITS) == mark
                               ? (unsigned)min_u64((*slot & COUNT_BITS) + 1, COUNT_BITS)
                               : 1;
    *slot = mark | count;
    return count;
}

static ALWAYS_INLINE int first_square(shogi_squares squares)
{
    return (uint64_t)squares ? trailing_zeros((uint64_t)squares)
                             : 64 + trailing_zeros((uint64_t)(squares >> 64));
}

static ALWAYS_INLINE shogi_squares attackers_among(const struct shogi_replay *replay,
                                                   tables_ref tables, int side, int target,
                                                   enum shogi_gait first, enum shogi_gait last)
{
    shogi_squares found = 0;
    UNROLL_ON_HOST
    for (enum shogi_gait gait = first; gait <= last; gait++)
        found |= tables->origins[side][target][gait] & replay->by_gait[side][gait];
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
    bool is_safe = !attackers_among(replay, tables, 1 - side, to, GAIT_PAWN, GAIT_KING);
    for (shogi_squares left = attackers_among(replay, tables, 1 - side, to, GAIT_LANCE, GAIT_ROOK);
         left; left &= left - 1)
        is_safe &= (tables->paths[tables->path_of[to][first_square(left)]] & others) != 0;
    return is_safe;
}

/* What endangers the mover's king. */
struct peril {
    shogi_squares remedies; /* Where another piece may go. */
    int pins;
    int pinned[MOST_PINS];
};

static ALWAYS_INLINE void find_peril(const struct shogi_replay *replay, tables_ref tables,
                                     struct peril *peril)
{
    const int side = replay->position.turn;
    const int king = replay->position.king[side];
    shogi_squares checkers = attackers_among(replay, tables, 1 - side, king, GAIT_PAWN, GAIT_KING);
    peril->remedies = 0;
    peril->pins = 0;
    for (shogi_squares left =
             attackers_among(replay, tables, 1 - side, king, GAIT_LANCE, GAIT_ROOK);
         left; left &= left - 1) {
        const int square = first_square(left);
        const shogi_squares path = tables->paths[tables->path_of[king][square]];
        const shogi_squares between = path & replay->occupied;
        if (between & (between - 1))
            continue;
        if (between) {
            peril->pinned[peril->pins++] = first_square(between);
        } else {
            checkers |= tables->bits[square];
            peril->remedies = path;
        }
    }
    peril->remedies = !checkers                   ? ~(shogi_squares)0
                      : checkers & (checkers - 1) ? 0
                                                  : peril->remedies | checkers;
}

static ALWAYS_INLINE bool is_legal(const struct shogi_replay *replay, tables_ref tables,
                                   unsigned move)
{
    const struct shogi_position *position = &replay->position;
    return shogi_move_from(move) == position->king[position->turn]
               ? king_may_go(replay, tables, move)
               : !shogi_move_faults(position, move);
}

/* Whether no move is there twice, and the visits give a distribution. */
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

static ALWAYS_INLINE uint32_t sift(enum simd_level simd, const struct shogi_sieve *sieve,
                                   const uint8_t *candidates, size_t count)
{
#ifdef __x86_64__
    if (simd >= SIMD_AVX2 && count >= FEWEST_FOR_VECTORS)
        return shogi_sieve_avx2(sieve, candidates, count);
#endif
    (void)simd;
    return shogi_sieve_portable(sieve, candidates, count);
}

static bool all_is_sound(struct shogi_replay *replay, unsigned played,
                         struct shogi_candidates candidates)
{
    tables_ref tables = replay->tables;
    const int side = replay->position.turn;
    uint8_t *movers = replay->movers[side];
    uint8_t pinned_types[MOST_PINS];
    struct peril peril;
    find_peril(replay, tables, &peril);
    for (int i = 0; i < peril.pins; i++) {
        pinned_types[i] = movers[peril.pinned[i]];
        movers[peril.pinned[i]] = 0;
    }
    const struct shogi_sieve sieve = {replay->occupied, peril.remedies,          tables,
                                      movers,           replay->obstacles[side], side};
    bool is_sound = list_is_sound(replay, candidates);
    for (size_t first = 0; first < candidates.count; first += SHOGI_SIEVE_WIDTH) {
        const uint8_t *bytes = candidates.bytes + first * SHOGI_CANDIDATE_SIZE;
        const size_t count = min_u64(candidates.count - first, SHOGI_SIEVE_WIDTH);
        for (uint32_t held = sift(replay->simd, &sieve, bytes, count); held; held &= held - 1)
            is_sound &=
                is_legal(replay, tables,
                         load_le16(bytes + (size_t)trailing_zeros(held) * SHOGI_CANDIDATE_SIZE));
    }
    const bool is_listed = played < SHOGI_MOVE_VALUES && replay->listed[played] == replay->stamp;
    if (!is_listed && shogi_sieve_holds(&sieve, played))
        is_sound &= is_legal(replay, tables, played);
    for (int i = peril.pins - 1; i >= 0; i--)
        movers[peril.pinned[i]] = pinned_types[i];
    return is_sound;
}

uint32_t shogi_replay_judge(struct shogi_replay *replay, unsigned move,
                            struct shogi_candidates candidates)
{
    if (replay->is_screened && candidates.count <= SHOGI_MOST_MOVES &&
        all_is_sound(replay, move, candidates))
        return 0;
    return shogi_move_faults(&replay->position, move) |
           shogi_candidate_faults(&replay->position, candidates);
}
