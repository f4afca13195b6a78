/* Ties the parts of the family together. */
#include "formats/arrays/family.h"

#include "formats/arrays/steps/steps.h"

static void check_whole(const struct whole_check *whole_check)
{
    const struct output_schema *output_schema =
        whole_check->origin ? NULL : whole_check->dataset->output_schema;
    (whole_check->origin ? check_fields : check_classes)(whole_check);
    for (size_t i = 0; output_schema && i < output_field_count(output_schema); i++) {
        const struct output_field *output_field = output_field_at(output_schema, i);
        if (output_field->is_widened && output_field->field.role != ROLE_MASK)
            add_note(whole_check->notices,
                     "The images differ in depth, and all keep their values as %s. --normalize "
                     "puts them on one scale, and --deny image-depth drops the deep ones.",
                     dtype_name(output_field->dtype));
    }
}

static bool number_classes(struct dataset *dataset, const struct array_stats *stats,
                           const struct group_stats *total, struct error *err)
{
    if (total->labels.numbers.is_partial)
        return fail(err,
                    "the labels have more than %d different names; if they are no classes, pass "
                    "--label none",
                    MAX_BINS);
    struct buffer names = {0};
    stats_class_names(stats, dataset, &names);
    const bool named = dataset_name_classes(dataset, &names) || fail_memory(err);
    strings_free(&names);
    return named;
}

static bool apply_prescan(struct dataset *dataset, const void *stats, bool is_prescan,
                          bool *is_news, struct error *err)
{
    struct group_stats total = {0};
    bool going = stats_total(stats, NULL, &total) || fail_memory(err);
    if (going && !dataset->first_outlier) {
        dataset->first_outlier = find_first_outlier(&total, dataset);
        *is_news |= dataset->first_outlier != 0;
    }
    if (going && is_prescan && dataset->purpose == PURPOSE_SHARDS)
        going = (!total.labels.names || number_classes(dataset, stats, &total, err)) &&
                output_schema_build(dataset, stats, err);
    group_free(&total);
    return going;
}

void dataset_free(struct dataset *dataset)
{
    strings_free(&dataset->class_names);
    json_decref(dataset->class_numbers);
    output_schema_free(dataset->output_schema);
}

/* Appends the kept records for the writer. process_table() has already converted their values. */
static void pack_records(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct table *table = selection->records.decoded;
    const struct array_format *format = conversion->source->priv;
    if (table->dataset->purpose == PURPOSE_SHARDS)
        pack_for_shards(&table->steps->converter, selection, out);
    else if (format->pack)
        format->pack(table, selection, out);
    else
        selection_copy(selection, out);
}

const struct record_ops array_record_ops = {.check = process_table, ARRAY_RECORD_OPS};

static const struct stats_ops stats_ops = {
    .size = sizeof(struct array_stats),
    .members = &as_array_stats,
    .free = array_stats_free,
    .to_json = array_stats_to_json,
    .check_whole = check_whole,
    .compares_inputs = true,
};

static const struct shard_ops shard_ops = {
    .format = &array_shard_format,
    .codec = &array_shard_codec,
};

static const struct convert_ops convert_ops = {
    .convert = pack_records,
    .hash_records = hash_table_records,
};

const struct family array_family = {
    .name = "arrays",
    .faults = {.rules = array_fault_rules,
               .count = ARRAY_FAULT_COUNT,
               .undecodable = ARRAY_UNDECODABLE,
               .filtered = ARRAY_FILTERED},
    .has_large_records = true,
    .stats = &stats_ops,
    .shards = &shard_ops,
    .convert = &convert_ops,
    .prescan = &(const struct prescan_ops){.apply = apply_prescan},
};

/* A shard cannot store a blank cell. */
static const struct severity_override shard_severities[] =
    SEVERITIES_OF({RULE_BLANK_CELL, SEVERITY_ERROR});

const struct format array_shard_format = {
    .name = "shards",
    .summary = "a folder of safetensors files and a manifest, ready for upload",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .traits = {.lacks_own_bytes = true},
    .records = &array_record_ops,
    .write = &(const struct write_ops){.unwritable = ARRAY_UNWRITABLE},
    .severities = shard_severities,
    .priv = &(const struct array_format){.format_group = "shards", .may_be_sorted = true},
};
