/* Nothing here is a vector. The gain is from the instructions that count and deposit bits. */
#include "kernels/chess/loops.h"

const struct chess_kernels chess_avx2_kernels = CHESS_KERNELS;
