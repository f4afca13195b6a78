/* Works with sets of squares, in place of a square at a time. The planes of a few positions are
 * laid end to end as bits, which then become floats in whole cache lines. */
#include "kernels/shogi/features_cpu.h"

#include <pthread.h>

#include "kernels/numeric/bits.h"
#include "kernels/shogi/move.h"

__extension__ typedef unsigned __int128 square_set;

#define ALL_SQUARES (((square_set)1 << SHOGI_SQUARES) - 1)
/* A larger batch has left the cache by the time it is used. */
#define LARGEST_CACHED (4 * MIB)

enum {
    GROUP = 16, /* Positions whose floats fill whole lines. */
    PIECE_CODES = 32,
    BOARD_BITS = BOARD_PLANES * SHOGI_SQUARES,
    FLAT_BITS = FLAT_PLANES * SHOGI_SQUARES,
    SLACK = sizeof(square_set),
};

static struct {
    square_set steps[PIECE_CODES][SHOGI_SQUARES];
    square_set rays[8][SHOGI_SQUARES];
    uint8_t slides[PIECE_CODES]; /* A bit for each direction. */
    uint8_t turned[2][256];
} tables;

static void build_tables(void)
{
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        for (int direction = 0; direction < 8; direction++) {
            const int file_step = shogi_file_step(direction);
            const int rank_step = shogi_rank_step(direction);
            for (int file = square / 9 + file_step, rank = square % 9 + rank_step;
                 shogi_on_board(file, rank); file += file_step, rank += rank_step)
                tables.rays[direction][square] |= (square_set)1 << (9 * file + rank);
        }
    }
    for (int byte = 0; byte < 256; byte++) {
        uint8_t board[SHOGI_SQUARES] = {0};
        board[SHOGI_SQUARES / 2] = (uint8_t)byte;
        for (int turn = 0; turn < 2; turn++)
            tables.turned[turn][byte] = (uint8_t)feature_piece(board, turn, SHOGI_SQUARES / 2);
    }
    for (int piece = 0; piece < PIECE_CODES; piece++) {
        for (int direction = 0; tables.turned[0][piece] && direction < 8; direction++)
            tables.slides[piece] |=
                (uint8_t)(shogi_moves_along(piece, direction, false) << direction);
        for (int from = 0; tables.turned[0][piece] && from < SHOGI_SQUARES; from++) {
            /* On a full board only steps and jumps reach. */
            uint8_t board[SHOGI_SQUARES];
            memset(board, piece, sizeof board);
            for (int to = 0; to < SHOGI_SQUARES; to++)
                tables.steps[piece][from] |=
                    (square_set)(shogi_reach(board, from, to) == SHOGI_REACHES) << to;
        }
    }
}

/* Directions from 4 on lead to higher squares. */
static inline square_set slide(int from, int direction, square_set occupied)
{
    const square_set ray = tables.rays[direction][from];
    const square_set blockers = ray & occupied;
    if (direction >= 4)
        return ray & (blockers ^ (blockers - 1));
    const uint64_t high = (uint64_t)(blockers >> 64);
    const int nearest = high ? 64 + highest_bit(high) : highest_bit((uint64_t)blockers | 1);
    return ray & ~tables.rays[direction][nearest];
}

static inline void add_piece(square_set *planes, int piece, int square, square_set occupied)
{
    square_set attacks = tables.steps[piece][square];
    for (unsigned left = tables.slides[piece]; left; left &= left - 1)
        attacks |= slide(square, trailing_zeros(left), occupied);
    square_set *counts = planes + BOARD_PLANES_OF_A_SIDE * shogi_side_of(piece) + FEATURE_COUNTS;
    planes[feature_plane_of(piece)] |= (square_set)1 << square;
    planes[feature_plane_of(piece) + FEATURE_ATTACKS] |= attacks;
    counts[2] |= counts[1] & attacks;
    counts[1] |= counts[0] & attacks;
    counts[0] |= attacks;
}

static void find_planes(const uint8_t *board, int turn, square_set *planes)
{
    uint8_t pieces[SHOGI_SQUARES + 7] = {0};
    uint8_t squares[SHOGI_SQUARES + 1];
    size_t count = 0;
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        pieces[square] = tables.turned[turn][board[turn ? SHOGI_SQUARES - 1 - square : square]];
        squares[count] = (uint8_t)square;
        count += pieces[square] != 0;
    }
    square_set occupied = 0;
    for (size_t at = 0; at < SHOGI_SQUARES; at += 8) {
        const uint64_t ones = UINT64_C(0x0101010101010101);
        const uint64_t taken = (load_le64(pieces + at) + 0x7f * ones) >> 7 & ones;
        occupied |= (square_set)(taken * UINT64_C(0x0102040810204080) >> 56) << at;
    }
    memset(planes, 0, BOARD_PLANES * sizeof *planes);
    for (size_t i = 0; i < count; i++)
        add_piece(planes, pieces[squares[i]], squares[i], occupied);
}

/* Appends planes to a string of bits. The byte at hand is carried along, as reading it back from
 * memory would wait for the store. */
struct pen {
    uint8_t *at;
    unsigned used;
    uint8_t carried;
};

static inline void write_plane(struct pen *pen, square_set plane)
{
    const uint64_t low = (uint64_t)plane << pen->used | pen->carried;
    const uint64_t high =
        (uint64_t)(plane >> 64) << pen->used | (uint64_t)plane >> 1 >> (63 - pen->used);
    store_le64(pen->at, low);
    store_le64(pen->at + 8, high);
    /* 81 bits are ten bytes and one. */
    const bool fills_byte = pen->used == 7;
    pen->carried = fills_byte ? 0 : (uint8_t)(high >> 16);
    pen->at += 10 + fills_byte;
    pen->used = (pen->used + 1) & 7;
}

static void write_position(const struct feature_job *job, size_t record, struct pen *board_pen,
                           struct pen *flat_pen)
{
    const int turn = job->turns[record] & 1;
    square_set planes[BOARD_PLANES];
    find_planes(job->boards + record * SHOGI_SQUARES, turn, planes);
    const bool is_in_check =
        (planes[SHOGI_KING - 1] & planes[BOARD_PLANES_OF_A_SIDE + FEATURE_COUNTS]) != 0;
    const uint64_t flat = feature_hand_planes(job->hands + record * 2 * SHOGI_HAND_KINDS, turn) |
                          (uint64_t)is_in_check << CHECK_PLANE;
    struct pen pen = *board_pen;
    for (size_t i = 0; i < BOARD_PLANES; i++)
        write_plane(&pen, planes[i]);
    *board_pen = pen;
    pen = *flat_pen;
    for (size_t i = 0; i < FLAT_PLANES; i++)
        write_plane(&pen, -(square_set)(flat >> i & 1) & ALL_SQUARES);
    *flat_pen = pen;
}

static void write_policy(const struct feature_job *job, size_t record)
{
    float *policy = memset(job->policies + record * SHOGI_LABELS, 0, SHOGI_LABELS * sizeof *policy);
    for (uint32_t i = job->policy_starts[record]; i < job->policy_starts[record + 1]; i++)
        policy[job->policy_labels[i]] = job->policy_shares[i];
}

void shogi_features_expand(enum simd_level simd, const struct feature_job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    const bool bypasses_cache =
        job->count * (BOARD_BITS + FLAT_BITS) * sizeof(float) > LARGEST_CACHED;
    uint8_t board_bits[GROUP * BOARD_BITS / 8 + SLACK];
    uint8_t flat_bits[GROUP * FLAT_BITS / 8 + SLACK];
    for (size_t first = 0; first < job->count; first += GROUP) {
        const size_t count = min_u64(GROUP, job->count - first);
        struct pen board_pen = {.at = board_bits};
        struct pen flat_pen = {.at = flat_bits};
        for (size_t i = first; i < first + count; i++)
            write_position(job, i, &board_pen, &flat_pen);
        bits_to_floats(simd, board_bits, count * BOARD_BITS, job->features1 + first * BOARD_BITS,
                       bypasses_cache);
        bits_to_floats(simd, flat_bits, count * FLAT_BITS, job->features2 + first * FLAT_BITS,
                       bypasses_cache);
    }
    for (size_t i = 0; job->policies && i < job->count; i++)
        write_policy(job, i);
}
