#include "kernels/shogi/move.h"

#include <pthread.h>

static shogi_label_table tables[2];

static int direction_plane(int files, int ranks)
{
    if (ranks == -2 && files * files == 1)
        return files > 0 ? 8 : 9;
    if (ranks == 0 && files != 0)
        return files > 0 ? 3 : 4;
    int sideways = files == 0 ? 0 : files > 0 ? 1 : 2;
    if (ranks < 0)
        return sideways;
    return ranks > 0 ? 5 + sideways : 7;
}

static int label_of(int turn, unsigned move)
{
    int from = shogi_move_from(move);
    int to = turn == SHOGI_BLACK ? shogi_move_to(move) : 80 - shogi_move_to(move);
    if (shogi_move_is_drop(move))
        return SHOGI_SQUARES * (20 + from - SHOGI_SQUARES) + to;
    if (turn == SHOGI_WHITE)
        from = 80 - from;
    int plane = direction_plane(to / 9 - from / 9, to % 9 - from % 9);
    return SHOGI_SQUARES * (move & SHOGI_APERY_PROMOTES ? plane + 10 : plane) + to;
}

static void build_tables(void)
{
    for (int turn = SHOGI_BLACK; turn <= SHOGI_WHITE; turn++) {
        for (unsigned move = 0; move < COUNT_OF(tables[turn]); move++) {
            bool labelled = shogi_move_in_range(move) && !shogi_move_is_missing(move);
            tables[turn][move] = (uint16_t)(labelled ? label_of(turn, move) : SHOGI_LABELS);
        }
    }
}

const shogi_label_table *shogi_label_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return (const shogi_label_table *)tables;
}
