#include <immintrin.h>

#include "kernels/crc32c.h"

uint32_t crc32c_avx2(const uint8_t *bytes, size_t size)
{
    uint64_t crc = UINT32_MAX;
    for (; size >= sizeof crc; bytes += sizeof crc, size -= sizeof crc)
        crc = _mm_crc32_u64(crc, load_le64(bytes));
    for (size_t i = 0; i < size; i++)
        crc = _mm_crc32_u8((uint32_t)crc, bytes[i]);
    return ~(uint32_t)crc;
}
