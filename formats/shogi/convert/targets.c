/* The training targets of shogi positions, for --dedupe=average and --fit-scores. The mean over
 * equal positions is the mean of what the loader would give for each of them. */
#include <math.h>

#include "formats/common/targets.h"
#include "formats/common/transcode.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/move.h"

/* The amount that stands for 1. A position can thus have 2^32 copies. */
#define ONE 0x1p31

/* The lower slots are moves, and hold their shares of the policy. */
enum {
    SLOT_COPIES = 1 << 15, /* The upper half counts only the copies that have a value. */
    SLOT_VALUE,
    SLOT_RESULT,
};

struct shogi_values shogi_values_of(int score, int result, unsigned known, double scale)
{
    const float factor = scale > 0 ? (float)(1 / scale) : 0.0013226F;
    const float outcome = result > 0 ? 1 : result < 0 ? 0 : 0.5F;
    const float value = 1 / (1 + expf(-factor * (float)score));
    return (struct shogi_values){.copies = 1,
                                 .value = known & SHOGI_KNOWS_SCORE    ? value
                                          : known & SHOGI_KNOWS_RESULT ? outcome
                                                                       : NAN,
                                 .result = known & SHOGI_KNOWS_RESULT  ? outcome
                                           : known & SHOGI_KNOWS_SCORE ? value
                                                                       : NAN};
}

static unsigned known_of(const struct shogi_targets *targets)
{
    return targets->score == SHOGI_SCORE_NONE ? targets->known & ~(unsigned)SHOGI_KNOWS_SCORE
                                              : targets->known;
}

static struct shogi_values values_of(const struct conversion *conversion, size_t index,
                                     const struct shogi_targets *targets)
{
    return conversion->fields & SHOGI_FIELD_VALUES
               ? ((const struct shogi_row *)record_at(&conversion->selection.records, index))
                     ->values
               : shogi_values_of(targets->score, targets->result, known_of(targets),
                                 conversion->score_scale);
}

static void list_chunk_scores(const struct conversion *conversion, size_t first, void *chunk,
                              size_t count, struct buffer *out)
{
    struct scored_result *listed = buffer_reserve(out, count * sizeof *listed);
    for (size_t i = 0; listed && i < count; i++) {
        const struct shogi_targets *targets = &((struct shogi_sample *)chunk)[i].targets;
        if (!selection_keeps(&conversion->selection, first + i) ||
            known_of(targets) != SHOGI_KNOWS_BOTH)
            continue;
        *listed++ = (struct scored_result){
            targets->score, (int16_t)((targets->result > 0) - (targets->result < 0))};
        out->size += sizeof *listed;
    }
}

static void list_scores(const struct conversion *conversion, struct buffer *out)
{
    if (!(conversion->fields & SHOGI_FIELD_VALUES))
        shogi_decode_in_chunks(conversion, list_chunk_scores, out);
}

static void add_amount(struct buffer *out, uint64_t original, unsigned slot, double amount)
{
    const struct record_sum sum = {original << SUM_SLOT_BITS | slot,
                                   (uint64_t)(int64_t)(amount * ONE + 0.5)};
    buffer_append(out, &sum, sizeof sum);
}

/* A record without visits gives all probability to its only candidate, or else to its move. */
static void list_policy(unsigned move, struct shogi_candidates candidates, uint32_t copies,
                        uint64_t original, struct buffer *out)
{
    uint64_t total = 0;
    for (size_t i = 0; i < candidates.count; i++)
        total += shogi_candidate_visits(candidates, i);
    const double weight = total > 0 ? copies / (double)total : 0;
    for (size_t i = 0; total > 0 && i < candidates.count; i++)
        add_amount(out, original, shogi_candidate_move(candidates, i) % SLOT_COPIES,
                   shogi_candidate_visits(candidates, i) * weight);
    const unsigned only = candidates.count == 1 ? shogi_candidate_move(candidates, 0) : move;
    if (total == 0 && !shogi_move_is_missing(only))
        add_amount(out, original, only % SLOT_COPIES, copies);
}

static void list_values(struct shogi_values values, uint64_t original, struct buffer *out)
{
    const uint64_t copies = values.copies, with_value = isnan(values.value) ? 0 : copies;
    const struct record_sum counts = {original << SUM_SLOT_BITS | SLOT_COPIES,
                                      copies | with_value << 32};
    buffer_append(out, &counts, sizeof counts);
    if (with_value > 0) {
        add_amount(out, original, SLOT_VALUE, (double)copies * values.value);
        add_amount(out, original, SLOT_RESULT, (double)copies * values.result);
    }
}

static void list_copies(const struct conversion *conversion, const uint64_t *originals,
                        struct buffer *out)
{
    const struct records *records = &conversion->selection.records;
    struct buffer *room = &conversion->scratch[SHOGI_SCRATCH_CANDIDATES];
    struct shogi_sample *samples =
        buffer_reuse(&conversion->scratch[SHOGI_SCRATCH_SAMPLES], SHOGI_CHUNK * sizeof *samples);
    for (size_t i = 0, first = 0, end = 0; samples && i < records->count; i++) {
        if (originals[i] == NO_ORIGINAL)
            continue;
        if (i >= end) {
            first = i;
            end = min_u64(first + SHOGI_CHUNK, records->count);
            while (originals[end - 1] == NO_ORIGINAL)
                end--;
            conversion->source->records->decode(conversion->compute, records, first, end - first,
                                                samples);
        }
        const struct shogi_targets *targets = &samples[i - first].targets;
        const struct shogi_values values = values_of(conversion, i, targets);
        list_values(values, originals[i], out);
        list_policy(targets->move, shogi_context_of(conversion, i, room).candidates, values.copies,
                    originals[i], out);
    }
    out->failed |= !samples || room->failed;
}

const struct target_ops shogi_target_ops = {.value_fields = SHOGI_FIELD_VALUES,
                                            .policy_fields = SHOGI_FIELD_VISITS,
                                            .list_scores = list_scores,
                                            .list_copies = list_copies};

struct sum_range {
    const struct record_sum *first, *end;
};

/* Returns the totals of the record's later copies. */
static struct sum_range sums_of(const struct conversion *conversion, size_t index)
{
    const struct batch_sums *sums = conversion->sums;
    if (!sums)
        return (struct sum_range){0};
    const struct record_sum *all = BUFFER_ITEMS(&sums->sums, struct record_sum);
    const uint32_t *starts = BUFFER_ITEMS(&sums->starts, uint32_t);
    return (struct sum_range){all + starts[index], all + starts[index + 1]};
}

static int compare_slots(const void *a, const void *b)
{
    return (int)sum_slot(a) - (int)sum_slot(b);
}

struct shogi_candidates shogi_mean_policy(const struct conversion *conversion, size_t index,
                                          const struct shogi_targets *targets,
                                          struct shogi_candidates own)
{
    struct sum_range later = sums_of(conversion, index);
    if (later.first == later.end)
        return own;
    while (later.first < later.end && sum_slot(later.end - 1) >= SLOT_COPIES)
        later.end--;
    struct buffer *shares = &conversion->scratch[SHOGI_SCRATCH_SHARES];
    shares->size = 0;
    list_policy(targets->move, own, values_of(conversion, index, targets).copies, 0, shares);
    buffer_append(shares, later.first, (size_t)(later.end - later.first) * sizeof *later.first);
    const size_t count = BUFFER_COUNT(shares, struct record_sum);
    if (count == 0 || shares->failed)
        return own;
    const struct record_sum *items = BUFFER_ITEMS(shares, struct record_sum);
    qsort(shares->data, count, sizeof *items, compare_slots);
    uint64_t total = 0, amount = 0;
    for (size_t i = 0; i < count; i++)
        total += items[i].amount;
    /* The candidates are smaller than the amounts, and so can replace them in place. */
    struct shogi_candidates mean = {shares->data, 0};
    for (size_t i = 0; i < count; i++) {
        const unsigned move = sum_slot(&items[i]);
        amount += items[i].amount;
        if (i + 1 < count && sum_slot(&items[i + 1]) == move)
            continue;
        const uint32_t visits = (uint32_t)((double)amount / (double)total * UINT16_MAX + 0.5);
        const uint32_t candidate = move | visits << 16;
        memcpy(shares->data + mean.count++ * SHOGI_CANDIDATE_SIZE, &candidate, sizeof candidate);
        amount = 0;
    }
    return mean;
}

static struct shogi_values with_copies(struct shogi_values own, struct sum_range later)
{
    uint64_t amounts[SLOT_RESULT + 1 - SLOT_COPIES] = {0};
    for (; later.first < later.end && sum_slot(later.end - 1) >= SLOT_COPIES; later.end--)
        amounts[sum_slot(later.end - 1) - SLOT_COPIES] = later.end[-1].amount;
    const double own_weight = isnan(own.value) ? 0 : own.copies;
    const double weight = own_weight + (double)(amounts[0] >> 32);
    const double value = (double)amounts[SLOT_VALUE - SLOT_COPIES] / ONE;
    const double result = (double)amounts[SLOT_RESULT - SLOT_COPIES] / ONE;
    const uint32_t copies = (uint32_t)min_u64(own.copies + (amounts[0] & UINT32_MAX), INT32_MAX);
    if (weight == 0)
        return (struct shogi_values){copies, NAN, NAN};
    return (struct shogi_values){
        copies, (float)((value + (own_weight > 0 ? own_weight * own.value : 0)) / weight),
        (float)((result + (own_weight > 0 ? own_weight * own.result : 0)) / weight)};
}

void shogi_write_values(const struct conversion *conversion, struct shogi_row *rows)
{
    struct shogi_row *row = rows;
    for (size_t i = conversion->selection.first; i < conversion->selection.end; i++) {
        if (!selection_keeps(&conversion->selection, i))
            continue;
        const struct shogi_targets targets = {
            .score = row->score, .result = row->result, .known = row->known};
        const struct shogi_values own = values_of(conversion, i, &targets);
        const struct sum_range later = sums_of(conversion, i);
        row->values = later.first == later.end ? own : with_copies(own, later);
        row++;
    }
}
