#include "formats/arrays/family.h"

#include "formats/arrays/inspection.h"
#include "formats/arrays/judgement.h"
#include "formats/arrays/recipe.h"
#include "formats/arrays/shards.h"
#include "formats/saved_stats.h"

static void judge(const struct judgement *judgement)
{
    const struct recipe *recipe = judgement->origin ? NULL : judgement->dataset->recipe;
    (judgement->origin ? judge_fields : judge_classes)(judgement);
    for (size_t i = 0; recipe && i < product_count(recipe); i++) {
        const struct product *product = product_at(recipe, i);
        if (product->is_widened && product->field.role != ROLE_MASK)
            remark_note(judgement->remarks,
                        "The images differ in depth, and all keep their values as %s. --normalize "
                        "puts them on one scale, and --deny image-depth drops the deep ones.",
                        dtype_name(product->dtype));
    }
}

static bool number_classes(struct dataset *dataset, const struct array_stats *stats,
                           const struct group_stats *total, struct error *err)
{
    if (total->labels.numbers.is_partial)
        return fail(err,
                    "the labels have more than %d different names; if they are no classes, pass "
                    "--label none",
                    MOST_BINS);
    struct buffer names = {0};
    stats_class_names(stats, dataset, &names);
    const bool named = dataset_name_classes(dataset, &names) || fail_memory(err);
    strings_free(&names);
    return named;
}

static bool learn(struct dataset *dataset, const void *stats, bool *is_news, struct error *err)
{
    struct group_stats total = {0};
    bool going = stats_total(stats, NULL, &total) || fail_memory(err);
    if (going && !dataset->first_outlier) {
        dataset->first_outlier = find_first_outlier(&total, dataset);
        *is_news |= dataset->first_outlier != 0;
    }
    if (going && dataset->is_census && dataset->purpose == PURPOSE_SHARDS)
        going = (!total.labels.names || number_classes(dataset, stats, &total, err)) &&
                recipe_write(dataset, stats, err);
    group_free(&total);
    return going;
}

static void convert(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct table *table = selection->records.decoded;
    const struct array_format *format = conversion->source->detail;
    if (table->dataset->purpose == PURPOSE_SHARDS)
        pack_for_shards(table, selection, out);
    else if (format->pack)
        format->pack(table, selection, out);
    else
        selection_copy(selection, out);
}

const struct family array_family = {
    .name = "arrays",
    .fault_rules = array_fault_rules,
    .fault_count = ARRAY_FAULT_COUNT,
    .undecodable = ARRAY_UNDECODABLE,
    .filtered = ARRAY_FILTERED,
    .stats_size = sizeof(struct array_stats),
    .merge_stats = array_stats_merge,
    .free_stats = array_stats_free,
    .save_stats = array_stats_save,
    .load_stats = array_stats_load,
    .stats_to_json = array_stats_to_json,
    .judge = judge,
    .learn = learn,
    .identify = identify_table,
    .convert = convert,
    .shard_format = &array_shard_format,
    .shard_codec = &array_shard_codec,
};

/* A shard has no place for a blank. */
static const struct severity_override shard_severities[] = {{RULE_BLANK_CELL, SEVERITY_ERROR}};

const struct format array_shard_format = {
    .name = "shards",
    .summary = "a folder of safetensors files and a manifest, ready for upload",
    .extensions = (const char *const[]){NULL},
    .unwritable = ARRAY_UNWRITABLE,
    .severities = shard_severities,
    .severity_count = COUNT_OF(shard_severities),
    .detail = &(const struct array_format){.kin = "shards", .may_be_sorted = true},
    .lacks_own_bytes = true,
    ARRAY_METHODS,
};
