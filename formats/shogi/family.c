#include "formats/common/outcomes.h"

#include "formats/shogi/convert/rows.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/stats.h"

static const struct state_member stats_members[] = {
    MEMBER("outcomes", struct shogi_stats, outcomes, &as_outcomes),
    MEMBER("candidates", struct shogi_stats, candidates, &as_count),
    MEMBER("no_samples", struct shogi_stats, no_samples, &as_count),
    MEMBER("omitted", struct shogi_stats, omitted, &as_counts),
    MEMBER("in_games", struct shogi_stats, in_games, &as_count),
    MEMBER("late_starts", struct shogi_stats, late_starts, &as_count),
    MEMBER("wrong_moves", struct shogi_stats, wrong_moves, &as_count),
    MEMBER("right_in_dialect", struct shogi_stats, right_in_dialect, &as_counts),
    MEMBER("by_label", struct shogi_stats, by_label, &as_counts),
};
static const struct coding as_stats = STRUCT_OF(stats_members);

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct shogi_stats *stats = opaque;
    json_t *document = outcomes_to_json(&stats->outcomes, BLACK_FIRST);
    json_put(&document, "samples",
             json_from_count(outcomes_total(&stats->outcomes) - stats->no_samples));
    json_put(&document, "candidates", json_from_count(stats->candidates));
    json_put(&document, "label",
             json_pack("{so so}", "none", json_from_count(stats->by_label[SHOGI_LABELS]), "counts",
                       json_from_counts(stats->by_label, SHOGI_LABELS)));
    return document;
}

static const struct stats_ops stats_ops = {
    .size = sizeof(struct shogi_stats),
    .members = &as_stats,
    .to_json = stats_to_json,
    .check_whole = shogi_check_whole,
    .diagnose = shogi_diagnose,
};

static const struct shard_ops shard_ops = {
    .format = &shogi_shard_format,
    .tensors = shogi_tensors,
    .tensor_count = SHOGI_TENSOR_COUNT,
    .features = &dlshogi_features,
};

static const struct convert_ops convert_ops = {
    .convert = shogi_convert,
    .hash_records = shogi_hash_records,
    .converts_between_formats = true,
    .describe_loss = shogi_describe_loss,
};

static const struct position_ops position_ops = {
    .ply_field = SHOGI_FIELD_PLY,
    .target_field = SHOGI_FIELD_TARGETS,
    .rating_field = SHOGI_FIELD_PLAYERS,
    .ending_field = SHOGI_FIELD_REASON,
};

const struct family shogi_family = {
    .name = "shogi",
    .faults = {FAULT_RULES(SHOGI_FAULTS), .undecodable = SHOGI_UNREPLAYABLE,
               .filtered = SHOGI_FILTERED},
    .stats = &stats_ops,
    .shards = &shard_ops,
    .convert = &convert_ops,
    .positions = &position_ops,
};
