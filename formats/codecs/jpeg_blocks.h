/* Passes over one block's data in each kind of scan, following annexes F and G of the standard.
 * Each function returns false for data that no correct writer makes. */
#ifndef FORMATS_CODECS_JPEG_BLOCKS_H
#define FORMATS_CODECS_JPEG_BLOCKS_H

#include "formats/codecs/jpeg_huffman.h"

enum {
    LAST_COEFFICIENT = 63,
    /* No function here reads further than this, whatever the data are. */
    MAX_BLOCK_BYTES = 320,
    /* A larger coefficient might overflow libjpeg's 16 bits when later scans refine it. */
    MAX_COEFFICIENT_BITS = 14,
};

/* Adds the next difference to `dc`. The table's symbols must be below 16. */
static ALWAYS_INLINE bool read_dc(struct bit_reader *reader, const struct huffman_table *table,
                                  int *dc)
{
    const struct code code = peek_code(reader, table);
    if (code.symbol == NO_SYMBOL)
        return false;
    const int bits = (int)bits_after(reader, code.length, code.symbol);
    const int all = (1 << code.symbol) - 1;
    skip_bits(reader, code.length + code.symbol);
    *dc += bits - (all & -(2 * bits <= all)); /* A value that starts with a zero is negative. */
    return *dc >= INT16_MIN && *dc <= INT16_MAX;
}

/* Passes over the 63 AC coefficients of a sequential scan. */
static ALWAYS_INLINE bool skip_ac(struct bit_reader *reader, const struct huffman_table *table,
                                  const uint16_t *skips, unsigned skip_shift)
{
    unsigned later = LAST_COEFFICIENT - 1; /* How many coefficients follow the next one. */
    for (;;) {
        const unsigned entry = skips[reader->window >> skip_shift];
        const unsigned length = entry % (1 << SKIP_LENGTH_BITS), passed = entry >> SKIP_LENGTH_BITS;
        if (__builtin_expect(passed - 1 < later, 1)) {
            skip_bits(reader, length);
            later -= passed;
            continue;
        }
        if (__builtin_expect(passed - SKIP_ENDS_BLOCK <= later, 1)) {
            skip_bits(reader, length);
            return true;
        }
        /* The code is long, or the entry reaches the last coefficient. The block then ends without
         * END_OF_BLOCK, and the entry may include bits of the next block. */
        const struct code code = peek_code(reader, table);
        const unsigned zeros = code.symbol >> 4, size = code.symbol & 15;
        skip_bits(reader, code.length + size);
        if (size == 0 && code.symbol != SIXTEEN_ZEROS)
            return code.symbol == END_OF_BLOCK;
        if (zeros >= later)
            return zeros == later;
        later -= zeros + 1;
    }
}

/* The coefficients that a progressive scan covers, and the bit down to which it gives them. */
struct band {
    unsigned first, last, low_bit;
};

/* In a progressive scan, one code ends the band in a run of blocks. Returns their number. */
static ALWAYS_INLINE size_t read_block_run(struct bit_reader *reader, struct code code)
{
    const unsigned size = code.symbol >> 4;
    const size_t count = ((size_t)1 << size) + bits_after(reader, code.length, size);
    skip_bits(reader, code.length + size);
    return count;
}

/* Passes over a band's first scan. `nonzero` gets a bit for each coefficient that is not zero.
 * `ended_blocks` counts the coming blocks whose band an earlier code has ended. */
static ALWAYS_INLINE bool skip_band(struct bit_reader *reader, const struct huffman_table *table,
                                    struct band band, uint64_t *nonzero, size_t *ended_blocks)
{
    if (*ended_blocks > 0) {
        --*ended_blocks;
        return true;
    }
    uint64_t found = 0;
    for (unsigned at = band.first; at <= band.last; at++) {
        const struct code code = peek_code(reader, table);
        const unsigned size = code.symbol & 15;
        if (size == 0 && code.symbol < SIXTEEN_ZEROS) {
            *ended_blocks = read_block_run(reader, code) - 1;
            break;
        }
        at += code.symbol >> 4;
        if (code.symbol == NO_SYMBOL || at > band.last ||
            size + band.low_bit > MAX_COEFFICIENT_BITS)
            return false;
        found |= (uint64_t)(size > 0) << at;
        skip_bits(reader, code.length + size);
    }
    *nonzero |= found;
    return true;
}

/* Passes over a later scan of a band. Its codes count only the coefficients that are still zero.
 * Each other coefficient that they pass takes one more bit. */
static ALWAYS_INLINE bool skip_refinement(struct bit_reader *reader,
                                          const struct huffman_table *table, struct band band,
                                          uint64_t *nonzero, size_t *ended_blocks)
{
    const uint64_t in_band = UINT64_MAX << band.first & UINT64_MAX >> (63 - band.last);
    uint64_t known = *nonzero, zeros = ~known & in_band;
    unsigned at = band.first;
    while (*ended_blocks == 0 && at <= band.last) {
        const struct code code = peek_code(reader, table);
        const unsigned run = code.symbol >> 4, size = code.symbol & 15;
        if (size == 0 && code.symbol < SIXTEEN_ZEROS) {
            *ended_blocks = read_block_run(reader, code);
            break;
        }
        for (unsigned i = 0; i < run; i++)
            zeros &= zeros - 1;
        if (code.symbol == NO_SYMBOL || size > 1 || zeros == 0)
            return false;
        const unsigned target = (unsigned)trailing_zeros(zeros);
        skip_many_bits(reader, code.length + size + (target - at - run));
        known |= (uint64_t)size << target;
        zeros &= zeros - 1;
        at = target + 1;
    }
    *nonzero = known;
    if (*ended_blocks > 0) {
        --*ended_blocks;
        skip_many_bits(reader, (size_t)count_bits((known & in_band) >> at));
    }
    return true;
}

#endif
