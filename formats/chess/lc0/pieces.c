#include "formats/chess/lc0/pieces.h"

#include <libdeflate.h>

#include "formats/chess/lc0/records.h"
#include "formats/io/codec.h"
#include "formats/io/deflater.h"
#include "formats/shards/layout.h"

enum {
    WHOLE_LEVEL = 6,
};

static void add_row(const struct records *records, size_t index, struct buffer *rows,
                    struct buffer *ragged)
{
    const struct lc0_batch *batch = records->decoded;
    struct lc0_record record;
    uint16_t indices[LC0_MOVES];
    if (batch) {
        record.sample = batch->steps[batch->lead + index].ply.sample;
        record.sample.game = batch->games[index];
        record.policy = record_at(records, index) + lc0_policy_offset(record.sample.version);
    } else {
        lc0_analyse(records, index, &record);
    }
    const struct lc0_moves moves =
        batch ? batch->kept_moves[batch->lead + index] : lc0_kept_moves(&record);
    const uint64_t count = lc0_moves_list(&moves, indices);
    buffer_append(rows, &record.sample, sizeof record.sample);
    buffer_append(&ragged[LC0_OFFSETS], &count, sizeof count);
    buffer_append(&ragged[LC0_INDICES], indices, count * sizeof *indices);
    uint8_t *shares = buffer_extend(&ragged[LC0_PROBABILITIES], count * sizeof(float));
    for (size_t i = 0; shares && i < count; i++)
        memcpy(shares + i * sizeof(float), record.policy + indices[i] * sizeof(float),
               sizeof(float));
}

static void convert_to_rows(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    struct buffer *rows = &conversion->scratch[LC0_RAGGED_TENSORS];
    if (shard_section_from_block(conversion, out))
        return;
    for (size_t i = 0; i <= LC0_RAGGED_TENSORS; i++)
        conversion->scratch[i].size = 0;
    for (size_t i = 0; i < selection->records.count; i++) {
        if (selection_keeps(selection, i))
            add_row(&selection->records, i, rows, conversion->scratch);
    }
    for (size_t i = 0; i <= LC0_RAGGED_TENSORS; i++)
        out->failed |= conversion->scratch[i].failed;
    if (!out->failed)
        shard_section_from_rows(conversion->schema, rows->data,
                                BUFFER_COUNT(rows, struct lc0_sample), conversion->scratch, out);
}

static void compress_member(const struct buffer *plain, struct buffer *out)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(WHOLE_LEVEL);
    const size_t bound = deflater ? libdeflate_gzip_compress_bound(deflater, plain->size) : 0;
    uint8_t *room = deflater ? buffer_reserve(out, bound) : NULL;
    const size_t size =
        room ? libdeflate_gzip_compress(deflater, plain->data, plain->size, room, bound) : 0;
    out->size += size;
    out->failed |= size == 0;
    libdeflate_free_compressor(deflater);
}

static const struct codec *codec_of(const struct conversion *conversion, struct lc0_piece piece)
{
    return piece.container == LC0_ONE_FILE ? conversion->codec : &gzip_codec;
}

static void add_piece(const struct conversion *conversion, struct lc0_piece piece,
                      bool is_whole_chunk, struct buffer *out)
{
    struct buffer *plain = conversion->scratch;
    const struct codec *codec = codec_of(conversion, piece);
    const size_t start = out->size;
    out->failed |= plain->failed;
    if (!buffer_extend(out, sizeof piece))
        return;
    piece.is_fragment = codec == &gzip_codec && !is_whole_chunk;
    if (piece.is_fragment)
        deflate_piece(plain->data, plain->size, DEFLATE_QUICK, false, out);
    else if (codec == &gzip_codec)
        compress_member(plain, out);
    else if (codec)
        codec->compress(plain->data, plain->size, out);
    else
        buffer_append(out, plain->data, plain->size);
    piece.crc = piece.is_fragment ? libdeflate_crc32(0, plain->data, plain->size) : 0;
    piece.plain_size = plain->size;
    piece.size = out->size - start - sizeof piece;
    memcpy(out->data + start, &piece, sizeof piece);
    plain->size = 0;
}

static struct lc0_piece piece_of(const struct conversion *conversion, size_t index)
{
    const struct records *records = &conversion->selection.records;
    const struct lc0_batch *batch = records->decoded;
    const struct lc0_sample *row = (const struct lc0_sample *)record_at(records, index);
    /* A chunk of mixed dialects gets here only with --warn or --ignore, and then stays mixed. */
    return (struct lc0_piece){
        .container = *(const enum lc0_container *)conversion->target->priv,
        .dialect = batch ? batch->dialect : (struct lc0_dialect){row->version, row->input_format},
        .is_from_shards = !batch,
        .is_shuffled = conversion->is_shuffled,
        .place = !batch                    ? row->game
                 : conversion->is_shuffled ? batch->games[index]
                                           : (int64_t)batch->first_record};
}

static void add_record(const struct records *records, size_t index, struct buffer *plain)
{
    if (records->decoded) {
        buffer_append(plain, record_at(records, index), records_size(records, index, 1));
        return;
    }
    struct lc0_record record;
    lc0_analyse(records, index, &record);
    uint8_t *bytes = buffer_extend(plain, lc0_record_size(record.sample.version));
    if (!bytes)
        return;
    lc0_write_record(&record.sample, bytes);
    memcpy(bytes + lc0_policy_offset(record.sample.version), record.policy, LC0_POLICY_SIZE);
}

static void convert_to_pieces(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct lc0_batch *batch = selection->records.decoded;
    struct buffer *plain = conversion->scratch;
    struct lc0_piece piece = {0};
    plain->size = 0;
    for (size_t i = selection->first; i < selection->end; i++) {
        if (!selection_keeps(selection, i))
            continue;
        const struct lc0_piece own = piece_of(conversion, i);
        /* The first and the last game of a block may go on in another. */
        if (plain->size > 0 && (own.place != piece.place ||
                                memcmp(&own.dialect, &piece.dialect, sizeof own.dialect) != 0))
            add_piece(conversion, piece, out->size > 0, out);
        piece = own;
        add_record(&selection->records, i, plain);
    }
    if (plain->size > 0 || plain->failed)
        add_piece(conversion, piece, batch && batch->is_whole_chunk, out);
}

/* Copies a chunk's gzip member if the output wants all of it as one. Returns whether it did. */
static bool copy_original(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct lc0_batch *batch = selection->records.decoded;
    if (!batch || span_size(batch->original) == 0 || conversion->is_shuffled)
        return false;
    struct lc0_piece piece = piece_of(conversion, 0);
    if (codec_of(conversion, piece) != &gzip_codec || !selection_keeps_all(selection))
        return false;
    piece.size = span_size(batch->original);
    buffer_append(out, &piece, sizeof piece);
    buffer_append(out, batch->original.at, piece.size);
    return true;
}

void lc0_convert(const struct conversion *conversion, struct buffer *out)
{
    if (conversion->target == &lc0_shard_format)
        convert_to_rows(conversion, out);
    else if (!copy_original(conversion, out))
        convert_to_pieces(conversion, out);
}
