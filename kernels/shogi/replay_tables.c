#include "kernels/shogi/replay_tables.h"

#include <pthread.h>
#include <stdlib.h>

static struct shogi_replay_tables tables;

static void build_paths(void)
{
    uint16_t count = 1;
    for (int from = 0; from < SHOGI_SQUARES; from++) {
        for (int to = from + 1; to < SHOGI_SQUARES; to++) {
            const int files = to / 9 - from / 9;
            const int ranks = to % 9 - from % 9;
            const int distance = abs(files) > abs(ranks) ? abs(files) : abs(ranks);
            if (distance < 2 || (files && ranks && abs(files) != abs(ranks)))
                continue;
            for (int i = 1; i < distance; i++)
                tables.paths[count] |= tables.bits[from + i * ((to - from) / distance)];
            tables.path_of[from][to] = tables.path_of[to][from] = count++;
        }
    }
}

static void add_board_moves(int side, int type, int from, int to)
{
    static const enum shogi_move_pattern patterns[SHOGI_LAST_TYPE + 1] = {
        PATTERN_NONE,   PATTERN_PAWN, PATTERN_LANCE, PATTERN_KNIGHT, PATTERN_SILVER,
        PATTERN_BISHOP, PATTERN_ROOK, PATTERN_GOLD,  PATTERN_KING};
    const uint32_t entry = 1U << type | OBSTACLE_FRIEND << OBSTACLE_SHIFT |
                           (uint32_t)tables.path_of[from][to] << PATH_SHIFT;
    const int move = from << 7 | to;
    tables.origins[side][to][patterns[type]] |= patterns[type] ? tables.bits[from] : 0;
    if (!shogi_is_dead(shogi_piece(side, type), to))
        tables.moves[side][move] |= entry;
    if (type <= SHOGI_ROOK &&
        (shogi_ranks_ahead(side, from) <= 2 || shogi_ranks_ahead(side, to) <= 2))
        tables.moves[side][move | SHOGI_APERY_PROMOTES] |= entry;
}

static void add_moves(int side, int type)
{
    uint8_t board[SHOGI_SQUARES] = {0};
    for (int from = 0; from < SHOGI_SQUARES; from++) {
        board[from] = (uint8_t)shogi_piece(side, type);
        for (int to = 0; to < SHOGI_SQUARES; to++) {
            if (shogi_reach(board, from, to) == SHOGI_REACHES)
                add_board_moves(side, type, from, to);
        }
        board[from] = 0;
    }
    const uint32_t obstacles =
        OBSTACLE_PIECE | (type == SHOGI_PAWN ? OBSTACLE_PAWN_FILE | OBSTACLE_BEFORE_KING : 0);
    for (int to = 0; type <= SHOGI_GOLD && to < SHOGI_SQUARES; to++) {
        if (!shogi_is_dead(shogi_piece(side, type), to))
            tables.moves[side][(SHOGI_DROP_ORIGIN + type) << 7 | to] =
                1U << type | obstacles << OBSTACLE_SHIFT;
    }
}

static void add_headings(int type)
{
    static const struct {
        int8_t step;
        uint8_t heading;
    } ways[] = {{-1, HEADING_AHEAD},     {8, HEADING_AHEAD_SIDE}, {9, HEADING_SIDE},
                {10, HEADING_BACK_SIDE}, {1, HEADING_BACK},       {7, HEADING_JUMP}};
    const int centre = SHOGI_SQUARES / 2;
    uint8_t board[SHOGI_SQUARES] = {0};
    board[centre] = (uint8_t)shogi_piece(SHOGI_BLACK, type);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (shogi_reach(board, centre, centre + ways[i].step) == SHOGI_REACHES)
            tables.steps[type] |= ways[i].heading;
        if (shogi_reach(board, centre, centre + 2 * ways[i].step) == SHOGI_REACHES)
            tables.slides[type] |= ways[i].heading;
    }
    tables.ranks_needed[type] = SHOGI_RANKS_NEEDED(type);
}

static void build_rays(void)
{
    memset(tables.rays, SHOGI_SQUARES, sizeof tables.rays);
    memset(tables.ray_lanes, UINT8_MAX, sizeof tables.ray_lanes);
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        for (int lane = 0; lane < SHOGI_RAY_LANES; lane++) {
            const int distance = lane % SHOGI_RAY_LENGTH + 1;
            const int file = square / 9 + distance * shogi_file_step(lane / SHOGI_RAY_LENGTH);
            const int rank = square % 9 + distance * shogi_rank_step(lane / SHOGI_RAY_LENGTH);
            if (!shogi_on_board(file, rank))
                continue;
            tables.rays[square][lane] = (uint8_t)(9 * file + rank);
            tables.ray_lanes[square][9 * file + rank] = (uint8_t)lane;
        }
    }
}

static void add_threats(int side)
{
    /* These are indexed by the direction in which Black attacks. */
    static const uint8_t steps[SHOGI_RAYS] = {THREAT_STEP_AHEAD_SIDE,   THREAT_STEP_SIDE_OR_BACK,
                                              THREAT_STEP_BACK_SIDE,    THREAT_STEP_AHEAD,
                                              THREAT_STEP_SIDE_OR_BACK, THREAT_STEP_AHEAD_SIDE,
                                              THREAT_STEP_SIDE_OR_BACK, THREAT_STEP_BACK_SIDE};
    static const uint8_t slides[SHOGI_RAYS] = {THREAT_SLIDE_DIAGONAL,     THREAT_SLIDE_SIDE_OR_BACK,
                                               THREAT_SLIDE_DIAGONAL,     THREAT_SLIDE_AHEAD,
                                               THREAT_SLIDE_SIDE_OR_BACK, THREAT_SLIDE_DIAGONAL,
                                               THREAT_SLIDE_SIDE_OR_BACK, THREAT_SLIDE_DIAGONAL};
    for (int lane = 0; lane < SHOGI_RAY_LANES; lane++) {
        const int ray = lane / SHOGI_RAY_LENGTH;
        const int way = side == SHOGI_BLACK ? ray : SHOGI_RAYS - 1 - ray;
        tables.ray_threats[side][lane] =
            THREAT_OBSTRUCTS | (lane % SHOGI_RAY_LENGTH ? slides[way] : steps[way]);
    }
    for (int type = SHOGI_PAWN; type <= SHOGI_LAST_TYPE; type++) {
        const int black = shogi_piece(SHOGI_BLACK, type);
        uint8_t threats = THREAT_OBSTRUCTS;
        for (int way = 0; way < SHOGI_RAYS; way++)
            threats |= (shogi_moves_along(black, way, true) ? steps[way] : 0) |
                       (shogi_moves_along(black, way, false) ? slides[way] : 0);
        tables.threats[side][shogi_piece(1 - side, type)] = threats;
        tables.threats[side][shogi_piece(side, type)] = type == SHOGI_KING ? 0 : THREAT_OBSTRUCTS;
    }
}

static void build_tables(void)
{
    for (int square = 0; square < SHOGI_SQUARES; square++)
        tables.bits[square] = (shogi_squares)1 << square;
    build_paths();
    build_rays();
    for (int type = SHOGI_PAWN; type <= SHOGI_LAST_TYPE; type++)
        add_headings(type);
    uint64_t key = 1;
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        add_threats(side);
        for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++)
            tables.hand_places[side][kind] =
                (uint8_t)(offsetof(struct shogi_position, hands) + (size_t)side * SHOGI_HAND_KINDS +
                          (size_t)shogi_hand_index(kind));
        for (int type = SHOGI_PAWN; type <= SHOGI_LAST_TYPE; type++) {
            add_moves(side, type);
            for (int square = 0; square <= SHOGI_SQUARES; square++) {
                key = (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9) + 1;
                tables.keys[shogi_piece(side, type)][square] = key ^ key >> 32;
            }
        }
    }
}

const struct shogi_replay_tables *shogi_replay_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return &tables;
}
