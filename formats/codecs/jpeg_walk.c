#include "formats/codecs/jpeg_walk.h"

#include "formats/codecs/jpeg_scan.h"

enum {
    MARKER_HUFFMAN_TABLES = 0xc4,
    MARKER_SCAN = 0xda,
    MARKER_RESTART_INTERVAL = 0xdd,
    MAX_WALKED_SCANS = 64,
    MAX_LOW_BIT = 13,
    NOT_SCANNED = 0xff,
    MAX_MEAN = 511, /* libjpeg clips a block's mean up to here, but wraps a larger one around. */
};

enum table_class {
    DC,
    AC,
    TABLE_CLASSES,
};

/* What the decoder keeps from file to file. */
struct table_cache {
    struct huffman_table tables[TABLE_CLASSES][NUM_HUFF_TBLS];
    struct skip_table skips[NUM_HUFF_TBLS];
};

struct scan_header {
    struct {
        unsigned index, tables[TABLE_CLASSES];
    } channels[MAX_SCAN_CHANNELS];
    size_t channel_count;
    struct band band;
    unsigned earlier_low_bit; /* 0 in the band's first scan. */
};

struct walk {
    const struct jpeg_decompress_struct *frame;
    struct span rest;
    struct table_cache *cache;
    uint8_t *room;
    struct huffman_definition definitions[TABLE_CLASSES][NUM_HUFF_TBLS];
    size_t restart_interval;
    size_t columns, rows; /* The units of a scan with several channels. */
    int16_t *dc_terms;    /* Those of the brightness, which covers whole units. */
    size_t dc_stride;
    uint64_t *nonzero[MAX_SCAN_CHANNELS];
    /* The bit down to which each coefficient is known, or NOT_SCANNED. */
    uint8_t low_bits[MAX_SCAN_CHANNELS][DCTSIZE2];
};

/* The first channel must be the brightness, at the full resolution. */
static bool is_ordinary(const struct jpeg_decompress_struct *frame)
{
    const jpeg_component_info *channels = frame->comp_info;
    if (frame->arith_code ||
        (frame->jpeg_color_space != JCS_GRAYSCALE && frame->jpeg_color_space != JCS_YCbCr) ||
        (!frame->progressive_mode && frame->comps_in_scan != frame->num_components))
        return false;
    for (int c = 0; c < frame->num_components; c++) {
        if (channels[0].h_samp_factor % channels[c].h_samp_factor != 0 ||
            channels[0].v_samp_factor % channels[c].v_samp_factor != 0 ||
            channels[c].quant_tbl_no >= NUM_QUANT_TBLS ||
            !frame->quant_tbl_ptrs[channels[c].quant_tbl_no] ||
            (c > 0 && channels[c].component_id <= channels[c - 1].component_id))
            return false;
    }
    return true;
}

static size_t block_count(const jpeg_component_info *channel)
{
    return (size_t)channel->width_in_blocks * channel->height_in_blocks;
}

static struct table_cache *table_cache_of(struct decoding *decoding)
{
    struct buffer *buffer = &decoding->decoder->jpeg_tables;
    if (buffer->size > 0)
        return BUFFER_ITEMS(buffer, struct table_cache);
    struct table_cache *cache = (void *)decoding_buffer(decoding, buffer, sizeof *cache);
    for (size_t i = 0; cache && i < NUM_HUFF_TBLS; i++)
        cache->tables[DC][i].symbol_count = cache->tables[AC][i].symbol_count = 0;
    return cache;
}

static bool allocate(struct walk *walk, struct decoding *decoding)
{
    const struct jpeg_decompress_struct *frame = walk->frame;
    const jpeg_component_info *brightness = &frame->comp_info[0];
    const size_t across = (size_t)brightness->h_samp_factor;
    const size_t down = (size_t)brightness->v_samp_factor;
    walk->columns = (brightness->width_in_blocks + across - 1) / across;
    walk->rows = (brightness->height_in_blocks + down - 1) / down;
    walk->dc_stride = walk->columns * across;
    const size_t dc_count = walk->dc_stride * walk->rows * down;
    size_t masks = 0;
    for (int c = 0; frame->progressive_mode && c < frame->num_components; c++)
        masks += block_count(&frame->comp_info[c]);
    const size_t blocks_size = masks * sizeof(uint64_t) + dc_count * sizeof(int16_t);
    walk->cache = table_cache_of(decoding);
    uint64_t *next = (void *)decoding_buffer(decoding, &decoding->decoder->scratch,
                                             blocks_size + span_size(walk->rest) + SCAN_PADDING);
    if (!walk->cache || !next)
        return false;
    memset(next, 0, masks * sizeof *next);
    for (int c = 0; frame->progressive_mode && c < frame->num_components; c++) {
        walk->nonzero[c] = next;
        next += block_count(&frame->comp_info[c]);
    }
    walk->dc_terms = (int16_t *)next;
    walk->room = (uint8_t *)(walk->dc_terms + dc_count);
    return true;
}

/* Takes the tables and the first scan's header, which libjpeg has read. */
static struct scan_header adopt_header(struct walk *walk)
{
    const struct jpeg_decompress_struct *frame = walk->frame;
    for (size_t i = 0; i < NUM_HUFF_TBLS; i++) {
        const JHUFF_TBL *tables[] = {frame->dc_huff_tbl_ptrs[i], frame->ac_huff_tbl_ptrs[i]};
        for (enum table_class class = DC; class < TABLE_CLASSES; class ++) {
            if (tables[class])
                walk->definitions[class][i] =
                    (struct huffman_definition){tables[class]->bits + 1, tables[class]->huffval};
        }
    }
    walk->restart_interval = frame->restart_interval;
    struct scan_header header = {
        .channel_count = (size_t)frame->comps_in_scan,
        .band = {(unsigned)frame->Ss, (unsigned)frame->Se, (unsigned)frame->Al},
        .earlier_low_bit = (unsigned)frame->Ah,
    };
    for (size_t i = 0; i < min_u64(header.channel_count, MAX_SCAN_CHANNELS); i++) {
        header.channels[i].index = (unsigned)frame->cur_comp_info[i]->component_index;
        header.channels[i].tables[DC] = (unsigned)frame->cur_comp_info[i]->dc_tbl_no;
        header.channels[i].tables[AC] = (unsigned)frame->cur_comp_info[i]->ac_tbl_no;
    }
    return header;
}

static bool read_tables(struct walk *walk, const uint8_t *body, size_t size)
{
    while (size > MAX_CODE_BITS) {
        const unsigned class = body[0] >> 4, number = body[0] & 15;
        const size_t symbols = huffman_symbol_count(body + 1), used = 1 + MAX_CODE_BITS + symbols;
        if (class >= TABLE_CLASSES || number >= NUM_HUFF_TBLS || symbols > MAX_SYMBOLS ||
            used > size)
            return false;
        walk->definitions[class][number] =
            (struct huffman_definition){body + 1, body + 1 + MAX_CODE_BITS};
        body += used;
        size -= used;
    }
    return size == 0;
}

static bool read_scan_header(const struct jpeg_decompress_struct *frame, const uint8_t *body,
                             size_t size, struct scan_header *header)
{
    if (size == 0 || body[0] == 0 || body[0] > MAX_SCAN_CHANNELS || size != 2U * body[0] + 4)
        return false;
    header->channel_count = *body++;
    for (size_t i = 0; i < header->channel_count; i++, body += 2) {
        int c = 0;
        while (c < frame->num_components && frame->comp_info[c].component_id != body[0])
            c++;
        if (c == frame->num_components)
            return false;
        header->channels[i].index = (unsigned)c;
        header->channels[i].tables[DC] = body[1] >> 4;
        header->channels[i].tables[AC] = body[1] & 15;
    }
    header->band = (struct band){body[0], body[1], body[2] & 15};
    header->earlier_low_bit = body[2] >> 4;
    return true;
}

/* Reads the segments up to the data of a progressive file's next scan. */
static bool find_next_scan(struct walk *walk, struct scan_header *header)
{
    while (span_size(walk->rest) >= 4) {
        const uint8_t *segment = walk->rest.at, *body = segment + 4;
        const size_t length = load_be16(segment + 2);
        if (segment[0] != 0xff || length < 2 || length > span_size(walk->rest) - 2)
            return false;
        walk->rest.at += 2 + length;
        if (segment[1] == MARKER_SCAN)
            return read_scan_header(walk->frame, body, length - 2, header);
        if (segment[1] == MARKER_RESTART_INTERVAL && length == 4)
            walk->restart_interval = load_be16(body);
        else if (segment[1] != MARKER_HUFFMAN_TABLES || !read_tables(walk, body, length - 2))
            return false;
    }
    return false;
}

/* Returns whether the scan may follow those before it, and notes what it adds. */
static bool record_progress(struct walk *walk, const struct scan_header *header)
{
    const struct band band = header->band;
    const unsigned earlier = header->earlier_low_bit;
    const bool is_valid =
        !walk->frame->progressive_mode
            ? band.first == 0 && band.last == LAST_COEFFICIENT && band.low_bit == 0
        : band.first == 0 ? band.last == 0
                          : band.first <= band.last && band.last <= LAST_COEFFICIENT &&
                                header->channel_count == 1;
    if (!is_valid || band.low_bit > MAX_LOW_BIT || (earlier > 0 && earlier != band.low_bit + 1) ||
        header->channel_count > (size_t)walk->frame->num_components)
        return false;
    for (size_t i = 0; i < header->channel_count; i++) {
        uint8_t *low_bits = walk->low_bits[header->channels[i].index];
        if ((i > 0 && header->channels[i].index <= header->channels[i - 1].index) ||
            (band.first > 0 && low_bits[0] == NOT_SCANNED))
            return false;
        unsigned differences = 0;
        for (size_t k = band.first; k <= band.last; k++) {
            differences |= low_bits[k] ^ (earlier > 0 ? earlier : NOT_SCANNED);
            low_bits[k] = (uint8_t)band.low_bit;
        }
        if (differences)
            return false;
    }
    return true;
}

/* Returns NULL if the table is missing or invalid. `prepared` has a bit for each table that this
 * scan has prepared already. */
static const struct huffman_table *table_for(struct walk *walk, enum table_class class,
                                             unsigned number, unsigned *prepared)
{
    if (number >= NUM_HUFF_TBLS || !walk->definitions[class][number].counts)
        return NULL;
    struct huffman_table *table = &walk->cache->tables[class][number];
    const unsigned bit = 1U << (class * NUM_HUFF_TBLS + number);
    if (!(*prepared & bit) &&
        !huffman_table_prepare(table, walk->definitions[class][number],
                               class == AC ? &walk->cache->skips[number] : NULL))
        return NULL;
    *prepared |= bit;
    return class == AC || table->symbol_bits < 16 ? table : NULL;
}

/* Gives a block those of its channel's tables that this kind of scan uses. */
static bool find_tables(struct walk *walk, enum scan_kind kind, const unsigned *numbers,
                        unsigned *prepared, struct unit_block *block)
{
    if (kind == SCAN_SEQUENTIAL || kind == SCAN_DC) {
        block->dc_table = table_for(walk, DC, numbers[DC], prepared);
        if (!block->dc_table)
            return false;
    }
    if (kind == SCAN_DC || kind == SCAN_DC_REFINEMENT)
        return true;
    block->ac_table = table_for(walk, AC, numbers[AC], prepared);
    if (block->ac_table && kind == SCAN_SEQUENTIAL) {
        struct skip_table *skips = &walk->cache->skips[numbers[AC]];
        /* The colour channels have a small share of the data. */
        skip_table_prepare(skips, block->ac_table,
                           span_size(walk->rest) / (block->channel == 0 ? 1 : 4));
        block->skips = skips->entries + (1 << skips->width);
        block->skip_shift = 64 - skips->width;
    }
    return block->ac_table != NULL;
}

static enum scan_kind kind_of(const struct walk *walk, const struct scan_header *header)
{
    if (!walk->frame->progressive_mode)
        return SCAN_SEQUENTIAL;
    if (header->band.first == 0)
        return header->earlier_low_bit ? SCAN_DC_REFINEMENT : SCAN_DC;
    return header->earlier_low_bit ? SCAN_AC_REFINEMENT : SCAN_AC;
}

/* In a scan of one channel, a unit is one block, whatever the channel's sampling factors are. */
static bool plan_scan(struct walk *walk, const struct scan_header *header, struct scan *scan)
{
    const bool is_interleaved = header->channel_count > 1;
    const jpeg_component_info *channels = walk->frame->comp_info;
    const jpeg_component_info *first = &channels[header->channels[0].index];
    *scan = (struct scan){
        .kind = kind_of(walk, header),
        .band = header->band,
        .columns = is_interleaved ? walk->columns : first->width_in_blocks,
        .rows = is_interleaved ? walk->rows : first->height_in_blocks,
        .restart_interval = walk->restart_interval,
        .dc_terms = walk->dc_terms,
        .dc_across = is_interleaved ? (size_t)channels[0].h_samp_factor : 1,
        .dc_down = walk->dc_stride * (is_interleaved ? (size_t)channels[0].v_samp_factor : 1),
        .nonzero = walk->nonzero[header->channels[0].index],
    };
    unsigned prepared = 0;
    for (size_t i = 0; i < header->channel_count; i++) {
        struct unit_block block = {.channel = header->channels[i].index};
        const size_t across = is_interleaved ? (size_t)channels[block.channel].h_samp_factor : 1;
        const size_t down = is_interleaved ? (size_t)channels[block.channel].v_samp_factor : 1;
        if (scan->block_count + across * down > MAX_UNIT_BLOCKS ||
            !find_tables(walk, scan->kind, header->channels[i].tables, &prepared, &block))
            return false;
        for (size_t b = 0; b < across * down; b++) {
            block.dc_offset = b / across * walk->dc_stride + b % across;
            scan->blocks[scan->block_count++] = block;
        }
    }
    return true;
}

static bool walk_scans(struct walk *walk)
{
    memset(walk->low_bits, NOT_SCANNED, sizeof walk->low_bits);
    struct scan_header header = adopt_header(walk);
    for (size_t i = 0; i < MAX_WALKED_SCANS; i++) {
        struct scan scan;
        if (!record_progress(walk, &header) || !plan_scan(walk, &header, &scan) ||
            !walk_scan(&scan, &walk->rest, walk->room))
            return false;
        if (walk->rest.at[1] == JPEG_EOI)
            return all_zero((const uint8_t *)walk->low_bits,
                            (size_t)walk->frame->num_components * DCTSIZE2);
        if (!walk->frame->progressive_mode || !find_next_scan(walk, &header))
            return false;
    }
    return false;
}

/* A block's DC term is eight times its mean, less the middle grey. */
static bool make_thumbnail(const struct walk *walk, uint8_t *restrict out)
{
    const struct jpeg_decompress_struct *frame = walk->frame;
    const int step = frame->quant_tbl_ptrs[frame->comp_info[0].quant_tbl_no]->quantval[0];
    if (step > INT16_MAX)
        return false;
    const size_t width = blocks_along(frame->image_width);
    int wraps = 0;
    for (size_t y = 0; y < blocks_along(frame->image_height); y++, out += width) {
        const int16_t *terms = walk->dc_terms + y * walk->dc_stride;
        for (size_t x = 0; x < width; x++) {
            const int mean = (terms[x] * (int16_t)step + 4) >> 3, level = mean + CENTERJSAMPLE;
            wraps |= mean < -MAX_MEAN || mean > MAX_MEAN;
            out[x] = (uint8_t)(level < 0 ? 0 : level > MAXJSAMPLE ? MAXJSAMPLE : level);
        }
    }
    return !wraps;
}

size_t walk_jpeg(struct decoding *decoding, const struct jpeg_decompress_struct *header,
                 uint8_t *thumbnail)
{
    struct walk walk = {
        .frame = header,
        .rest = span_of(header->src->next_input_byte, header->src->bytes_in_buffer),
    };
    if (!is_ordinary(header) || !allocate(&walk, decoding) || !walk_scans(&walk) ||
        !make_thumbnail(&walk, thumbnail))
        return 0;
    return (size_t)(walk.rest.at - decoding->bytes);
}
