#include "kernels/crc32c.h"

#define REFLECTED_POLYNOMIAL 0x82f63b78U

enum {
    SLICES = 8,
};

/* effects[n][b] is the CRC contribution of byte b when n more bytes follow it (slicing-by-8). */
static uint32_t effects[SLICES][UINT8_MAX + 1];

__attribute__((constructor)) static void tabulate_effects(void)
{
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        uint32_t crc = byte;
        for (int slice = 0; slice < SLICES; slice++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? REFLECTED_POLYNOMIAL : 0);
            effects[slice][byte] = crc;
        }
    }
}

static uint32_t crc32c_portable(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (; size >= SLICES; bytes += SLICES, size -= SLICES) {
        const uint64_t word = load_le64(bytes) ^ crc;
        crc = 0;
        UNROLL_ON_HOST
        for (int i = 0; i < SLICES; i++)
            crc ^= effects[SLICES - 1 - i][word >> 8 * i & UINT8_MAX];
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ effects[0][(crc ^ bytes[i]) & UINT8_MAX];
    return ~crc;
}

uint32_t crc32c(enum simd_level level, const uint8_t *bytes, size_t size)
{
#ifdef __x86_64__
    if (level >= SIMD_AVX2)
        return crc32c_avx2(bytes, size);
#endif
    (void)level;
    return crc32c_portable(bytes, size);
}
