#include "base/text.h"
#include "formats/chess/conversion.h"
#include "formats/chess/rows.h"
#include "formats/outcomes.h"
#include "formats/saved_stats.h"

static const enum rule fault_rules[CHESS_FAULT_COUNT] = {CHESS_FAULT_RULES};

static bool merge_stats(void *opaque_into, const void *opaque_from)
{
    struct chess_stats *into = opaque_into;
    const struct chess_stats *from = opaque_from;
    outcomes_merge(&into->outcomes, &from->outcomes);
    into->moves += from->moves;
    into->unforeseen_moves += from->unforeseen_moves;
    into->skips_left_out += from->skips_left_out;
    into->distrusted += from->distrusted;
    into->has_long_clocks |= from->has_long_clocks;
    return true;
}

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct chess_stats *stats = opaque;
    json_t *document = outcomes_to_json(&stats->outcomes, WHITE_OPENS);
    json_put(&document, "moves", json_from_count(stats->moves));
    json_put(&document, "unscored",
             json_from_count(outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN)));
    return document;
}

static void judge(const struct judgement *judgement)
{
    const struct chess_stats *stats = judgement->stats;
    judge_outcomes(judgement, &stats->outcomes, WHITE_OPENS);
    if (judgement->origin && stats->unforeseen_moves)
        remark_whole(judgement->remarks, RULE_MOVE_MISSING,
                     "the file starts with records that have no move, and %s later ones have one",
                     grouped(stats->unforeseen_moves).text);
    if (!judgement->origin && stats->skips_left_out)
        remark_note(judgement->remarks,
                    "Of the filtered positions, %s are left out because their score, 32002, means "
                    "\"skip this entry\", which the output cannot say.",
                    grouped(stats->skips_left_out).text);
    if (!judgement->origin && stats->distrusted)
        remark_note(judgement->remarks,
                    "Of the filtered positions, %s are left out because they follow an illegal "
                    "move in their chain, or may have been misread before it broke.",
                    grouped(stats->distrusted).text);
}

const struct family chess_family = {
    .name = "chess",
    .fault_rules = fault_rules,
    .fault_count = CHESS_FAULT_COUNT,
    .undecodable = CHESS_UNDECODABLE,
    .filtered = CHESS_FILTERED,
    .ply_field = CHESS_FIELD_PLY,
    .target_field = CHESS_FIELD_TARGETS,
    .stats_size = sizeof(struct chess_stats),
    .merge_stats = merge_stats,
    .save_stats = chess_stats_save,
    .load_stats = chess_stats_load,
    .stats_to_json = stats_to_json,
    .judge = judge,
    .state_fields = CHESS_FIELD_STATE,
    .identify = chess_identify,
    .convert = chess_convert,
    .describe_loss = chess_describe_loss,
    .shard_format = &chess_shard_format,
    .tensors = chess_tensors,
    .tensor_count = CHESS_TENSOR_COUNT,
};
