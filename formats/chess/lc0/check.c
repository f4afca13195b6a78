/* Checks a batch of Lc0 records or rows, and counts the good ones. */
#include <math.h>

#include "formats/chess/lc0/lc0.h"
#include "formats/chess/lc0/records.h"

#define SCORE_OF_A_WIN 10000

static void count_sample(struct lc0_stats *stats, const struct lc0_sample *sample)
{
    /* A rescored result counts as the likeliest of win, draw and loss. */
    const float q = sample->result_q;
    const bool is_draw = 3 * sample->result_d >= 1 + fabsf(q);
    const bool has_score = sample->illegal_mark != LC0_MARK_ZERO && fabsf(sample->root_q) <= 1;
    const bool has_result = fabsf(q) <= 1;
    count_outcome(&stats->outcomes, &stats->outcomes.sums, lc0_black_moves(sample), has_result,
                  is_draw || !has_result ? 0 : (q > 0) - (q < 0), has_score,
                  has_score ? (int)lrintf(sample->root_q * SCORE_OF_A_WIN) : 0);
    stats->by_version[sample->version]++;
    stats->by_input_format[lc0_input_format_index(sample->input_format)]++;
}

static void measure_policy(const struct check_request *request, size_t index,
                           const struct chess_position *position)
{
    struct lc0_record record;
    struct policy_measure measure = {0};
    if (!policy_is_measured(chess_occupied(position)))
        return;
    lc0_analyse_next(request->compute->simd, &request->records, index, NULL, &record);
    for (size_t i = 0; i < LC0_MOVES; i++) {
        float share;
        memcpy(&share, record.policy + i * sizeof share, sizeof share);
        policy_add_weight(&measure, share);
    }
    policy_stats_add(&((struct lc0_stats *)request->stats)->policies, &measure);
}

/* Filters out the rest of a game that has lost a record. Call it after checking each record. */
static void cut_game(const struct check_request *request, size_t index,
                     const struct lc0_sample *sample, const struct chess_position *position)
{
    if (request->game_cutter && !(request->faults[index] & request->uncounted) &&
        lc0_should_cut(request->game_cutter,
                       &(struct lc0_ply){.sample = *sample, .position = *position}))
        request->faults[index] |= LC0_FILTERED;
}

static fault_set prepare_step(const struct check_request *request, struct lc0_batch *batch,
                              size_t index, const struct lc0_sample *known_good)
{
    struct lc0_step *step = &batch->steps[index];
    struct lc0_record record;
    lc0_analyse_next(request->compute->simd, &batch->held, index, known_good, &record);
    batch->kept_moves[index] = lc0_kept_moves(&record);
    fault_set faults = record.findings.faults;
    if (!(faults & (LC0_UNKNOWN_VERSION | LC0_WRONG_VERSION)) &&
        (record.sample.version != batch->dialect.version ||
         record.sample.input_format != batch->dialect.input_format))
        faults |= LC0_MIXED;
    step->ply.sample = record.sample;
    step->ply.position = record.findings.position;
    step->is_dropped = faults & (request->uncounted | LC0_UNDECODABLE);
    return faults;
}

void lc0_check_chunk(const struct check_request *request)
{
    struct lc0_batch *batch = request->records.decoded;
    const struct lc0_sample *known_good = NULL;
    for (size_t i = 0; i < batch->held.count; i++) {
        const fault_set faults = prepare_step(request, batch, i, known_good);
        known_good = faults ? NULL : &batch->steps[i].ply.sample;
        if (i >= batch->lead && i - batch->lead < request->records.count)
            request->faults[i - batch->lead] = faults;
    }
    lc0_check_sequence(batch->steps, batch->held.count);
    for (size_t i = 0; i < request->records.count; i++) {
        const struct lc0_step *step = &batch->steps[batch->lead + i];
        if (step->is_unrelated || step->broken_link != LC0_UNLINKED)
            request->faults[i] |= LC0_GAME_BROKEN;
        else if (step->warning != LC0_NO_WARNING)
            request->faults[i] |= LC0_GAME_SEQUENCE;
        request->faults[i] |= preset_of(request, i);
        cut_game(request, i, &step->ply.sample, &step->ply.position);
        if (!(request->faults[i] & (request->uncounted | LC0_UNDECODABLE))) {
            count_sample(request->stats, &step->ply.sample);
            measure_policy(request, i, &step->ply.position);
        }
    }
}

void lc0_check_rows(const struct check_request *request)
{
    for (size_t i = 0; i < request->records.count; i++) {
        struct lc0_record record;
        const bool follows_good = i > 0 && !request->faults[i - 1];
        lc0_analyse_next(
            request->compute->simd, &request->records, i,
            follows_good ? (const struct lc0_sample *)record_at(&request->records, i - 1) : NULL,
            &record);
        request->faults[i] = record.findings.faults | preset_of(request, i);
        cut_game(request, i, &record.sample, &record.findings.position);
        if (!(request->faults[i] & (request->uncounted | LC0_UNDECODABLE))) {
            count_sample(request->stats, &record.sample);
            measure_policy(request, i, &record.findings.position);
        }
    }
}
