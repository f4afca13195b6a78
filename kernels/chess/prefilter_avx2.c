/* This file uses no vectors. It is faster than the portable code because of POPCNT, PDEP and
 * PEXT. */
#include "kernels/chess/loops.h"

const struct chess_kernels chess_avx2_kernels = CHESS_KERNELS;
