/* Look-up tables for CPUs with BMI2, whose PEXT instruction turns a bitboard into an index. They
 * are filled by the arithmetic that all other devices run. */
#ifndef KERNELS_CHESS_TABLES_H
#define KERNELS_CHESS_TABLES_H

#include "kernels/chess/position.h"

#if defined(__BMI2__) && !defined(__CUDACC__)
#include <immintrin.h>
#define CHESS_HAS_BMI2
#endif

enum chess_line {
    CHESS_FILE,
    CHESS_RANK,
    CHESS_RISING,
    CHESS_FALLING,
    CHESS_LINES,
};

struct chess_tables {
    struct {
        uint64_t lines[CHESS_LINES] __attribute__((aligned(64)));
        uint64_t knight, king;
        uint16_t slides[CHESS_LINES]; /* For each line, this square's offset into `slides`. */
    } squares[CHESS_SQUARES];
    uint8_t slides[8 * 256]; /* The attacks along a line, by position on it and by its occupancy. */

    /* These two are indexed by a byte of a .bin board. Byte N of an entry applies when the first N
     * bits of the board's byte finish a piece code from the previous byte. */
    uint64_t code_bits[256]; /* The bits that belong to piece codes. */
    uint64_t carried[256];   /* Eight times the N of the next byte. */
};

/* The tables are filled when the program is loaded. */
extern struct chess_tables chess_tables __attribute__((visibility("hidden")));

#endif
