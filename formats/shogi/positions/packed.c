#include "formats/shogi/positions/packed.h"

#include "formats/common/fixed_reader.h"
#include "kernels/shogi/check_cuda.h"

/* Gives 0 to 4 points. A packed sfen often decodes as an hcp too, but seldom with a legal move. */
static unsigned record_points(fault_set faults, bool has_move)
{
    const fault_set position_faults =
        SHOGI_DEAD_PIECE | SHOGI_NIFU | SHOGI_KING_CAPTURABLE | SHOGI_TOO_MANY_CHECKERS;
    const fault_set target_faults = SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL | SHOGI_RESULT_RANGE;
    if (faults & SHOGI_UNDECODABLE)
        return 0;
    if (faults & position_faults)
        return 2;
    return has_move && !(faults & target_faults) ? 4 : 3;
}

static struct decoded_count shogi_probe_packed(const struct format *format, struct compute *compute,
                                               const uint8_t *head, size_t size)
{
    const struct shogi_packed *packed = format->priv;
    const size_t count = size / format->record_size;
    struct decoded_count decoded = {0};
    fault_set faults[256];

    for (size_t i = 0; i < count; i++) {
        const uint8_t *record = head + i * format->record_size;
        const size_t slot = i % COUNT_OF(faults);
        if (slot == 0)
            shogi_find_faults(compute, &packed->layout, record,
                              min_u64(COUNT_OF(faults), count - i), faults);
        const struct shogi_targets targets = shogi_record_targets(&packed->layout, record);
        decoded_count_add(&decoded, format->record_size *
                                        record_points(faults[slot] | shogi_targets_faults(&targets),
                                                      packed->layout.move != SHOGI_NO_MOVE));
    }
    return decoded;
}

static void shogi_find_packed_faults(const struct format *format, struct compute *compute,
                                     const uint8_t *records, size_t count, fault_set *faults)
{
    const struct shogi_packed *packed = format->priv;
    shogi_find_faults(compute, &packed->layout, records, count, faults);
}

/* The tests before the decoding keep a search through garbage quick. */
static bool shogi_packed_is_sound(const struct format *format, const uint8_t *record)
{
    const struct shogi_packed *packed = format->priv;
    const struct shogi_targets targets = shogi_record_targets(&packed->layout, record);
    const unsigned kings = load_le16(record) >> 1;
    const bool is_likely = shogi_move_in_range(targets.move) & (targets.result >= -1) &
                           (targets.result <= 1) & ((kings & 127) < SHOGI_SQUARES) &
                           ((kings >> 7 & 127) < SHOGI_SQUARES);
    return is_likely && !(shogi_record_faults(&shogi_codebook(packed->layout.packing)->decoder,
                                              &packed->layout, record) &
                          ~(fault_set)SHOGI_PREFILTERED_FAULTS);
}

static struct shogi_find_job find_job_for(const struct shogi_layout *layout)
{
    return (struct shogi_find_job){*layout, shogi_codebook(layout->packing)->decoder};
}

static void shogi_begin_on_gpu(const struct format *format, struct gpu_queue *queue, size_t count)
{
    const struct shogi_packed *packed = format->priv;
    const struct shogi_find_job job = find_job_for(&packed->layout);
    gpu_begin_records(queue, &(struct gpu_finder){shogi_find_launch, &job, format->record_size},
                      count);
}

bool shogi_check_on_gpu(const struct shogi_layout *layout, const struct check_request *request)
{
    if (!request->compute->gpu)
        return false;
    const struct shogi_count_job job = {.format = find_job_for(layout),
                                        .filters = *request->filters,
                                        .uncounted = request->uncounted};
    const struct record_batch batch = record_batch_of(request);
    return gpu_check_records(
        request->compute->gpu, &(struct gpu_finder){shogi_find_launch, &job.format, layout->size},
        &(struct gpu_counter){shogi_count_launch, &job, sizeof(struct shogi_stats)}, &batch);
}

static struct shogi_details details_of(const struct format *format, const uint8_t *record)
{
    const struct shogi_packed *packed = format->priv;
    struct shogi_details details = {.fields = format->fields};
    struct shogi_unpack_notes notes;
    fault_set faults = shogi_unpack(&shogi_codebook(packed->layout.packing)->decoder, record,
                                    &details.sample.position, &notes);
    details.sample.targets = shogi_record_targets(&packed->layout, record);
    details.has_position = !(faults & (SHOGI_KING_SQUARE | SHOGI_POSITION_CODE));
    details.piece_counts = notes.piece_counts;
    details.bits_used = notes.bits_used;
    details.ends_in_zeros = record[SHOGI_PACKED_SIZE - 1] >> 3 == 0 &&
                            shogi_count_of_kind(notes.piece_counts, SHOGI_PAWN) >
                                shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, SHOGI_PAWN);
    if (format->fields & SHOGI_FIELD_TARGETS) {
        details.stored_move = load_le16(record + SHOGI_MOVE_OFFSET);
        details.stored_result = packed->stored_result(record);
        details.valid_results = packed->valid_results;
        details.padding = record[format->record_size - 1];
    }
    return details;
}

void shogi_describe_packed(const struct format *format, const struct records *records, size_t index,
                           fault_set fault, struct buffer *out)
{
    const uint8_t *record = record_at(records, index);
    const struct shogi_details details = details_of(format, record);
    if (all_zero(record, format->record_size))
        buffer_print(out, "the record is all zeros, so ");
    shogi_describe_fault(&details, fault, out);
}

json_t *shogi_show_packed(const struct format *format, const struct records *records, size_t index)
{
    const struct shogi_details details = details_of(format, record_at(records, index));
    return shogi_show(&details);
}

const struct bare_record_ops shogi_bare_record_ops = {
    .count_decodable = shogi_probe_packed,
    .find_faults = shogi_find_packed_faults,
    .is_sound = shogi_packed_is_sound,
    .begin_on_gpu = shogi_begin_on_gpu,
};
