/* marlinformat: 32-byte positions with a score and a result, in standard chess or Chess960. */
#include "formats/chess/common.h"
#include "kernels/chess/pack.h"

unsigned marlin_faults(const struct chess_kernels *kernels, const uint8_t *record,
                       struct chess_sample *sample)
{
    const unsigned faults = kernels->unpack_marlin(record, sample);
    if (faults & CHESS_UNDECODABLE)
        return faults;
    /* The ply comes from the move number, which writers may leave at 0 or 1. */
    return faults | (chess_with_960(kernels->sample_faults(sample), sample) &
                     ~(unsigned)(CHESS_MOVE_MISSING | CHESS_PLY_MISMATCH));
}

/* bullet's records have the same board, so only the bytes after it tell the two apart. */
unsigned marlin_points(const struct chess_kernels *kernels, const uint8_t *record)
{
    const unsigned state = record[CHESS_MARLIN_STATE];
    struct chess_sample sample;
    if (record[CHESS_MARLIN_RESULT] > 2 ||
        ((state & 127) != CHESS_NO_SQUARE && state / 8 != 5 && state / 8 != 16 + 2))
        return 0;
    const unsigned faults = marlin_faults(kernels, record, &sample);
    if (faults & (CHESS_UNDECODABLE | CHESS_UNUSED_BITS | CHESS_MATERIAL))
        return 0;
    return faults & (CHESS_UNPLAYABLE_START | CHESS_PAWN_RANK) ? 2 : 4;
}

bool describe_marlin(const uint8_t *record, fault_set fault, struct buffer *out)
{
    const unsigned passed = record[CHESS_MARLIN_STATE] & 127;
    if (all_zero(record, CHESS_MARLIN_SIZE))
        buffer_print(out, "the record is all zeros, so ");
    if (fault == CHESS_RESULT_RANGE)
        buffer_printf(out, "the result is %u, and must be 0 (Black won), 1 (draw) or 2 (White won)",
                      record[CHESS_MARLIN_RESULT]);
    else if (fault == CHESS_EN_PASSANT && passed > CHESS_NO_SQUARE)
        buffer_printf(out, "the en-passant square is %u, and 64 means none", passed);
    else
        return false;
    return true;
}

static struct decoded_count probe(const struct format *format, struct compute *compute,
                                  const uint8_t *head, size_t size)
{
    struct decoded_count decoded = {0};
    for (size_t at = 0; at + format->record_size <= size; at += format->record_size)
        decoded_count_add(&decoded, format->record_size *
                                        marlin_points(chess_kernels(compute->simd), head + at));
    return decoded;
}

static void find_faults(const struct format *format, struct compute *compute,
                        const uint8_t *records, size_t count, fault_set *faults)
{
    struct chess_sample sample;
    for (size_t i = 0; i < count; i++)
        faults[i] =
            chess_kernels(compute->simd)->unpack_marlin(records + i * format->record_size, &sample);
}

static bool is_sound(const struct format *format, const uint8_t *record)
{
    (void)format;
    return load_le64(record) && marlin_points(chess_kernels(SIMD_PORTABLE), record) == 4;
}

static void check_all(const struct check_request *request)
{
    const struct chess_kernels *kernels = chess_kernels(request->compute->simd);
    struct chess_counter counter = chess_counter_begin(request);
    for (size_t i = 0; i < request->records.count; i++) {
        struct chess_sample sample;
        const unsigned faults = marlin_faults(kernels, record_at(&request->records, i), &sample);
        request->faults[i] = chess_counter_add(&counter, faults | CHESS_MOVE_MISSING,
                                               sample.position.turn, sample.targets);
    }
    chess_counter_end(&counter);
}

static void check(const struct check_request *request)
{
    chess_filter_and_check(request, check_all);
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *opaque)
{
    const struct chess_kernels *kernels = chess_kernels(compute->simd);
    struct chess_sample *samples = opaque;
    for (size_t i = 0; i < count; i++) {
        if (!(kernels->unpack_marlin(record_at(records, first + i), &samples[i]) &
              CHESS_UNDECODABLE))
            chess_normalise(&samples[i]);
    }
}

static void encode(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out)
{
    (void)compute;
    uint8_t *records = buffer_extend(out, count * CHESS_MARLIN_SIZE);
    for (size_t i = 0; records && i < count; i++)
        chess_pack_marlin((const struct chess_sample *)samples + i,
                          records + i * CHESS_MARLIN_SIZE);
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    if (!describe_marlin(record_at(records, index), fault, out))
        chess_describe(format, records, index, fault, out);
}

const struct format marlin_format = {
    .name = "marlinformat",
    .summary = "32-byte chess positions, also of Chess960",
    .extensions = (const char *const[]){".bin", NULL},
    .family = &chess_family,
    .record_size = CHESS_MARLIN_SIZE,
    .fields = CHESS_FIELD_TARGETS | CHESS_FIELD_PLY | CHESS_FIELD_STATE | CHESS_FIELD_960,
    .bare = &(const struct bare_record_ops){.count_decodable = probe,
                                            .find_faults = find_faults,
                                            .is_sound = is_sound},
    .records =
        &(const struct record_ops){
            .check = check, .describe = describe, .show = chess_show, .decode = decode},
    .write = &(const struct write_ops){.encode = encode,
                                       .unwritable = CHESS_UNENCODABLE | CHESS_CASTLING_RIGHTS},
    .severities = bullet_severities,
};
