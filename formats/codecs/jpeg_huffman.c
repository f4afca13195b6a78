#include "formats/codecs/jpeg_huffman.h"

enum {
    MIN_SKIP_WIDTH = 6,
};

size_t huffman_symbol_count(const uint8_t *counts)
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_CODE_BITS; i++)
        count += counts[i];
    return count;
}

/* Numbers the codes as annex C of the standard does. */
static bool assign_codes(struct huffman_table *table)
{
    uint32_t code = 0, index = 0;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++, code *= 2) {
        table->offsets[length] = index - code;
        index += table->counts[length - 1];
        code += table->counts[length - 1];
        if (code >= 1U << length) /* No code may consist of ones alone. */
            return false;
        table->limits[length] = code << (MAX_CODE_BITS - length);
    }
    return true;
}

static void list_short_codes(struct huffman_table *table)
{
    memset(table->short_codes, 0, sizeof table->short_codes);
    uint16_t *out = table->short_codes;
    const uint8_t *symbol = table->symbols;
    for (unsigned length = 1; length <= SHORT_CODE_BITS; length++) {
        const size_t copies = (size_t)1 << (SHORT_CODE_BITS - length);
        for (size_t i = 0; i < table->counts[length - 1]; i++, out += copies) {
            const uint16_t entry = (uint16_t)(*symbol++ << 8 | length);
            for (size_t copy = 0; copy < copies; copy++)
                out[copy] = entry;
        }
    }
}

bool huffman_table_prepare(struct huffman_table *table, struct huffman_definition definition,
                           struct skip_table *skips)
{
    const size_t count = huffman_symbol_count(definition.counts);
    if (count == 0 || count > MAX_SYMBOLS)
        return false;
    table->was_reused = count == table->symbol_count &&
                        memcmp(table->counts, definition.counts, MAX_CODE_BITS) == 0 &&
                        memcmp(table->symbols, definition.symbols, count) == 0;
    if (table->was_reused)
        return true;
    if (skips)
        skips->width = 0;
    table->symbol_count = 0;
    memcpy(table->counts, definition.counts, MAX_CODE_BITS);
    memcpy(table->symbols, definition.symbols, count);
    if (!assign_codes(table))
        return false;
    list_short_codes(table);
    table->symbol_bits = 0;
    for (size_t i = 0; i < count; i++)
        table->symbol_bits |= definition.symbols[i];
    table->symbol_count = count;
    return true;
}

/* Fills the entries that start with one code, after which `spare` bits of the width remain. What
 * follows the symbol's value is found among the entries of a smaller width. */
static void fill_skips(const uint16_t *entries, unsigned symbol, unsigned length, unsigned spare,
                       uint16_t *restrict out)
{
    const unsigned size = symbol & 15;
    const bool has_coefficients = size > 0 || symbol == SIXTEEN_ZEROS;
    const unsigned passed = has_coefficients ? (symbol >> 4) + 1 : SKIP_ENDS_BLOCK;
    const uint16_t first = has_coefficients || symbol == END_OF_BLOCK
                               ? (uint16_t)(passed << SKIP_LENGTH_BITS | (length + size))
                               : 0;
    const size_t count = (size_t)1 << spare;
    if (!has_coefficients || size >= spare) {
        for (size_t i = 0; i < count; i++)
            out[i] = first;
        return;
    }
    const size_t rest = count >> size;
    for (size_t start = 0; start < count; start += rest) {
        for (size_t i = 0; i < rest; i++)
            out[start + i] = (uint16_t)(first + entries[rest + i]);
    }
}

void skip_table_prepare(struct skip_table *skips, const struct huffman_table *table,
                        size_t data_size)
{
    while (
        skips->width < MIN_SKIP_WIDTH ||
        (skips->width < MAX_SKIP_WIDTH && (table->was_reused || data_size >> skips->width > 8))) {
        const unsigned width = ++skips->width;
        uint16_t *out = skips->entries + (1 << width);
        const uint16_t *end = out + (1 << width);
        const uint8_t *symbol = table->symbols;
        for (unsigned length = 1; length <= width; length++) {
            for (size_t i = 0; i < table->counts[length - 1]; i++, out += 1 << (width - length))
                fill_skips(skips->entries, *symbol++, length, width - length, out);
        }
        memset(out, 0, (size_t)(end - out) * sizeof *out);
    }
}
