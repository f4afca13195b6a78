#include "formats/codecs/jpeg_scan.h"

enum {
    FIRST_RESTART_MARKER = 0xd0,
    RESTART_MARKERS = 8,
};

/* What is carried from block to block until the next restart marker. */
struct interval {
    struct bit_reader reader;
    int dc[MAX_SCAN_CHANNELS];
    size_t ended_blocks;
};

/* Copies the data up to the next marker, without the zero that a writer puts after each FF. Returns
 * the end of the copy, or NULL if there is no marker. */
static uint8_t *unstuff(struct span *data, uint8_t *out)
{
    for (;;) {
        const uint8_t *found = memchr(data->at, 0xff, span_size(*data));
        if (!found || found + 1 == data->end)
            return NULL;
        memcpy(out, data->at, (size_t)(found + 1 - data->at));
        out += found - data->at;
        data->at = found;
        if (found[1] != 0)
            return out;
        out++;
        data->at += 2;
    }
}

static ALWAYS_INLINE bool walk_unit(const struct scan *scan, enum scan_kind kind,
                                    struct interval *interval, size_t unit, int16_t *dc_terms)
{
    struct bit_reader *reader = &interval->reader;
    if (kind == SCAN_AC || kind == SCAN_AC_REFINEMENT) {
        const struct huffman_table *table = scan->blocks[0].ac_table;
        uint64_t *nonzero = &scan->nonzero[unit];
        return kind == SCAN_AC
                   ? skip_band(reader, table, scan->band, nonzero, &interval->ended_blocks)
                   : skip_refinement(reader, table, scan->band, nonzero, &interval->ended_blocks);
    }
    const int scale = kind == SCAN_SEQUENTIAL ? 1 : 1 << scan->band.low_bit;
    const struct unit_block *end = scan->blocks + scan->block_count;
    for (const struct unit_block *block = scan->blocks; block < end; block++) {
        if (kind == SCAN_DC_REFINEMENT) {
            const int bit = (int)(reader->window >> 63) * scale;
            if (block->channel == 0)
                dc_terms[block->dc_offset] = (int16_t)(dc_terms[block->dc_offset] | bit);
            skip_bits(reader, 1);
            continue;
        }
        if (!read_dc(reader, block->dc_table, &interval->dc[block->channel]))
            return false;
        if (block->channel == 0)
            dc_terms[block->dc_offset] = (int16_t)(interval->dc[0] * scale);
        if (kind == SCAN_SEQUENTIAL &&
            !skip_ac(reader, block->ac_table, block->skips, block->skip_shift))
            return false;
    }
    return true;
}

/* Returns whether the units from `first` up to `end` take exactly `size` bytes. */
static ALWAYS_INLINE bool walk_units(const struct scan *scan, enum scan_kind kind, size_t first,
                                     size_t end, const uint8_t *bytes, size_t size)
{
    struct interval interval = {.reader = {.bytes = bytes}};
    skip_bits(&interval.reader, 0);
    size_t column = first % scan->columns;
    int16_t *row = scan->dc_terms + first / scan->columns * scan->dc_down;
    for (size_t unit = first; unit < end; unit++) {
        if (!walk_unit(scan, kind, &interval, unit, row + column * scan->dc_across) ||
            interval.reader.position > 8 * size)
            return false;
        if (++column == scan->columns) {
            column = 0;
            row += scan->dc_down;
        }
    }
    return (interval.reader.position + 7) / 8 == size && interval.ended_blocks == 0;
}

/* Each kind of scan gets a loop of its own. */
static bool walk_interval(const struct scan *scan, size_t first, size_t end, const uint8_t *bytes,
                          size_t size)
{
    switch (scan->kind) {
    case SCAN_SEQUENTIAL:
        return walk_units(scan, SCAN_SEQUENTIAL, first, end, bytes, size);
    case SCAN_DC:
        return walk_units(scan, SCAN_DC, first, end, bytes, size);
    case SCAN_DC_REFINEMENT:
        return walk_units(scan, SCAN_DC_REFINEMENT, first, end, bytes, size);
    case SCAN_AC:
        return walk_units(scan, SCAN_AC, first, end, bytes, size);
    default:
        return walk_units(scan, SCAN_AC_REFINEMENT, first, end, bytes, size);
    }
}

bool walk_scan(const struct scan *scan, struct span *data, uint8_t *room)
{
    const size_t units = scan->columns * scan->rows;
    const size_t step = scan->restart_interval ? scan->restart_interval : units;
    for (size_t first = 0, restarts = 0;; first += step, restarts++) {
        uint8_t *end = unstuff(data, room);
        if (!end)
            return false;
        /* The position is tested only after each unit. */
        memset(end, 0, scan->block_count * MAX_BLOCK_BYTES);
        if (!walk_interval(scan, first, min_u64(first + step, units), room, (size_t)(end - room)))
            return false;
        if (first + step >= units)
            return true;
        if (data->at[1] != FIRST_RESTART_MARKER + restarts % RESTART_MARKERS)
            return false;
        data->at += 2;
    }
}
