#include <math.h>

#include "formats/shogi/conversion.h"
#include "formats/shogi/judgement.h"
#include "formats/shogi/rows.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/stats.h"

/* In the order of enum shogi_fault. */
static const enum rule fault_rules[SHOGI_FAULT_COUNT] = {
    RULE_HANDICAP,           RULE_HAND_ORDER,    RULE_MOVE_MISSING,
    RULE_KING_SQUARE,        RULE_POSITION_CODE, RULE_PIECE_COUNT,
    RULE_DEAD_PIECE,         RULE_NIFU,          RULE_KING_CAPTURABLE,
    RULE_TOO_MANY_CHECKERS,  RULE_MOVE_RANGE,    RULE_MOVE_ILLEGAL,
    RULE_RESULT_RANGE,       RULE_RESULT_FLAGS,  RULE_SCORE_RANGE,
    RULE_SCORE_MARKER,       RULE_SCORE_RESULT,  RULE_PADDING,
    RULE_LABEL_MISMATCH,     RULE_FIELD_MISSING, RULE_CANDIDATE_ILLEGAL,
    RULE_CANDIDATE_REPEATED, RULE_VISITS_ZERO,   RULE_SYNTAX,
    RULE_ONE_KING,           RULE_NO_RESULT,     RULE_REPETITION,
    RULE_DECLARATION,        RULE_GAME_EMPTY,
};

static bool merge_stats(void *into, const void *from)
{
    shogi_stats_merge(into, from);
    return true;
}

static json_t *scores_to_json(const struct shogi_sums *sums, const uint64_t *histogram)
{
    uint64_t count = 0;
    for (int bin = 0; bin < SHOGI_SCORE_BINS; bin++)
        count += histogram[bin];
    if (count == 0)
        return json_null();
    const double mean = (double)sums->score / (double)count;
    const double variance = (double)sums->score_squared / (double)count - mean * mean;
    return json_pack("{si si sf sf s{si si so}}", "min", INT16_MAX - sums->below_highest, "max",
                     INT16_MIN + sums->above_lowest, "mean", mean, "std", sqrt(fmax(variance, 0)),
                     "histogram", "start", INT16_MIN, "width", SHOGI_SCORE_BIN_WIDTH, "counts",
                     json_from_counts(histogram, SHOGI_SCORE_BINS));
}

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct shogi_stats *stats = opaque;
    uint64_t scores[SHOGI_SCORE_BINS + 1] = {0};
    json_int_t outcomes[SHOGI_OUTCOMES] = {0};
    json_int_t records = 0;
    for (int outcome = 0; outcome < SHOGI_OUTCOMES; outcome++) {
        for (int bin = 0; bin <= SHOGI_SCORE_BINS; bin++) {
            scores[bin] += stats->by_outcome_and_score[outcome][bin];
            outcomes[outcome] += (json_int_t)stats->by_outcome_and_score[outcome][bin];
        }
        records += outcomes[outcome];
    }
    const json_int_t white = (json_int_t)stats->sums.white_to_move;
    return json_pack("{sI so so s{sI sI} s{sI sI sI sI} so s{so so}}", "records", records,
                     "samples", json_from_count((uint64_t)records - stats->no_samples),
                     "candidates", json_from_count(stats->candidates), "turn", "black",
                     records - white, "white", white, "result", "win", outcomes[SHOGI_WON], "draw",
                     outcomes[SHOGI_DREW], "loss", outcomes[SHOGI_LOST], "unknown",
                     outcomes[SHOGI_NO_OUTCOME], "score", scores_to_json(&stats->sums, scores),
                     "label", "none", json_from_count(stats->by_label[SHOGI_LABELS]), "counts",
                     json_from_counts(stats->by_label, SHOGI_LABELS));
}

const struct family shogi_family = {
    .name = "shogi",

    .fault_rules = fault_rules,
    .fault_count = SHOGI_FAULT_COUNT,
    .undecodable = SHOGI_UNREPLAYABLE,
    .filtered = SHOGI_FILTERED,
    .stats_size = sizeof(struct shogi_stats),
    .merge_stats = merge_stats,
    .stats_to_json = stats_to_json,
    .judge = shogi_judge,
    .diagnose = shogi_diagnose,
    .convert = shogi_convert,
    .describe_loss = shogi_describe_loss,
    .shard_format = &shogi_shard_format,
    .tensors = shogi_tensors,
    .tensor_count = SHOGI_TENSOR_COUNT,
};
