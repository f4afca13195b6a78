/* What hcpe, psv and hcp share: a record is a packed position, and then its targets. */
#ifndef FORMATS_SHOGI_PACKED_H
#define FORMATS_SHOGI_PACKED_H

#include "formats/shogi/shogi.h"
#include "kernels/shogi/screen.h"
#include "kernels/shogi/stats.h"

typedef struct shogi_targets shogi_targets_reader(const uint8_t *record);

/* The `detail` of such a format. */
struct shogi_packed {
    struct shogi_layout layout;
    shogi_targets_reader *read_targets;
    void (*write_targets)(const struct shogi_sample *sample, uint8_t *record);
    int (*stored_result)(const uint8_t *record);
    const char *valid_results;
};

/* Inlined into each format's `check`, with its own reader, as this loop sees every record. */
static ALWAYS_INLINE void shogi_check_packed(const struct format *format,
                                             const struct check_request *request,
                                             shogi_targets_reader *read_targets, size_t size)
{
    const struct shogi_packed *packed = format->detail;
    shogi_find_faults(request->compute, &packed->layout, request->records, request->count,
                      request->faults);

    const shogi_label_table *labels = shogi_label_tables();
    const fault_set uncounted = request->uncounted;
    struct shogi_stats *stats = request->stats;
    struct shogi_sums sums = stats->sums;
    const uint8_t *record = request->records;
    fault_set *const end = request->faults + request->count;
    for (fault_set *faults = request->faults; faults < end; faults++, record += size) {
        const struct shogi_targets targets = read_targets(record);
        if (size > SHOGI_PACKED_SIZE && !(*faults & SHOGI_UNDECODABLE))
            *faults |= shogi_targets_faults(&targets) | (record[size - 1] ? SHOGI_PADDING : 0);
        if (!(*faults & uncounted))
            shogi_count_sample(stats, &sums, labels, record[0] & 1, &targets);
    }
    stats->sums = sums;
}

struct bid shogi_probe_packed(const struct format *format, struct compute *compute,
                              const uint8_t *head, size_t size);
void shogi_describe_packed(const struct format *format, const uint8_t *record, fault_set fault,
                           struct buffer *out);
json_t *shogi_show_packed(const struct format *format, const uint8_t *record);
void shogi_decode_packed(const struct format *format, const struct compute *compute,
                         const uint8_t *records, size_t count, void *samples);
void shogi_encode_packed(const struct format *format, const struct compute *compute,
                         const void *samples, size_t count, uint8_t *records);

#define SHOGI_PACKED_METHODS                                                                       \
    .family = &shogi_family, .probe = shogi_probe_packed, .describe = shogi_describe_packed,       \
    .show = shogi_show_packed, .decode = shogi_decode_packed, .encode = shogi_encode_packed

#endif
