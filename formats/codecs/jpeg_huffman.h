/* The Huffman tables of a JPEG, and the reading of their codes. */
#ifndef FORMATS_CODECS_JPEG_HUFFMAN_H
#define FORMATS_CODECS_JPEG_HUFFMAN_H

#include "base/bytes.h"

enum {
    MAX_CODE_BITS = 16,
    MAX_SYMBOLS = 256,
    SHORT_CODE_BITS = 9,
    /* An AC symbol has a count of zeros in its upper four bits. Its lower four bits give the size
     * of the value that follows the code. These two symbols have no value. */
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xf0,
    NO_SYMBOL = 0x100,

    MAX_SKIP_WIDTH = 12,
    SKIP_LENGTH_BITS = 6,
    SKIP_ENDS_BLOCK = 512, /* More than the coefficients that one entry can pass. */
};

/* A table as the file has it: how many codes there are of each length, and their symbols. */
struct huffman_definition {
    const uint8_t *counts, *symbols;
};

/* A table is kept from file to file, because most writers always use the same few. */
struct huffman_table {
    uint8_t counts[MAX_CODE_BITS], symbols[MAX_SYMBOLS];
    size_t symbol_count; /* 0 if the table holds nothing. */
    bool was_reused;
    uint8_t symbol_bits; /* All symbols, joined by a bitwise OR. */
    /* For each length, the first 16-bit number that starts with no code of at most that length, and
     * what turns a code into its symbol's index. */
    uint32_t limits[MAX_CODE_BITS + 1], offsets[MAX_CODE_BITS + 1];
    /* The symbol times 256 plus the code's length, or 0 if the code is longer. */
    uint16_t short_codes[1 << SHORT_CODE_BITS];
};

/* Passes several AC symbols and their values in one step. For each width w up to `width`, entry
 * 2^w + b describes the symbols whose codes lie within the w bits b, up to the end of a block. Its
 * lowest SKIP_LENGTH_BITS bits hold their length. The others hold the number of coefficients that
 * they pass, plus SKIP_ENDS_BLOCK if the last is END_OF_BLOCK. It is 0 if there is no such symbol.
 */
struct skip_table {
    unsigned width;
    uint16_t entries[2 << MAX_SKIP_WIDTH];
};

size_t huffman_symbol_count(const uint8_t *counts);
/* Returns false if the definition is invalid. If the table changes, `skips` is emptied. It is NULL
 * for a DC table. */
bool huffman_table_prepare(struct huffman_table *table, struct huffman_definition definition,
                           struct skip_table *skips);
/* Makes `skips` as wide as is worth the time for `data_size` bytes of codes. */
void skip_table_prepare(struct skip_table *skips, const struct huffman_table *table,
                        size_t data_size);

/* Reads bits from the highest to the lowest. The caller tests for the end of the data. */
struct bit_reader {
    const uint8_t *bytes;
    size_t position;
    /* At least the next 26 bits. A table lookup that uses them need not wait for a load. */
    uint64_t window;
};

/* Returns at least the next 57 bits. */
static ALWAYS_INLINE uint64_t peek_bits(const struct bit_reader *reader)
{
    return reverse_bytes(load_le64(reader->bytes + reader->position / 8)) << (reader->position % 8);
}

/* `count` must be below 32. */
static ALWAYS_INLINE void skip_bits(struct bit_reader *reader, unsigned count)
{
    reader->window = peek_bits(reader) << count;
    reader->position += count;
}

static ALWAYS_INLINE void skip_many_bits(struct bit_reader *reader, size_t count)
{
    reader->position += count;
    reader->window = peek_bits(reader);
}

/* Returns the `count` bits that follow the next `offset` bits. */
static ALWAYS_INLINE unsigned bits_after(const struct bit_reader *reader, unsigned offset,
                                         unsigned count)
{
    return (unsigned)(peek_bits(reader) << offset >> 1 >> (63 - count));
}

struct code {
    unsigned symbol, length;
};

/* Gives NO_SYMBOL if the next bits are no code. */
static ALWAYS_INLINE struct code peek_code(const struct bit_reader *reader,
                                           const struct huffman_table *table)
{
    const unsigned entry = table->short_codes[reader->window >> (64 - SHORT_CODE_BITS)];
    if (__builtin_expect(entry != 0, 1))
        return (struct code){entry >> 8, entry & 0xff};
    const uint32_t bits = (uint32_t)(reader->window >> (64 - MAX_CODE_BITS));
    if (bits >= table->limits[MAX_CODE_BITS])
        return (struct code){NO_SYMBOL, 0};
    unsigned length = SHORT_CODE_BITS + 1;
    for (unsigned shorter = length; shorter < MAX_CODE_BITS; shorter++)
        length += bits >= table->limits[shorter];
    const uint32_t index = (bits >> (MAX_CODE_BITS - length)) + table->offsets[length];
    return (struct code){table->symbols[index], length};
}

#endif
