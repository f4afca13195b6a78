#include <math.h>

#include "base/text.h"
#include "formats/shogi/rows.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/stats.h"

/* In the order of enum shogi_fault. */
static const enum rule fault_rules[SHOGI_FAULT_COUNT] = {
    RULE_HANDICAP,        RULE_HAND_ORDER,        RULE_MOVE_MISSING,   RULE_KING_SQUARE,
    RULE_POSITION_CODE,   RULE_PIECE_COUNT,       RULE_DEAD_PIECE,     RULE_NIFU,
    RULE_KING_CAPTURABLE, RULE_TOO_MANY_CHECKERS, RULE_MOVE_RANGE,     RULE_MOVE_ILLEGAL,
    RULE_RESULT_RANGE,    RULE_RESULT_FLAGS,      RULE_SCORE_RANGE,    RULE_SCORE_MARKER,
    RULE_SCORE_RESULT,    RULE_PADDING,           RULE_LABEL_MISMATCH, RULE_FIELD_MISSING,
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
    return json_pack("{sI s{sI sI} s{sI sI sI sI} so s{so so}}", "records", records, "turn",
                     "black", records - white, "white", white, "result", "win", outcomes[SHOGI_WON],
                     "draw", outcomes[SHOGI_DREW], "loss", outcomes[SHOGI_LOST], "unknown",
                     outcomes[SHOGI_NO_OUTCOME], "score", scores_to_json(&stats->sums, scores),
                     "label", "none", json_from_count(stats->by_label[SHOGI_LABELS]), "counts",
                     json_from_counts(stats->by_label, SHOGI_LABELS));
}

static void judge(const struct judgement *judgement)
{
    /* Three standard deviations from chance at the fewest records. */
    const uint64_t fewest_records = 1000;
    const double clearly_negative = -0.1;

    uint64_t decisive;
    double correlation = shogi_score_correlation(judgement->stats, &decisive);
    if (decisive < fewest_records || correlation > clearly_negative)
        return;
    remark(judgement->remarks, REMARK_ECHO, RULE_SCORE_SIGN, NULL,
           "%sscores run against results (correlation %.2f over %s records), so one of them "
           "probably has the wrong sign",
           judgement->origin ? "" : "over all inputs together, ", correlation,
           grouped(decisive).text);
}

static bool diagnose(const void *opaque, struct buffer *out)
{
    static const char *const names[SHOGI_DIALECTS] = {"Apery's encoding, which belongs in hcpe",
                                                      "the encoding of rshogi before July 2026"};
    const uint64_t fewest_moves = 8;
    const struct shogi_stats *stats = opaque;
    const uint64_t *right = stats->right_in_dialect;
    const int best = right[SHOGI_OLD_RSHOGI_DIALECT] > right[SHOGI_APERY_DIALECT];
    if (right[best] < fewest_moves || 10 * right[best] < 9 * stats->wrong_moves)
        return false;
    buffer_printf(out,
                  "%s of the %s wrong moves are legal in %s. They are drops and promotions, so "
                  "leaving them out would bias a policy: convert the source again. For value-only "
                  "training, pass --ignore move-range,move-illegal.",
                  grouped(right[best]).text, grouped(stats->wrong_moves).text, names[best]);
    return true;
}

static void describe_loss(const void *stats, field_set source, field_set target, struct buffer *out)
{
    const struct shogi_sums *sums = &((const struct shogi_stats *)stats)->sums;
    if (source & ~target & SHOGI_FIELD_TARGETS)
        buffer_print(out, "The output holds positions only: no moves, scores or results. ");
    if (sums->ply_bits && !(target & SHOGI_FIELD_PLY))
        buffer_print(out, "The output has no place for the ply numbers. ");
    if (sums->ending_bits && !(target & SHOGI_FIELD_ENDING))
        buffer_print(out, "The output has no place for hcpe2's result flags. ");
    if (~source & target & SHOGI_FIELD_PLY)
        buffer_print(out, "The ply is written as 0 where the input has none. ");
}

const struct family shogi_family = {
    .name = "shogi",
    .sample_size = sizeof(struct shogi_sample),
    .fault_rules = fault_rules,
    .fault_count = SHOGI_FAULT_COUNT,
    .undecodable = SHOGI_UNDECODABLE,
    .stats_size = sizeof(struct shogi_stats),
    .merge_stats = merge_stats,
    .stats_to_json = stats_to_json,
    .judge = judge,
    .diagnose = diagnose,
    .describe_loss = describe_loss,
    .shard_format = &shogi_shard_format,
    .tensors = shogi_tensors,
    .tensor_count = SHOGI_TENSOR_COUNT,
};
