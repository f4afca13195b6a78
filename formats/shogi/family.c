#include "base/text.h"
#include "formats/common/outcomes.h"
#include "formats/common/policies.h"
#include "formats/shogi/games/games.h"
#include "kernels/shogi/stats.h"

enum {
    FEWEST_WRONG_MOVES = 8,
};

static const struct state_member stats_members[] = {
    MEMBER("outcomes", struct shogi_stats, outcomes, &as_outcomes),
    MEMBER("candidates", struct shogi_stats, candidates, &as_count),
    MEMBER("policies", struct shogi_stats, policies, &as_policies),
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
    put_policies(&document, &stats->policies);
    json_put(&document, "label",
             json_pack("{so so}", "none", json_from_count(stats->by_label[SHOGI_LABELS]), "counts",
                       json_from_counts(stats->by_label, SHOGI_LABELS)));
    return document;
}

/* Returns the encoding in which nearly all wrong moves are legal, or NULL. */
static const char *find_dialect(const struct shogi_stats *stats, uint64_t *legal)
{
    static const char *const names[SHOGI_DIALECTS] = {"Apery's encoding, which belongs in hcpe",
                                                      "the encoding of rshogi before July 2026"};
    const uint64_t *right = stats->right_in_dialect;
    const int best = right[SHOGI_OLD_RSHOGI_DIALECT] > right[SHOGI_APERY_DIALECT];
    *legal = right[best];
    return *legal >= FEWEST_WRONG_MOVES && 10 * *legal >= 9 * stats->wrong_moves ? names[best]
                                                                                 : NULL;
}

static void note_omissions(const struct shogi_stats *stats, struct buffer *notices)
{
    static const char *const reasons[SHOGI_OMISSIONS] = {
        [SHOGI_FOR_NO_RESULT] = "their games have no result, and the output needs one.",
        [SHOGI_FOR_NO_SCORE] =
            "they have no score, and the output needs one. --all-plies writes them with 0.",
        [SHOGI_FOR_NO_CANDIDATES] =
            "they have no candidates, and so are no training samples. --all-plies writes them.",
        [SHOGI_WITH_ITS_GAME] =
            "the output holds whole games, and another ply of theirs is bad or has no score.",
    };
    for (int omission = 0; omission < SHOGI_OMISSIONS; omission++) {
        if (reasons[omission] && stats->omitted[omission])
            add_note(notices, "Of the filtered positions, %s are left out because %s",
                     grouped(stats->omitted[omission]).text, reasons[omission]);
    }
}

static void check_whole(const struct whole_check *whole)
{
    uint64_t legal;
    const char *dialect = whole->origin ? find_dialect(whole->stats, &legal) : NULL;
    if (dialect)
        add_whole_finding(whole->notices, RULE_MOVE_ENCODING, "the moves are in %s", dialect);
    check_outcomes(whole, &((const struct shogi_stats *)whole->stats)->outcomes, BLACK_FIRST);
    if (!whole->origin)
        note_omissions(whole->stats, whole->notices);
}

static bool diagnose(const void *opaque, struct buffer *out)
{
    const struct shogi_stats *stats = opaque;
    uint64_t legal;
    const char *dialect = find_dialect(stats, &legal);
    if (dialect)
        buffer_printf(out,
                      "%s of the %s wrong moves are legal in %s. They are drops and promotions, so "
                      "leaving them out would bias a policy: convert the source again. For "
                      "value-only training, pass --ignore move-range,move-illegal.",
                      grouped(legal).text, grouped(stats->wrong_moves).text, dialect);
    return dialect != NULL;
}

static uint64_t count_non_samples(const void *stats)
{
    return ((const struct shogi_stats *)stats)->no_samples;
}

static const struct stats_ops stats_ops = {
    .size = sizeof(struct shogi_stats),
    .members = &as_stats,
    .to_json = stats_to_json,
    .check_whole = check_whole,
    .diagnose = diagnose,
    .count_non_samples = count_non_samples,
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
    .repeat_field = SHOGI_FIELD_GAME,
    .game_faults = &shogi_game_faults,
    .targets = &shogi_target_ops,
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
