/* Counts bits and sums bytes within 64-bit lanes. The including file first includes a header from
 * kernels/simd. */
#ifndef KERNELS_CHESS_LANES_BYTES_H
#define KERNELS_CHESS_LANES_BYTES_H

typedef uint64_t vboards __attribute__((vector_size(LANES)));

static ALWAYS_INLINE vbytes count_in_bytes(vbytes a)
{
    const vbytes counts = BYTE_TABLE(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return look_up(counts, a & 15) + look_up(counts, (vbytes)((vboards)a >> 4) & 15);
}

static ALWAYS_INLINE vboards add_bytes(vbytes a)
{
    return (vboards)INTRINSIC(sad_epu8)((vraw)a, (vraw)splat(0));
}

#endif
