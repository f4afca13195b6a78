#include "base/text.h"
#include "formats/chess/chess.h"
#include "formats/chess/lc0/lc0.h"
#include "formats/chess/lc0/pieces.h"
#include "formats/chess/lc0/records.h"
#include "formats/common/dataset.h"
#include "formats/common/file_names.h"
#include "formats/common/outcomes.h"
#include "formats/common/policies.h"

static const struct severity_override severities[] = SEVERITIES_OF(
    {RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}, {RULE_MIXED_VERSIONS, SEVERITY_ERROR});
static const enum lc0_container containers[] = {LC0_ONE_FILE, LC0_FOLDER, LC0_TAR};
static const char *const no_extensions[] = {NULL};
static const struct write_ops write_ops = {.open_writer = lc0_writer_open,
                                           .game_cutter_size = sizeof(struct lc0_game_cutter)};

const struct format lc0_format = {
    .name = "lc0",
    .summary = "Leela Chess Zero's chunks, V3 to V7",
    .extensions = no_extensions,
    .family = &lc0_family,
    .traits = {.is_self_play = true, .keeps_games = true},
    .probe = lc0_probe,
    .layout = {.probe_name = lc0_probe_name},
    .open = lc0_open,
    .records = &(const struct record_ops){.check = lc0_check_chunk,
                                          .describe = lc0_describe,
                                          .show = lc0_show},
    .write = &write_ops,
    .severities = severities,
    .priv = &containers[LC0_ONE_FILE],
};

/* These two are only written. A folder or a tar is read as separate chunks. */
#define CONTAINER_FORMAT(container)                                                                \
    .name = "lc0", .extensions = no_extensions, .family = &lc0_family, .traits.keeps_games = true, \
    .write = &write_ops, .severities = severities, .priv = &containers[container]
static const struct format folder_target = {CONTAINER_FORMAT(LC0_FOLDER)};
static const struct format tar_target = {CONTAINER_FORMAT(LC0_TAR)};

const struct format lc0_shard_format = {
    .name = "shards",
    .summary = "Lc0 records with packed planes and a ragged policy",
    .extensions = no_extensions,
    .family = &lc0_family,
    .traits = {.lacks_own_bytes = true},
    .record_size = sizeof(struct lc0_sample),
    .records = &(const struct record_ops){.check = lc0_check_rows,
                                          .describe = lc0_describe,
                                          .show = lc0_show},
    .write = &(const struct write_ops){0},
    .severities = severities,
};

#define COLUMN(key, member, type) ROW_COLUMN(key, struct lc0_sample, member, type)

static const struct tensor tensors[] = {
    {COLUMN("game", game, "I64"), .is_serial = true},
    {"policy_offsets", "I64", .size = 8, .kind = TENSOR_OFFSETS},
    {"policy_probabilities", "F32", .size = 4, .kind = TENSOR_RAGGED},
    {COLUMN("result_q", result_q, "F32")},
    {COLUMN("result_d", result_d, "F32")},
    {COLUMN("plies_left", plies_left, "F32")},
    {COLUMN("root_q", root_q, "F32")},
    {COLUMN("root_d", root_d, "F32")},
    {COLUMN("root_m", root_m, "F32")},
    {COLUMN("best_q", best_q, "F32")},
    {COLUMN("best_d", best_d, "F32")},
    {COLUMN("best_m", best_m, "F32")},
    {COLUMN("played_q", played_q, "F32")},
    {COLUMN("played_d", played_d, "F32")},
    {COLUMN("played_m", played_m, "F32")},
    {COLUMN("orig_q", orig_q, "F32")},
    {COLUMN("orig_d", orig_d, "F32")},
    {COLUMN("orig_m", orig_m, "F32")},
    {COLUMN("q_st", q_st, "F32")},
    {COLUMN("d_st", d_st, "F32")},
    {COLUMN("policy_kld", policy_kld, "F32")},
    {COLUMN("reserved", reserved, "F32"), .rank = 1, .shape = {8}},
    {COLUMN("visits", visits, "I32")},
    {COLUMN("version", version, "I32")},
    {COLUMN("input_format", input_format, "I32")},
    {"policy_indices", "I16", .size = 2, .kind = TENSOR_RAGGED},
    {COLUMN("played_idx", played_idx, "I16")},
    {COLUMN("best_idx", best_idx, "I16")},
    {COLUMN("opp_played_idx", opp_played_idx, "I16")},
    {COLUMN("next_played_idx", next_played_idx, "I16")},
    {COLUMN("planes", planes, "U8"), .rank = 2,
     .shape = {(uint64_t)LC0_SLOTS * LC0_SLOT_PLANES, 8}},
    {COLUMN("castling", castling, "U8"), .rank = 1, .shape = {LC0_RIGHTS}},
    {COLUMN("stm_or_ep", stm_or_ep, "U8")},
    {COLUMN("rule50", rule50, "U8")},
    {COLUMN("invariance_info", invariance_info, "U8")},
    {COLUMN("illegal_mark", illegal_mark, "U8")},
};

static const struct state_member stats_members[] = {
    MEMBER("outcomes", struct lc0_stats, outcomes, &as_outcomes),
    MEMBER("policies", struct lc0_stats, policies, &as_policies),
    MEMBER("by_version", struct lc0_stats, by_version, &as_counts),
    MEMBER("by_input_format", struct lc0_stats, by_input_format, &as_counts),
};
static const struct coding as_stats = STRUCT_OF(stats_members);

static void put_count(json_t **counts, uint32_t number, uint64_t count)
{
    if (count > 0)
        json_put(counts, grouped(number).text, json_from_count(count));
}

static json_t *stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    (void)dataset, (void)split;
    const struct lc0_stats *stats = opaque;
    json_t *document = outcomes_to_json(&stats->outcomes, WHITE_FIRST);
    json_t *versions = json_object();
    json_t *input_formats = json_object();
    for (uint32_t version = LC0_FIRST_VERSION; version <= LC0_LAST_VERSION; version++)
        put_count(&versions, version, stats->by_version[version]);
    for (size_t i = 0; i < LC0_INPUT_FORMATS; i++)
        put_count(&input_formats, lc0_input_formats[i], stats->by_input_format[i]);
    put_policies(&document, &stats->policies);
    json_put(&document, "version", versions);
    json_put(&document, "input_format", input_formats);
    return document;
}

static void check_whole(const struct whole_check *whole)
{
    check_outcomes(whole, &((const struct lc0_stats *)whole->stats)->outcomes, WHITE_FIRST);
}

static void hash_records(const struct conversion *conversion, struct record_hash *hashes)
{
    const size_t start = offsetof(struct lc0_sample, version);
    const struct records *records = &conversion->selection.records;
    const struct lc0_batch *batch = records->decoded;
    for (size_t i = 0; i < records->count; i++) {
        hashes[i] = (struct record_hash){
            .game =
                batch ? batch->games[i] : ((const struct lc0_sample *)record_at(records, i))->game};
        if (!selection_keeps(&conversion->selection, i))
            continue;
        struct lc0_record record;
        struct chess_position position;
        lc0_analyse(records, i, &record);
        hashes[i].whole = digest_join(
            digest_of((const uint8_t *)&record.sample + start, sizeof record.sample - start, 0),
            digest_of(record.policy, LC0_POLICY_SIZE, 0));
        hashes[i].input =
            lc0_real_position(&record.sample, &position) == 0
                ? chess_position_digest(position, conversion->dataset->compares_boards_alone)
                : hashes[i].whole;
    }
}

static const struct format *target_for(const char *name)
{
    const struct format *named = name ? format_of_file_name(name) : NULL;
    if (!name)
        return &folder_target;
    if (named && file_name_suggests_archive(name))
        return &tar_target;
    return !named || named == &lc0_format || file_name_is_vague(name) ? &lc0_format : NULL;
}

static const struct stats_ops stats_ops = {
    .size = sizeof(struct lc0_stats),
    .members = &as_stats,
    .to_json = stats_to_json,
    .check_whole = check_whole,
};

static const struct shard_ops shard_ops = {
    .format = &lc0_shard_format,
    .tensors = tensors,
    .tensor_count = COUNT_OF(tensors),
};

static const struct convert_ops convert_ops = {
    .convert = lc0_convert,
    .hash_records = hash_records,
    .converts_between_formats = true,
    .target_for = target_for,
};

static const struct position_ops position_ops = {
    .compares_with = &chess_family,
};

const struct family lc0_family = {
    .name = "lc0",
    .faults = {FAULT_RULES(LC0_FAULTS), .undecodable = LC0_UNDECODABLE, .filtered = LC0_FILTERED},
    .stats = &stats_ops,
    .shards = &shard_ops,
    .convert = &convert_ops,
    .positions = &position_ops,
};
