/* What hcpe, psv and hcp share: a record is a packed position, and then its targets. */
#ifndef FORMATS_SHOGI_POSITIONS_PACKED_H
#define FORMATS_SHOGI_POSITIONS_PACKED_H

#include "formats/shogi/shogi.h"
#include "kernels/shogi/prefilter.h"
#include "kernels/shogi/stats.h"

/* The `priv` of these formats. */
struct shogi_packed {
    struct shogi_layout layout;
    struct shogi_targets (*read_targets)(const uint8_t *record);
    void (*write_targets)(const struct shogi_sample *sample, uint8_t *record);
    int (*stored_result)(const uint8_t *record);
    const char *valid_results;
    /* Optional. It is called for each record whose move is wrong. */
    void (*count_wrong_move)(const uint8_t *record, struct shogi_stats *stats);
};

static ALWAYS_INLINE void shogi_check_packed(const struct shogi_packed *packed,
                                             const struct check_request *request)
{
    const size_t size = packed->layout.size;
    shogi_find_faults(request->compute, &packed->layout, request->records.bytes,
                      request->records.count, request->faults);

    const shogi_label_table *labels = shogi_label_tables();
    const fault_set uncounted = request->uncounted;
    const fault_set *presets = request->presets;
    struct shogi_stats *stats = request->stats;
    struct outcome_sums sums = stats->outcomes.sums;
    const struct game_filters *filters =
        filters_positions(request->filters) ? request->filters : NULL;
    const uint8_t *record = request->records.bytes;
    fault_set *const end = request->faults + request->records.count;
    for (fault_set *faults = request->faults; faults < end; faults++, record += size) {
        const struct shogi_targets targets = packed->read_targets(record);
        if (size > SHOGI_PACKED_SIZE && !(*faults & SHOGI_UNDECODABLE))
            *faults |= shogi_targets_faults(&targets) | (record[size - 1] ? SHOGI_PADDING : 0);
        if (size == SHOGI_PACKED_SIZE)
            *faults |= SHOGI_FIELD_MISSING;
        if (packed->count_wrong_move && (*faults & (SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL)))
            packed->count_wrong_move(record, stats);
        if (presets)
            *faults |= presets[faults - request->faults];
        if (filters && !(*faults & uncounted) && position_is_filtered(filters, &targets))
            *faults |= SHOGI_FILTERED;
        if (!(*faults & uncounted))
            shogi_count_sample(stats, &sums, labels, record[0] & 1, &targets);
    }
    stats->outcomes.sums = sums;
}

static ALWAYS_INLINE void shogi_encode_packed(const struct shogi_packed *packed,
                                              const struct compute *compute,
                                              const struct shogi_sample *samples, size_t count,
                                              struct buffer *out)
{
    uint8_t *records = buffer_extend(out, count * packed->layout.size);
    if (!records)
        return;
    shogi_pack_all(compute, &packed->layout, samples, count, records);
    for (size_t i = 0; packed->write_targets && i < count; i++)
        packed->write_targets(&samples[i], records + i * packed->layout.size);
}

void shogi_describe_packed(const struct format *format, const struct records *records, size_t index,
                           fault_set fault, struct buffer *out);
json_t *shogi_show_packed(const struct format *format, const struct records *records, size_t index);

/* Defines a format's check, decode and encode, with its own functions inlined into their loops. */
#define SHOGI_PACKED_LOOPS(packed)                                                                 \
    static void check(const struct check_request *request)                                         \
    {                                                                                              \
        shogi_check_packed(&(packed), request);                                                    \
    }                                                                                              \
    static void decode(const struct compute *compute, const struct records *records, size_t first, \
                       size_t count, void *samples)                                                \
    {                                                                                              \
        shogi_unpack_all(compute, &(packed).layout, record_at(records, first), count, samples);    \
        for (size_t i = 0; i < count; i++)                                                         \
            ((struct shogi_sample *)samples)[i].targets =                                          \
                (packed).read_targets(records->bytes + (first + i) * (packed).layout.size);        \
    }                                                                                              \
    static void encode(const struct compute *compute, const void *samples, size_t count,           \
                       struct buffer *out)                                                         \
    {                                                                                              \
        shogi_encode_packed(&(packed), compute, samples, count, out);                              \
    }

extern const struct bare_record_ops shogi_bare_record_ops;

#endif
