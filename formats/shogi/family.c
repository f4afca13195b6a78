#include "formats/outcomes.h"

#include "formats/saved_stats.h"
#include "formats/shogi/conversion.h"
#include "formats/shogi/dlshogi.h"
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

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct shogi_stats *stats = opaque;
    json_t *document = outcomes_to_json(&stats->outcomes, BLACK_OPENS);
    json_put(&document, "samples",
             json_from_count(outcomes_total(&stats->outcomes) - stats->no_samples));
    json_put(&document, "candidates", json_from_count(stats->candidates));
    json_put(&document, "label",
             json_pack("{so so}", "none", json_from_count(stats->by_label[SHOGI_LABELS]), "counts",
                       json_from_counts(stats->by_label, SHOGI_LABELS)));
    return document;
}

const struct family shogi_family = {
    .name = "shogi",
    .features = &dlshogi_features,

    .fault_rules = fault_rules,
    .fault_count = SHOGI_FAULT_COUNT,
    .undecodable = SHOGI_UNREPLAYABLE,
    .filtered = SHOGI_FILTERED,
    .ply_field = SHOGI_FIELD_PLY,
    .target_field = SHOGI_FIELD_TARGETS,
    .stats_size = sizeof(struct shogi_stats),
    .merge_stats = merge_stats,
    .save_stats = shogi_stats_save,
    .load_stats = shogi_stats_load,
    .stats_to_json = stats_to_json,
    .judge = shogi_judge,
    .diagnose = shogi_diagnose,
    .identify = shogi_identify,
    .convert = shogi_convert,
    .describe_loss = shogi_describe_loss,
    .shard_format = &shogi_shard_format,
    .tensors = shogi_tensors,
    .tensor_count = SHOGI_TENSOR_COUNT,
};
