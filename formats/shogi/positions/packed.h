/* What hcpe, psv and hcp share: a record is a packed position, and then its targets. */
#ifndef FORMATS_SHOGI_POSITIONS_PACKED_H
#define FORMATS_SHOGI_POSITIONS_PACKED_H

#include "base/clock.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/prefilter.h"
#include "kernels/shogi/stats.h"

/* The `priv` of these formats. */
struct shogi_packed {
    struct shogi_layout layout;
    void (*write_targets)(const struct shogi_sample *sample, uint8_t *record);
    int (*stored_result)(const uint8_t *record);
    const char *valid_results;
};

/* Returns false if the worker has no GPU, or if the CPU must check the batch after all. */
bool shogi_check_on_gpu(const struct shogi_layout *layout, const struct check_request *request);

static ALWAYS_INLINE void shogi_check_packed(const struct shogi_packed *packed,
                                             const struct check_request *request)
{
    const struct shogi_layout *layout = &packed->layout;
    if (shogi_check_on_gpu(layout, request))
        return;
    const double start = clock_seconds();
    shogi_find_faults(request->compute, layout, request->records.bytes, request->records.count,
                      request->faults);

    const struct shogi_counter counter = {
        .stats = request->stats,
        .decoder = &shogi_codebook(layout->packing)->decoder,
        .labels = shogi_label_tables(),
        .filters = filters_positions(request->filters) ? request->filters : NULL,
        .uncounted = request->uncounted};
    struct outcome_sums sums = {0};
    const fault_set *presets = request->presets;
    const uint8_t *record = request->records.bytes;
    fault_set *const end = request->faults + request->records.count;
    for (fault_set *faults = request->faults; faults < end; faults++, record += layout->size)
        *faults =
            shogi_count_record(&counter, &sums, layout, record, *faults, presets ? *presets++ : 0);
    outcomes_add_sums(&counter.stats->outcomes, &sums);
    request->compute->offloadable_seconds += clock_seconds() - start;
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
            ((struct shogi_sample *)samples)[i].targets = shogi_record_targets(                    \
                &(packed).layout, records->bytes + (first + i) * (packed).layout.size);            \
    }                                                                                              \
    static void encode(const struct compute *compute, const void *samples, size_t count,           \
                       struct buffer *out)                                                         \
    {                                                                                              \
        shogi_encode_packed(&(packed), compute, samples, count, out);                              \
    }

extern const struct bare_record_ops shogi_bare_record_ops;

#endif
