/* Answers worked out ahead, for CPUs that can gather bits into an index. They are filled from the
 * arithmetic that every other device runs. */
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
        uint16_t slides[CHESS_LINES]; /* Where its place on each line starts in `slides`. */
    } squares[CHESS_SQUARES];
    uint8_t slides[8 * 256]; /* By the place on a line, and then by the line's pieces. */

    /* For a byte of a .bin board. Byte N holds for one whose first N bits end an earlier code. */
    uint64_t code_bits[256]; /* Which of its bits belong to pieces' codes. */
    uint64_t carried[256];   /* Eight times the N of the next byte. */
};

/* Filled when the program is loaded. */
extern struct chess_tables chess_tables __attribute__((visibility("hidden")));

#endif
