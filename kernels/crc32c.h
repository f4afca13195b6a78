/* Computes CRC-32C (Castagnoli), which differs from zlib's CRC-32. */
#ifndef KERNELS_CRC32C_H
#define KERNELS_CRC32C_H

#include "base/bytes.h"
#include "kernels/compute.h"

uint32_t crc32c(enum simd_level level, const uint8_t *bytes, size_t size);

/* Uses the CRC instruction of SSE 4.2, which every CPU with AVX2 has. */
uint32_t crc32c_avx2(const uint8_t *bytes, size_t size);

#endif
