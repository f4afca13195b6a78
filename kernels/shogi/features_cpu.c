/* Computes the input planes on the CPU with bitboards. The planes of a group of positions are
 * concatenated as bits, and then expanded to floats a whole cache line at a time. */
#include "kernels/shogi/features_cpu.h"

#include <pthread.h>

#include "kernels/numeric/bits.h"
#include "kernels/shogi/move.h"
#include "kernels/shogi/replay.h"

/* If the output is larger than a core's own cache, it is faster to bypass the cache. */
#define MAX_CACHED (512 * KIB)

enum {
    GROUP = 16, /* The floats of this many positions fill whole cache lines. */
    PIECE_CODES = 32,
    BOARD_BITS = BOARD_PLANES * SHOGI_SQUARES,
    SLACK = sizeof(shogi_squares),
    LINES_FOR_A_PIECE = 16, /* A position has about 600 cache lines, and up to 40 pieces. */
};

static struct {
    shogi_squares steps[PIECE_CODES][SHOGI_SQUARES];
    shogi_squares rays[8][SHOGI_SQUARES];
    uint8_t slides[PIECE_CODES]; /* A bit for each direction. */
    uint8_t turned[2][256];
    uint8_t flat[256][SHOGI_SQUARES]; /* Expands 8 bits to 8 planes of all 0 or all 1. */
} tables;

static void build_tables(void)
{
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        for (int direction = 0; direction < 8; direction++) {
            const int file_step = shogi_file_step(direction);
            const int rank_step = shogi_rank_step(direction);
            for (int file = square / 9 + file_step, rank = square % 9 + rank_step;
                 shogi_on_board(file, rank); file += file_step, rank += rank_step)
                tables.rays[direction][square] |= (shogi_squares)1 << (9 * file + rank);
        }
    }
    for (int byte = 0; byte < 256; byte++) {
        uint8_t board[SHOGI_SQUARES] = {0};
        board[SHOGI_SQUARES / 2] = (uint8_t)byte;
        for (int turn = 0; turn < 2; turn++)
            tables.turned[turn][byte] = (uint8_t)feature_piece(board, turn, SHOGI_SQUARES / 2);
        for (int bit = 0; bit < 8 * SHOGI_SQUARES; bit++)
            tables.flat[byte][bit / 8] |= (uint8_t)((byte >> bit / SHOGI_SQUARES & 1) << bit % 8);
    }
    for (int piece = 0; piece < PIECE_CODES; piece++) {
        for (int direction = 0; tables.turned[0][piece] && direction < 8; direction++)
            tables.slides[piece] |=
                (uint8_t)(shogi_moves_along(piece, direction, false) << direction);
        for (int from = 0; tables.turned[0][piece] && from < SHOGI_SQUARES; from++) {
            /* On a full board a piece reaches only the squares that it steps or jumps to. */
            uint8_t board[SHOGI_SQUARES];
            memset(board, piece, sizeof board);
            for (int to = 0; to < SHOGI_SQUARES; to++)
                tables.steps[piece][from] |=
                    (shogi_squares)(shogi_reach(board, from, to) == SHOGI_REACHES) << to;
        }
    }
}

/* Returns the squares up to and including the first blocker. Directions 4 to 7 lead to higher
 * square numbers. */
static inline shogi_squares slide(int from, int direction, shogi_squares occupied)
{
    const shogi_squares ray = tables.rays[direction][from];
    const shogi_squares blockers = ray & occupied;
    if (direction >= 4)
        return ray & (blockers ^ (blockers - 1));
    const uint64_t high = (uint64_t)(blockers >> 64);
    const int nearest = high ? 64 + highest_bit(high) : highest_bit((uint64_t)blockers | 1);
    return ray & ~tables.rays[direction][nearest];
}

static inline void add_piece(shogi_squares *planes, int piece, int square, shogi_squares occupied)
{
    shogi_squares attacks = tables.steps[piece][square];
    for (unsigned left = tables.slides[piece]; left; left &= left - 1)
        attacks |= slide(square, trailing_zeros(left), occupied);
    shogi_squares *counts = planes + BOARD_PLANES_OF_A_SIDE * shogi_side_of(piece) + FEATURE_COUNTS;
    planes[feature_plane_of(piece)] |= (shogi_squares)1 << square;
    planes[feature_plane_of(piece) + FEATURE_ATTACKS] |= attacks;
    counts[2] |= counts[1] & attacks;
    counts[1] |= counts[0] & attacks;
    counts[0] |= attacks;
}

/* The bits of the previous group that have not been written as floats yet. Memory is slower than
 * the computation, so they are written a little at a time while the next group is computed. */
struct pending_output {
    bit_expander *expand;
    bool bypasses_cache;
    struct pending_run {
        const uint8_t *bits;
        float *out;
        size_t lines;
    } runs[2];
};

static inline void write_pending(struct pending_output *pending_output, size_t most_lines)
{
    struct pending_run *pending_run = &pending_output->runs[pending_output->runs[0].lines == 0];
    const size_t lines = min_u64(most_lines, pending_run->lines);
    if (lines == 0)
        return;
    pending_output->expand(pending_run->bits, lines, pending_run->out,
                           pending_output->bypasses_cache);
    *pending_run = (struct pending_run){.bits = pending_run->bits + lines * FLOATS_IN_A_LINE / 8,
                                        .out = pending_run->out + lines * FLOATS_IN_A_LINE,
                                        .lines = pending_run->lines - lines};
}

static void write_all_pending(struct pending_output *pending_output)
{
    write_pending(pending_output, SIZE_MAX);
    write_pending(pending_output, SIZE_MAX);
}

static void find_planes(const uint8_t *board, int turn, shogi_squares *planes,
                        struct pending_output *pending_output)
{
    uint8_t pieces[SHOGI_SQUARES + 7] = {0};
    uint8_t squares[SHOGI_SQUARES + 1];
    size_t count = 0;
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        pieces[square] = tables.turned[turn][board[turn ? SHOGI_SQUARES - 1 - square : square]];
        squares[count] = (uint8_t)square;
        count += pieces[square] != 0;
    }
    shogi_squares occupied = 0;
    for (size_t at = 0; at < SHOGI_SQUARES; at += 8) {
        const uint64_t ones = UINT64_C(0x0101010101010101);
        const uint64_t taken = (load_le64(pieces + at) + 0x7f * ones) >> 7 & ones;
        occupied |= (shogi_squares)(taken * UINT64_C(0x0102040810204080) >> 56) << at;
    }
    memset(planes, 0, BOARD_PLANES * sizeof *planes);
    for (size_t i = 0; i < count; i++) {
        add_piece(planes, pieces[squares[i]], squares[i], occupied);
        write_pending(pending_output, LINES_FOR_A_PIECE);
    }
}

/* Concatenates eight planes of 81 bits into 81 bytes. */
static inline void join_planes(const shogi_squares *planes, uint8_t *bytes)
{
    uint64_t carried = 0;
    UNROLL_ON_HOST
    for (unsigned i = 0; i < 8; i++) {
        const shogi_squares shifted = planes[i] << i;
        store_le64(bytes + 10 * i, (uint64_t)shifted | carried);
        store_le64(bytes + 10 * i + 8, (uint64_t)(shifted >> 64));
        carried = (uint64_t)(shifted >> 80);
    }
}

struct group {
    shogi_squares planes[GROUP * BOARD_PLANES];
    uint8_t flat_planes[GROUP * MAX_FLAT_PLANES / 8 + SLACK];
    uint8_t board_bits[GROUP * BOARD_BITS / 8 + SLACK];
    uint8_t flat_bits[GROUP * MAX_FLAT_PLANES * SHOGI_SQUARES / 8];
};

/* Puts up to 64 bits after the group's first `place` bits, and zeros after them. */
static void append_flat_planes(struct group *group, size_t place, uint64_t planes)
{
    uint8_t *at = group->flat_planes + place / 8;
    const shogi_squares bits = (shogi_squares)planes << place % 8 | (*at & ((1U << place % 8) - 1));
    memcpy(at, &bits, sizeof bits);
}

static void add_position(const struct feature_job *job, size_t record, struct group *group,
                         struct pending_output *pending_output)
{
    const int turn = job->turns[record] & 1;
    shogi_squares *planes = group->planes + record % GROUP * BOARD_PLANES;
    find_planes(job->boards + record * SHOGI_SQUARES, turn, planes, pending_output);
    const bool is_in_check =
        (planes[SHOGI_KING - 1] & planes[BOARD_PLANES_OF_A_SIDE + FEATURE_COUNTS]) != 0;
    const uint64_t flat = feature_hand_planes(job->hands + record * 2 * SHOGI_HAND_KINDS, turn) |
                          (uint64_t)is_in_check << CHECK_PLANE;
    const size_t place = record % GROUP * feature_flat_planes(job);
    append_flat_planes(group, place, flat);
    if (job->entering_planes)
        append_flat_planes(group, place + FLAT_PLANES, job->entering_planes[record]);
}

static void finish_group(const struct feature_job *job, size_t first, size_t count,
                         struct group *group, struct pending_output *pending_output)
{
    const size_t flat_bits = (size_t)feature_flat_planes(job) * SHOGI_SQUARES;
    write_all_pending(pending_output);
    for (size_t i = 0; i < GROUP * BOARD_PLANES / 8; i++)
        join_planes(group->planes + 8 * i, group->board_bits + i * SHOGI_SQUARES);
    for (size_t i = 0; i < (size_t)GROUP / 8 * feature_flat_planes(job); i++)
        memcpy(group->flat_bits + i * SHOGI_SQUARES, tables.flat[group->flat_planes[i]],
               SHOGI_SQUARES);
    pending_output->runs[0] =
        (struct pending_run){.bits = group->board_bits,
                             .out = job->features1 + first * BOARD_BITS,
                             .lines = (count * BOARD_BITS - 1) / FLOATS_IN_A_LINE + 1};
    pending_output->runs[1] =
        (struct pending_run){.bits = group->flat_bits,
                             .out = job->features2 + first * flat_bits,
                             .lines = (count * flat_bits - 1) / FLOATS_IN_A_LINE + 1};
}

static void write_policy(const struct feature_job *job, size_t record)
{
    float *policy = memset(job->policies + record * SHOGI_LABELS, 0, SHOGI_LABELS * sizeof *policy);
    for (uint32_t i = job->policy_starts[record]; i < job->policy_starts[record + 1]; i++)
        policy[job->policy_labels[i]] = job->policy_probabilities[i];
}

void shogi_features_expand(enum simd_level simd, const struct feature_job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    struct pending_output pending_output = {
        .expand = bit_expander_for(simd),
        .bypasses_cache =
            job->count * (BOARD_PLANES + feature_flat_planes(job)) * SHOGI_SQUARES * sizeof(float) >
            MAX_CACHED};
    struct group group = {0};
    for (size_t first = 0; first < job->count; first += GROUP) {
        const size_t count = min_u64(GROUP, job->count - first);
        for (size_t i = first; i < first + count; i++)
            add_position(job, i, &group, &pending_output);
        finish_group(job, first, count, &group, &pending_output);
    }
    write_all_pending(&pending_output);
    bits_fence();
    for (size_t i = 0; job->policies && i < job->count; i++)
        write_policy(job, i);
}
