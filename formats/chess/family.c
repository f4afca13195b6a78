#include "base/text.h"
#include "formats/chess/chess.h"
#include "formats/chess/games/games.h"
#include "formats/common/outcomes.h"

static const struct state_member stats_members[] = {
    MEMBER("outcomes", struct chess_stats, outcomes, &as_outcomes),
    MEMBER("moves", struct chess_stats, moves, &as_count),
    MEMBER("unforeseen_moves", struct chess_stats, unexpected_moves, &as_count),
    MEMBER("skips_left_out", struct chess_stats, skips_left_out, &as_count),
    MEMBER("distrusted", struct chess_stats, unreliable, &as_count),
    MEMBER("resultless_left_out", struct chess_stats, resultless_left_out, &as_count),
    MEMBER("loses_rights", struct chess_stats, loses_rights, &as_flag),
    MEMBER("has_gaps", struct chess_stats, has_gaps, &as_flag),
    MEMBER("has_long_clocks", struct chess_stats, has_long_clocks, &as_flag),
};
static const struct coding as_stats = STRUCT_OF(stats_members);

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct chess_stats *stats = opaque;
    json_t *document = outcomes_to_json(&stats->outcomes, WHITE_FIRST);
    json_put(&document, "moves", json_from_count(stats->moves));
    json_put(&document, "samples",
             json_from_count(outcomes_total(&stats->outcomes) -
                             outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN)));
    json_put(&document, "unscored",
             json_from_count(outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN)));
    return document;
}

static void check_whole(const struct whole_check *whole)
{
    const struct chess_stats *stats = whole->stats;
    check_outcomes(whole, &stats->outcomes, WHITE_FIRST);
    if (whole->origin && stats->unexpected_moves)
        add_whole_finding(
            whole->notices, RULE_MOVE_MISSING,
            "the file starts with records that have no move, and %s later ones have one",
            grouped(stats->unexpected_moves).text);
    if (!whole->origin && stats->skips_left_out)
        add_note(whole->notices,
                 "Of the filtered positions, %s are left out because they have no score, or the "
                 "score 32002, which means "
                 "\"skip this entry\". The output cannot say that. --all-plies writes them with 0.",
                 grouped(stats->skips_left_out).text);
    if (!whole->origin && stats->resultless_left_out)
        add_note(whole->notices,
                 "Of the filtered positions, %s are left out because they have no result, and the "
                 "output needs one.",
                 grouped(stats->resultless_left_out).text);
    if (!whole->origin && stats->unreliable)
        add_note(whole->notices,
                 "Of the filtered positions, %s are left out because they follow an illegal "
                 "move in their chain, or may have been misread before it broke.",
                 grouped(stats->unreliable).text);
}

static uint64_t count_non_samples(const void *opaque)
{
    const struct chess_stats *stats = opaque;
    return stats->has_gaps ? 0 : outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN);
}

static const struct stats_ops stats_ops = {
    .size = sizeof(struct chess_stats),
    .members = &as_stats,
    .to_json = stats_to_json,
    .check_whole = check_whole,
    .count_non_samples = count_non_samples,
};

static const struct shard_ops shard_ops = {
    .format = &chess_shard_format,
    .tensors = chess_tensors,
    .tensor_count = CHESS_TENSOR_COUNT,
};

static const struct convert_ops convert_ops = {
    .convert = chess_convert,
    .hash_records = chess_hash_records,
    .converts_between_formats = true,
    .describe_loss = chess_describe_loss,
};

static const struct position_ops position_ops = {
    .ply_field = CHESS_FIELD_PLY,
    .target_field = CHESS_FIELD_TARGETS,
    .rating_field = CHESS_FIELD_PLAYERS,
    .ending_field = CHESS_FIELD_REASON,
    .move_field = CHESS_FIELD_MOVE,
    .game_faults = &chess_game_faults,
    .filters_boards = true,
    .state_fields = CHESS_FIELD_STATE,
};

const struct family chess_family = {
    .name = "chess",
    .faults = {FAULT_RULES(CHESS_FAULTS), .undecodable = CHESS_UNREPLAYABLE,
               .filtered = CHESS_FILTERED | CHESS_LEFT_OUT},
    .stats = &stats_ops,
    .shards = &shard_ops,
    .convert = &convert_ops,
    .positions = &position_ops,
};
