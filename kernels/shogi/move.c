#include "kernels/shogi/move.h"

#include <pthread.h>

static shogi_label_table tables[2];

static void build_tables(void)
{
    for (int turn = SHOGI_BLACK; turn <= SHOGI_WHITE; turn++) {
        for (unsigned move = 0; move < COUNT_OF(tables[turn]); move++)
            tables[turn][move] = (uint16_t)shogi_label_entry(turn, move);
    }
}

const shogi_label_table *shogi_label_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return (const shogi_label_table *)tables;
}
