#include "kernels/shogi/move_prefilter.h"
#include "kernels/simd/avx2.h"

typedef const shogi_squares *occupancy;

#include "kernels/shogi/move_prefilter_lanes.h"

/* Looks up an origin or a destination. Values beyond the squares and the drop origins give 0. */
static ALWAYS_INLINE vbytes look_up_end(const uint8_t *table, vbytes end)
{
    vbytes found = {0};
    UNROLL_ON_HOST
    for (int first = 0; first <= SHOGI_DROP_ORIGIN; first += 16)
        found |= look_up_in(
            table + first, (vbytes)_mm256_adds_epu8((vraw)(end ^ splat(first)), (vraw)splat(0x70)));
    return found;
}

static ALWAYS_INLINE vbytes occupant(occupancy board, vbytes square)
{
    return look_up_in(board, (vbytes)_mm256_srli_epi16((vraw)square, 3) & 15) &
           look_up(BYTE_TABLE(1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128), square);
}

/* A move with its top bit set is given an invalid origin, so that it stays undecided. */
static ALWAYS_INLINE struct move_lanes load_moves(const uint8_t *candidates, size_t count)
{
    __m256i eighths[4];
    UNROLL_ON_HOST
    for (int i = 0; i < 4; i++) {
        const __m256i is_there = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count - 8 * i),
                                                    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        const uint8_t *first = candidates + min_u64(8 * (size_t)i, count) * SHOGI_CANDIDATE_SIZE;
        eighths[i] = _mm256_and_si256(_mm256_maskload_epi32((const int *)first, is_there),
                                      _mm256_set1_epi32(UINT16_MAX));
    }
    const __m256i early = _mm256_packus_epi32(eighths[0], eighths[1]);
    const __m256i late = _mm256_packus_epi32(eighths[2], eighths[3]);
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const __m256i seven_bits = _mm256_set1_epi16(INT8_MAX);
    const vbytes high = (vbytes)_mm256_permutevar8x32_epi32(
        _mm256_packus_epi16(_mm256_srli_epi16(early, 7), _mm256_srli_epi16(late, 7)), order);
    const vbytes low = (vbytes)_mm256_permutevar8x32_epi32(
        _mm256_packus_epi16(early & seven_bits, late & seven_bits), order);
    return (struct move_lanes){.from = high & INT8_MAX, .to = low, .promotes = negative(high)};
}

uint32_t shogi_move_prefilter_avx2(const struct shogi_move_prefilter *prefilter,
                                   const uint8_t *candidates, size_t count)
{
    const struct move_lanes moves = load_moves(candidates, count);
    const vbytes type = look_up_end(prefilter->movers, moves.from);
    const vbytes to_drops = OBSTACLE_PIECE | keep(equal(type, splat(SHOGI_PAWN)),
                                                  splat(OBSTACLE_PAWN_FILE | OBSTACLE_BEFORE_KING));
    const vbytes obstacles = look_up_end(prefilter->obstacles, moves.to) &
                             pick(drops(moves), to_drops, splat(OBSTACLE_FRIEND));
    const vmask passes =
        ~nonzero(obstacles) & nonzero(occupant(&prefilter->allowed_targets, moves.to)) &
        can_move(prefilter->tables, prefilter->side, &prefilter->occupied, moves, type);
    return _bzhi_u32(~(uint32_t)lane_bits(passes), (unsigned)count);
}
