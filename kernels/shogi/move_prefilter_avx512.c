/* Prefilters all moves of one position, which fits in two registers. The king's safety, pins and
 * repeated candidates are also tested with vectors, because branches on them predict badly. */
#include "kernels/shogi/move_prefilter.h"
#include "kernels/simd/avx512.h"

typedef const vbytes *occupancy;

#include "kernels/shogi/move_prefilter_lanes.h"

typedef uint16_t vhalves __attribute__((vector_size(LANES)));
/* Each element is one ray: eight squares, nearest first. */
typedef uint64_t vrays __attribute__((vector_size(LANES)));

#define LATE_SQUARES ((UINT64_C(1) << (SHOGI_SQUARES - LANES)) - 1)
#define EACH_BYTE UINT64_C(0x0101010101010101)
#define EACH_FILE UINT64_C(0x0040201008040201) /* The first-rank squares of seven files. */

enum {
    HALVES = LANES / 2,
    PLAYED_LANE = LANES - 1,
};

/* A position in registers, as the side to move sees it. */
struct mover_view {
    vbytes board[2];       /* The bytes after the last square are 0. */
    vbytes movers[2];      /* By origin: the type that can move or be dropped, or 0. */
    vbytes threats[2];     /* By square: enum shogi_threat bits. The mover's king has none. */
    shogi_squares knights; /* The opponent's knights. */
    int side, king;
};

static ALWAYS_INLINE vbytes permute(vbytes table, vbytes index)
{
    return (vbytes)_mm512_permutexvar_epi8((vraw)index, (vraw)table);
}

static ALWAYS_INLINE vbytes look_up_square(const uint8_t *table, vbytes square)
{
    const vbytes halves[] = {load_bytes(table), load_bytes(table + LANES)};
    return look_up_128(halves, square);
}

static ALWAYS_INLINE vbytes lane_numbers(void)
{
    return (vbytes)(EACH_BYTE * 8 * (vrays){0, 1, 2, 3, 4, 5, 6, 7} + UINT64_C(0x0706050403020100));
}

static ALWAYS_INLINE vhalves half_numbers(void)
{
#define TWO_FROM(n) 2 * (n), 2 * (n) + 1
    return (vhalves){SIXTEEN_OF(TWO_FROM)};
}

static ALWAYS_INLINE vbytes occupant(occupancy board, vbytes square)
{
    return look_up_128(board, square);
}

static ALWAYS_INLINE shogi_squares squares_of(const vbytes *board, int piece)
{
    return (shogi_squares)equal(board[1], splat(piece)) << LANES | equal(board[0], splat(piece));
}

static ALWAYS_INLINE struct mover_view view_for(const struct shogi_replay *replay, int side)
{
    tables_ref tables = replay->tables;
    const vbytes late = load_bytes(replay->padded + LANES);
    struct mover_view view = {.board = {load_bytes(replay->padded), keep(LATE_SQUARES, late)},
                              .side = side,
                              .king = replay->position.king[side]};
    const vbytes threats =
        (vbytes)_mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)tables->threats[side]));
    UNROLL_ON_HOST
    for (int i = 0; i < 2; i++) {
        const vbytes type = view.board[i] ^ splat(shogi_piece(side, 0));
        view.movers[i] = keep(less(type, splat(shogi_piece(1, 0))), type);
        view.threats[i] = permute(threats, view.board[i]);
    }
    const vmask drop_origins = ~LATE_SQUARES & (((LATE_SQUARES + 1) << SHOGI_HAND_KINDS) - 1);
    const vbytes kinds = lane_numbers() - (SHOGI_DROP_ORIGIN - LANES);
    const vbytes held = permute(late, look_up_in(tables->hand_places[side], kinds));
    view.movers[1] = pick(drop_origins & nonzero(held), kinds, view.movers[1]);
    view.knights = squares_of(view.board, shogi_piece(1 - side, SHOGI_KNIGHT));
    return view;
}

/* Takes the squares of seven files, and returns a bit for each file that has any square set. */
static ALWAYS_INLINE uint64_t files_among(uint64_t squares)
{
    const uint64_t early_ranks = EACH_FILE * UINT8_MAX;
    return _pext_u64(((squares & early_ranks) + early_ranks) | squares, EACH_FILE << 8);
}

static ALWAYS_INLINE vmask destination_is_allowed(const struct mover_view *view,
                                                  struct move_lanes moves, vbytes type)
{
    const shogi_squares pawns = squares_of(view->board, shogi_piece(view->side, SHOGI_PAWN));
    const vmask pawn_files = files_among((uint64_t)pawns) | files_among((uint64_t)(pawns >> 63))
                                                                << 7;
    const vmask bars_pawn = nonzero(permute(keep(pawn_files, splat(1)), divide_by_nine(moves.to)));
    const vmask bars_drop =
        nonzero(occupant(view->board, moves.to)) | (equal(type, splat(SHOGI_PAWN)) & bars_pawn);
    return ~(nonzero(look_up_128(view->movers, moves.to)) | (drops(moves) & bars_drop));
}

/* Returns the threats along the rays from `square`, keeping those that point back at it. */
static ALWAYS_INLINE vrays rays_from(tables_ref tables, const struct mover_view *view, int square)
{
    return (vrays)(look_up_128(view->threats, load_bytes(tables->rays[square])) &
                   load_bytes(tables->ray_threats[view->side]));
}

/* Returns the rays whose nearest piece attacks. Such a piece has a bit below THREAT_OBSTRUCTS. */
static ALWAYS_INLINE __mmask8 attacking(vrays rays)
{
    return _mm512_test_epi64_mask((vraw)(rays & -rays), (vraw)splat(THREAT_OBSTRUCTS - 1));
}

static ALWAYS_INLINE bool knight_attacks(tables_ref tables, const struct mover_view *view,
                                         int square)
{
    return (tables->origins[1 - view->side][square][PATTERN_KNIGHT] & view->knights) != 0;
}

/* Returns the lanes where the king would be attacked on `to`, which is one step away from it. */
static ALWAYS_INLINE vmask king_is_attacked_at(tables_ref tables, const struct mover_view *view,
                                               vbytes to, vbytes to_lane)
{
    vraw attacked = {0};
    UNROLL_ON_HOST
    for (size_t way = 0; way < SHOGI_RAYS; way++) {
        const vrays rays =
            rays_from(tables, view, tables->rays[view->king][way * SHOGI_RAY_LENGTH]);
        attacked = _mm512_mask_or_epi64(attacked, attacking(rays), attacked,
                                        _mm512_set1_epi64(1LL << 8 * way));
    }
    attacked |= _mm512_shuffle_i64x2(attacked, attacked, _MM_SHUFFLE(1, 0, 3, 2));
    attacked |= _mm512_shuffle_i64x2(attacked, attacked, _MM_SHUFFLE(2, 3, 0, 1));
    attacked |= _mm512_shuffle_epi32(attacked, _MM_PERM_BADC);

    const vbytes knight = splat(shogi_piece(1 - view->side, SHOGI_KNIGHT));
    const vbytes two_ahead = to + splat(4 * view->side - 2);
    const vmask by_knight = less(splat(1), ranks_ahead(view->side, place_of(to).rank)) &
                            (equal(look_up_128(view->board, two_ahead + 9), knight) |
                             equal(look_up_128(view->board, two_ahead - 9), knight));
    const vbytes way = (vbytes)((vhalves)to_lane >> 3) & 7;
    return nonzero(look_up((vbytes)attacked, way)) | by_knight;
}

/* Tells whether the opponent's king has a safe step. A pawn dropped in front of it attacks only the
 * king's own square, so the step would stay safe. */
static __attribute__((noinline)) bool opponent_king_can_step(const struct shogi_replay *replay)
{
    const struct mover_view view = view_for(replay, 1 - replay->position.turn);
    const vbytes to = load_bytes(replay->tables->rays[view.king]);
    return EACH_BYTE & less(to, splat(SHOGI_SQUARES)) & ~nonzero(look_up_128(view.movers, to)) &
           ~king_is_attacked_at(replay->tables, &view, to, lane_numbers());
}

static ALWAYS_INLINE vmask may_mate(const struct shogi_replay *replay, struct move_lanes moves)
{
    const int side = replay->position.turn;
    const vmask checks = equal(moves.from, splat(SHOGI_DROP_ORIGIN + SHOGI_PAWN)) &
                         equal(moves.to, splat(replay->position.king[1 - side] + 1 - 2 * side));
    return checks && !opponent_king_can_step(replay) ? checks : 0;
}

/* Returns the moves that certainly leave the king safe. When a knight or two pieces give check,
 * only king moves are accepted. */
static ALWAYS_INLINE vmask leaves_king_safe(tables_ref tables, const struct mover_view *view,
                                            struct move_lanes moves)
{
    const vrays rays = rays_from(tables, view, view->king);
    const vrays pieces = rays & EACH_BYTE * THREAT_OBSTRUCTS;
    const vrays to_first = pieces ^ (pieces - 1);
    const __mmask8 checking = attacking(rays);
    const vbytes allowed_targets = (vbytes)_mm512_maskz_mov_epi64(checking, (vraw)to_first);
    const vbytes pins = (vbytes)_mm512_maskz_mov_epi64(attacking(rays & ~to_first), (vraw)to_first);

    const vbytes from_lane = look_up_square(tables->ray_lanes[view->king], moves.from);
    const vbytes to_lane = look_up_square(tables->ray_lanes[view->king], moves.to);
    const vmask leaves_pin = ~negative(from_lane) & nonzero(permute(pins, from_lane)) &
                             nonzero((from_lane ^ to_lane) & (uint8_t)-SHOGI_RAY_LENGTH);
    const unsigned checks =
        (unsigned)count_bits(checking) + 2 * knight_attacks(tables, view, view->king);
    const vmask answers = -(vmask)(checks == 0) | (-(vmask)(checks == 1) & ~negative(to_lane) &
                                                   nonzero(permute(allowed_targets, to_lane)));
    const vmask is_king = equal(moves.from, splat(view->king));
    return (is_king & ~king_is_attacked_at(tables, view, moves.to, to_lane)) |
           (~is_king & answers & ~leaves_pin);
}

/* Loads the candidates' moves, and returns true if any has a visit. Unused lanes get distinct
 * values that are no valid moves. */
static ALWAYS_INLINE bool load_moves(struct shogi_candidates candidates, vhalves *moves)
{
    const vmask is_there = _bzhi_u64(UINT64_MAX, (unsigned)candidates.count);
    const vhalves numbers = half_numbers();
    vraw all = {0};
    UNROLL_ON_HOST
    for (size_t i = 0; i < 2; i++) {
        vraw quarters[2];
        UNROLL_ON_HOST
        for (size_t j = 0; j < 2; j++) {
            const size_t first = (2 * i + j) * LANES / 4;
            quarters[j] = _mm512_maskz_loadu_epi32(
                (__mmask16)(is_there >> first),
                first < candidates.count ? candidates.bytes + first * SHOGI_CANDIDATE_SIZE
                                         : candidates.bytes);
            all |= quarters[j];
        }
        moves[i] = (vhalves)_mm512_mask_mov_epi16(
            (vraw)(numbers + (uint16_t)(SHOGI_MOVE_VALUES + i * HALVES)),
            (__mmask32)(is_there >> i * HALVES),
            _mm512_permutex2var_epi16(quarters[0], (vraw)(numbers * 2), quarters[1]));
    }
    return _mm512_cmpgt_epu32_mask(all, (vraw)splat_words(UINT16_MAX)) != 0;
}

/* Compares `turned` with `others` at each rotation from 1 to 16 lanes. The result has a lane of 0
 * if any two compared lanes were equal. */
static ALWAYS_INLINE vraw least_difference(vhalves turned, const vhalves *others, int other_count)
{
    vraw least[] = {(vraw)splat(1), (vraw)splat(1)};
#pragma GCC unroll 16
    for (int turn = 1; turn <= HALVES / 2; turn++) {
        const vraw moved =
            _mm512_permutexvar_epi16((vraw)(half_numbers() + (uint16_t)turn), (vraw)turned);
        UNROLL_ON_HOST
        for (int i = 0; i < other_count; i++)
            least[(turn + i) % 2] =
                _mm512_min_epu16(least[(turn + i) % 2], moved ^ (vraw)others[i]);
    }
    return _mm512_min_epu16(least[0], least[1]);
}

/* Compares all pairs of moves. */
static ALWAYS_INLINE bool has_repeat(const vhalves *moves, size_t count)
{
    const vraw least =
        count <= HALVES ? least_difference(moves[0], moves, 1)
                        : _mm512_min_epu16(_mm512_min_epu16(least_difference(moves[0], moves, 2),
                                                            least_difference(moves[1], moves, 2)),
                                           (vraw)(moves[0] ^ moves[1]));
    return _mm512_testn_epi16_mask(least, least) != 0;
}

/* A move with its top bit set is given an invalid destination, so that it stays undecided. */
static ALWAYS_INLINE struct move_lanes split_moves(const vhalves *moves, unsigned played)
{
    const vhalves late = (vhalves)_mm512_mask_set1_epi16(
        (vraw)moves[1], 1U << (PLAYED_LANE - HALVES), (short)played);
    const vbytes both[] = {(vbytes)moves[0], (vbytes)late};
    const vbytes low = look_up_128(both, lane_numbers() * 2);
    const vbytes high = look_up_128(both, lane_numbers() * 2 + 1);
    return (struct move_lanes){.from = count_where(negative(low), high + high) & INT8_MAX,
                               .to = pick(negative(high), splat(INT8_MAX), low & INT8_MAX),
                               .promotes = negative(high + high)};
}

struct shogi_prefiltered_moves shogi_move_prefilter_avx512(const struct shogi_replay *replay,
                                                           unsigned played,
                                                           struct shogi_candidates candidates)
{
    vhalves listed[2];
    /* A masked load from NULL is harmless, but takes longer than the rest of this function. */
    candidates.bytes = candidates.count ? candidates.bytes : replay->padded;
    const bool has_visits = load_moves(candidates, listed);
    const struct mover_view view = view_for(replay, replay->position.turn);
    const struct move_lanes moves = split_moves(listed, played);
    const vbytes type = look_up_128(view.movers, moves.from);
    const vmask passes = can_move(replay->tables, view.side, view.board, moves, type) &
                         destination_is_allowed(&view, moves, type) & ~may_mate(replay, moves) &
                         leaves_king_safe(replay->tables, &view, moves);
    return (struct shogi_prefiltered_moves){.undecided =
                                                _bzhi_u64(~passes, (unsigned)candidates.count),
                                            .played_is_undecided = !(passes >> PLAYED_LANE),
                                            .has_visits = has_visits,
                                            .has_repeat = has_repeat(listed, candidates.count)};
}
