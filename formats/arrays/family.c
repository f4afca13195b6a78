/* Ties the parts of the family together. */
#include "formats/arrays/family.h"

#include "formats/arrays/convert/export.h"
#include "formats/arrays/steps/steps.h"

/* True if the labels are names without numbers, and are more than --classes allows. */
static bool has_too_many_names(const struct dataset *dataset, const struct group_stats *total)
{
    return !dataset->class_numbers && dataset->options->classes &&
           json_object_size(total->labels.names) > dataset->options->classes;
}

static void check_totals(const struct whole_check *whole_check)
{
    struct group_stats total = {0};
    whole_check->notices->failed |= !stats_total(whole_check->stats, NULL, &total);
    check_play_together(whole_check, &total);
    /* Names are still without numbers only if the data could not be read twice. */
    if (has_too_many_names(whole_check->dataset, &total))
        add_whole_finding(whole_check->notices, RULE_LABEL_RANGE,
                          "the labels have %zu names, which is more than --classes allows; a pipe "
                          "cannot be read twice, so give --class-names to find their records",
                          json_object_size(total.labels.names));
    group_free(&total);
}

static void check_whole(const struct whole_check *whole_check)
{
    const struct output_schema *output_schema =
        whole_check->origin ? NULL : whole_check->dataset->output_schema;
    (whole_check->origin ? check_fields : check_classes)(whole_check);
    if (!whole_check->origin)
        check_totals(whole_check);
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
    dataset->classes_are_named_by_labels = true;
    const bool named = dataset_name_classes(dataset, &names) || fail_memory(err);
    strings_free(&names);
    return named;
}

static bool apply_prescan(struct dataset *dataset, const void *stats, bool is_prescan,
                          bool *is_news, struct error *err)
{
    if (dataset->trusts_labels)
        return true;
    struct group_stats total = {0};
    bool going = stats_total(stats, NULL, &total) || fail_memory(err);
    if (going && !dataset->first_outlier) {
        dataset->first_outlier = find_first_outlier(&total, dataset);
        *is_news |= dataset->first_outlier != 0;
    }
    const bool writes_shards = is_prescan && dataset->purpose == PURPOSE_SHARDS;
    const bool needs_numbers =
        writes_shards || (is_prescan && converts_formats(dataset) && total.objects.traits);
    dataset->has_masks = group_find_role(&total, ROLE_MASK) != NULL;
    for (size_t i = 0; i < group_field_count(&total); i++)
        dataset->has_self_play |= group_field(&total, i)->field.play_role != NO_PLAY_ROLE;
    dataset->object_traits = total.objects.traits;
    dataset->most_keypoints = total.objects.most_keypoints;
    int64_t highest = -1;
    if (going && total.objects.traits && total.labels.numbers.used > 0 && !total.labels.names)
        going = histogram_quantile(&total.labels.numbers, 1, &highest) || fail_memory(err);
    dataset->box_classes = (uint64_t)highest + 1;
    if (going &&
        (needs_numbers ? total.labels.names != NULL : has_too_many_names(dataset, &total))) {
        going = number_classes(dataset, stats, &total, err);
        *is_news = true;
    }
    going = going &&
            (!writes_shards ||
             (dataset->exports ? export_schema_build : output_schema_build)(dataset, stats, err));
    group_free(&total);
    return going;
}

static bool find_norms(struct dataset *dataset, const void *stats, bool *is_news, struct error *err)
{
    struct group_stats total = {0};
    struct mask_norms norms;
    bool has_memory = stats_total(stats, NULL, &total);
    if (has_memory && !dataset->play_norms && count_play_misfits(&total.play) > 0) {
        dataset->play_norms = find_play_norms(&total.play);
        *is_news = true;
    }
    if (has_memory && !dataset->mask_norms && find_mask_norms(&total, dataset, &norms)) {
        dataset->mask_norms = malloc(sizeof norms);
        *is_news = has_memory = dataset->mask_norms != NULL;
        if (has_memory)
            *dataset->mask_norms = norms;
    }
    group_free(&total);
    return has_memory || fail_memory(err);
}

static bool settle_schemas(struct dataset *dataset, const void *stats, bool is_prescan,
                           struct schema_review *review, struct error *err)
{
    if (!pools_settle(&((const struct array_stats *)stats)->pools, dataset, is_prescan, review,
                      err))
        return false;
    if (is_prescan)
        return true;
    struct group_stats total = {0};
    const bool has_memory = stats_total(stats, NULL, &total);
    review->is_needed |=
        has_memory && dataset->trusts_labels &&
        (find_first_outlier(&total, dataset) || has_too_many_names(dataset, &total));
    group_free(&total);
    return (has_memory || fail_memory(err)) &&
           (review->is_needed || review->is_last_pass ||
            find_norms(dataset, stats, &review->is_needed, err));
}

static void forget_classes(struct dataset *dataset)
{
    strings_free(&dataset->class_names);
    json_decref(dataset->class_numbers);
    dataset->class_numbers = NULL;
    dataset->classes_are_named_by_labels = false;
}

static void forget_prescan(struct dataset *dataset)
{
    if (dataset->classes_are_named_by_labels)
        forget_classes(dataset);
    dataset->first_outlier = 0;
    output_schema_free(dataset->output_schema);
    dataset->output_schema = NULL;
    export_schema_free(dataset->export_schema);
    dataset->export_schema = NULL;
}

void dataset_free(struct dataset *dataset)
{
    forget_prescan(dataset);
    forget_classes(dataset);
    pools_free(&dataset->settled_pools);
    free(dataset->mask_norms);
    if (dataset->idle_processes)
        end_idle_processes(dataset->idle_processes);
}

/* Appends the kept records for the writer. process_table() has already converted their values. */
static void pack_records(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct table *table = selection->records.decoded;
    const struct array_format *format = conversion->target->priv;
    if (table->dataset->output_schema)
        pack_for_shards(&table->steps->converter, selection, out);
    else if (format->pack)
        format->pack(table, selection, out);
    else
        selection_copy(selection, out);
}

static void describe_loss(const void *stats, field_set source, const struct format *target,
                          struct buffer *out)
{
    (void)source;
    static const struct {
        unsigned trait;
        const char *text;
    } losses[] = {
        {HAS_POLYGONS, "The output has no place for the polygons, and keeps their boxes. "},
        {HAS_RUN_LENGTHS,
         "The output has no place for masks in run-length encoding, and keeps their boxes. "},
        {HAS_KEYPOINTS, "The output has no place for the keypoints. "},
        {HAS_CROWDS, "The output has no crowd regions: YOLO leaves them out, and VOC marks them as "
                     "difficult. "},
        {HAS_DIFFICULT, "The output does not say which objects are difficult. "},
        {HAS_MASKS_BESIDE, "The output leaves out the masks; --dataset-layout masks converts them "
                           "instead of the boxes. "},
        {HAS_ATTRIBUTES, "Ids, attributes and other keys of the annotation files are not kept. "},
    };
    struct group_stats total = {0};
    out->failed |= !stats_total(stats, NULL, &total);
    unsigned lost =
        total.objects.traits & ~((const struct array_format *)target->priv)->object_traits;
    if (total.objects.traits & HAS_KEYPOINTS && strcmp(target->name, "yolo") == 0)
        lost |= total.objects.traits & HAS_POLYGONS;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        buffer_print(out, lost & losses[i].trait ? losses[i].text : "");
    group_free(&total);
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
    .describe_loss = describe_loss,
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
    .prescan = &(const struct prescan_ops){.settle = settle_schemas,
                                           .find_norms = find_norms,
                                           .forget = forget_prescan,
                                           .apply = apply_prescan},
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
    .priv = &(const struct array_format){.format_group = "shards",
                                         .may_be_sorted = true,
                                         .object_traits = HAS_POLYGONS | HAS_KEYPOINTS |
                                                          HAS_CROWDS | HAS_DIFFICULT},
};
