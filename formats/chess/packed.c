/* The two formats of fixed-size records: Stockfish's .bin and bullet's ChessBoard. */
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/chess/common.h"
#include "formats/chess/notation.h"
#include "formats/common/dataset.h"
#include "formats/common/fixed_reader.h"
#include "kernels/chess/check_cuda.h"
#include "kernels/chess/pack.h"

static const enum chess_packing packings[] = {CHESS_BIN, CHESS_BULLET};

static enum chess_packing packing_of(const struct format *format)
{
    return *(const enum chess_packing *)format->priv;
}

/* Gives a record 0 to 4 points. Bytes that are mostly zeros decode to a few pieces by chance, so
 * such a record also needs a legal move, or the padding that converters write. */
static unsigned record_points(const struct chess_kernels *kernels, enum chess_packing packing,
                              const uint8_t *record)
{
    const unsigned of_position = CHESS_MATERIAL | CHESS_PAWN_RANK | CHESS_KING_CAPTURABLE |
                                 CHESS_CASTLING_RIGHTS | CHESS_EN_PASSANT | CHESS_KING_MISMATCH;
    struct chess_sample sample;
    unsigned faults = kernels->unpack(packing, record, &sample);
    if (faults & CHESS_UNDECODABLE)
        return 0;
    faults |= kernels->sample_faults(&sample);
    const int pieces = count_bits(chess_occupied(&sample.position));
    const bool is_aligned = !(faults & (CHESS_UNUSED_BITS | CHESS_MATERIAL));
    const bool is_proven =
        packing == CHESS_BULLET || !(faults & (CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL));
    if (faults & of_position)
        return is_aligned && pieces >= 10 ? 2 : 0;
    if (!is_proven &&
        !(is_aligned && (pieces >= 5 || record[CHESS_BIN_SIZE - 1] == CHESS_BIN_PADDING)))
        return 0;
    return faults & (CHESS_MOVE_ILLEGAL | CHESS_RESULT_RANGE) ? 3 : 4;
}

static struct decoded_count probe(const struct format *format, struct compute *compute,
                                  const uint8_t *head, size_t size)
{
    struct decoded_count decoded = {0};
    for (size_t at = 0; at + format->record_size <= size; at += format->record_size)
        decoded_count_add(&decoded,
                          format->record_size * record_points(chess_kernels(compute->simd),
                                                              packing_of(format), head + at));
    return decoded;
}

static void find_faults(const struct format *format, struct compute *compute,
                        const uint8_t *records, size_t count, fault_set *faults)
{
    /* Unpacking alone finds the undecodable records, and the rules run later anyway. */
    const struct chess_kernels *kernels = chess_kernels(compute->simd);
    struct chess_sample sample;
    for (size_t i = 0; i < count; i++)
        faults[i] = kernels->unpack(packing_of(format), records + i * format->record_size, &sample);
}

/* The test before the decoding keeps a search through garbage quick. */
static bool is_sound(const struct format *format, const uint8_t *record)
{
    const enum chess_packing packing = packing_of(format);
    return (unsigned)(chess_record_targets(packing, record).result + 1) <= 2 && load_le64(record) &&
           record_points(chess_kernels(SIMD_PORTABLE), packing, record) == 4;
}

static struct gpu_finder finder_for(enum chess_packing packing)
{
    return (struct gpu_finder){chess_find_launch, &packings[packing], chess_record_size(packing)};
}

static void begin_on_gpu(const struct format *format, struct gpu_queue *queue, size_t count)
{
    const struct gpu_finder finder = finder_for(packing_of(format));
    gpu_begin_records(queue, &finder, count);
}

static bool check_on_gpu(enum chess_packing packing, const struct check_request *request)
{
    const struct chess_count_job job = {packing, chess_counter_begin(request), *request->filters};
    const struct gpu_finder finder = finder_for(packing);
    const struct gpu_counter counter = {chess_count_launch, &job, sizeof(struct chess_stats)};
    const struct record_batch batch = record_batch_of(request);
    return gpu_check_records(request->compute->gpu, &finder, &counter, &batch);
}

static ALWAYS_INLINE void check(enum chess_packing packing, const struct check_request *request)
{
    if (request->compute->gpu && check_on_gpu(packing, request))
        return;
    const double start = clock_seconds();
    chess_find_faults(request->compute->simd, packing, request->records.bytes,
                      request->records.count, request->faults);
    struct chess_counter counter = chess_counter_begin(request);
    const uint8_t *record = request->records.bytes;
    fault_set *const end = request->faults + request->records.count;
    for (fault_set *faults = request->faults; faults < end;
         faults++, record += chess_record_size(packing))
        *faults = chess_count_record(&counter, packing, record, *faults);
    chess_counter_end(&counter);
    request->compute->offloadable_seconds += clock_seconds() - start;
}

static void decode(enum chess_packing packing, const struct compute *compute,
                   const uint8_t *records, size_t count, struct chess_sample *samples)
{
    const struct chess_kernels *kernels = chess_kernels(compute->simd);
    for (size_t i = 0; i < count; i++) {
        if (!(kernels->unpack(packing, records + i * chess_record_size(packing), &samples[i]) &
              CHESS_UNDECODABLE))
            chess_normalise(&samples[i]);
    }
}

static void encode(enum chess_packing packing, const struct chess_sample *samples, size_t count,
                   struct buffer *out)
{
    uint8_t *records = buffer_extend(out, count * chess_record_size(packing));
    for (size_t i = 0; records && i < count; i++)
        chess_pack(packing, &samples[i], records + i * chess_record_size(packing));
}

#define LOOPS(name, packing)                                                                       \
    static void check_all_##name(const struct check_request *request)                              \
    {                                                                                              \
        check(packing, request);                                                                   \
    }                                                                                              \
    static void check_##name(const struct check_request *request)                                  \
    {                                                                                              \
        chess_filter_and_check(request, check_all_##name);                                         \
    }                                                                                              \
    static void decode_##name(const struct compute *compute, const struct records *records,        \
                              size_t first, size_t count, void *samples)                           \
    {                                                                                              \
        decode(packing, compute, record_at(records, first), count, samples);                       \
    }                                                                                              \
    static void encode_##name(const struct compute *compute, const void *samples, size_t count,    \
                              struct buffer *out)                                                  \
    {                                                                                              \
        (void)compute;                                                                             \
        encode(packing, samples, count, out);                                                      \
    }

LOOPS(bin, CHESS_BIN)
LOOPS(bullet, CHESS_BULLET)

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    const uint8_t *record = record_at(records, index);
    const struct chess_position position = chess_sample_at(format, records, index).position;
    const bool is_bin = packing_of(format) == CHESS_BIN;
    if (all_zero(record, format->record_size))
        buffer_print(out, "the record is all zeros, so ");
    if (is_bin && fault == CHESS_KING_SQUARE)
        buffer_printf(out, "both kings are on %s",
                      chess_square_word(chess_king(&position, CHESS_WHITE)).text);
    else if (is_bin && fault == CHESS_OVERFULL)
        buffer_print(out, "the board has more than 32 pieces");
    else if (!is_bin && fault == CHESS_RESULT_RANGE)
        buffer_printf(out, "the result is %u, and must be 0 (loss), 1 (draw) or 2 (win)",
                      record[CHESS_BULLET_RESULT]);
    else if (fault == CHESS_KING_MISMATCH)
        buffer_printf(out, "the king bytes are %u and %u, and the board gives %u and %u",
                      record[CHESS_BULLET_KINGS], record[CHESS_BULLET_KINGS + 1],
                      chess_king(&position, CHESS_WHITE), chess_king(&position, CHESS_BLACK) ^ 56);
    else
        chess_describe(format, records, index, fault, out);
}

/* Bytes may have been lost, so after a faulty record this tries every offset for a sound one. */
static field_set fields_shown(const struct opening *opening)
{
    const struct chess_kernels *kernels = chess_kernels(opening->dataset->simd);
    const struct buffer *head = &opening->stream->ahead;
    struct field_counts counts = {0};
    size_t last_sound = 0;
    for (size_t at = 0; at + CHESS_BIN_SIZE <= min_u64(head->size, CHESS_FIELD_LOOK) &&
                        !field_counts_are_settled(&counts);) {
        struct chess_sample sample;
        unsigned faults = kernels->unpack(CHESS_BIN, head->data + at, &sample);
        faults |= faults & CHESS_UNDECODABLE ? 0 : kernels->sample_faults(&sample);
        last_sound = counts_as_sound(faults) ? at : last_sound;
        if ((at - last_sound) % CHESS_BIN_SIZE == 0)
            field_counts_add(&counts, chess_fields_shown(&sample), faults);
        at += counts_as_sound(faults) ? CHESS_BIN_SIZE : 1;
    }
    return fields_from_counts(&counts, opening->format);
}

static bool open_bin(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err)
{
    (void)damage;
    stream_peek(opening->stream, CHESS_FIELD_LOOK);
    *reader = fixed_reader_open(opening->stream, opening->format, opening->dataset->simd);
    if (*reader)
        (*reader)->fields = fields_shown(opening);
    return *reader || fail_memory(err);
}

/* Many programs call their files .data. bullet's are still recognised by their bytes. */
static bool is_other_data(const struct probe_data *data)
{
    const char *name = path_last_part(data->name);
    return !strcasestr(name, ".bf") && !strcasestr(name, ".bullet");
}

static const struct bare_record_ops bare_record_ops = {.count_decodable = probe,
                                                       .find_faults = find_faults,
                                                       .is_sound = is_sound,
                                                       .begin_on_gpu = begin_on_gpu};

const struct format chess_bin_format = {
    .name = "chess-bin",
    .summary = "Stockfish's 40-byte records",
    .extensions = (const char *const[]){".bin", NULL},
    .family = &chess_family,
    .record_size = CHESS_BIN_SIZE,
    .fields = CHESS_STOCKFISH_FIELDS,
    .bare = &bare_record_ops,
    .open = open_bin,
    .records =
        &(const struct record_ops){
            .check = check_bin, .describe = describe, .show = chess_show, .decode = decode_bin},
    .write = &(const struct write_ops){.encode = encode_bin,
                                       .unwritable = CHESS_UNENCODABLE,
                                       .uniform_fields = CHESS_FIELD_MOVE},
    .severities = stockfish_severities,
    .priv = &packings[CHESS_BIN],
};

const struct format bullet_format = {
    .name = "bullet",
    .summary = "bulletformat's 32-byte chess boards",
    .extensions = (const char *const[]){".bf", ".bullet", ".data", NULL},
    .family = &chess_family,
    .record_size = CHESS_BULLET_SIZE,
    .fields = CHESS_FIELD_TARGETS,
    .bare = &bare_record_ops,
    .layout = {.is_unrelated_file = is_other_data},
    .records = &(const struct record_ops){.check = check_bullet,
                                          .describe = describe,
                                          .show = chess_show,
                                          .decode = decode_bullet},
    .write = &(const struct write_ops){.encode = encode_bullet, .unwritable = CHESS_UNENCODABLE},
    .severities = bullet_severities,
    .priv = &packings[CHESS_BULLET],
};
