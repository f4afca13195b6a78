/* The rules about one input as a whole: its fields, its scale and the order of its records. */
#include <stdio.h>

#include "base/digest.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/roles/checks.h"

enum {
    MIN_SCALED_ELEMENTS = 16,
    MIN_ZERO_TAIL = 8,
    MIN_ZEROS = 1024,
    MIN_ZEROS_OF_SHORT_TAIL = 65536,
    SPARSE_DATA_RATIO = 100, /* Data is sparse if more than one record in so many is all zeros. */
    MIN_SORTED_RECORDS = 1000,
};

struct description {
    char text[sizeof(struct shape_text) + 32];
};

static struct description describe(const struct field *field)
{
    struct description out;
    if (field->form == FORM_IMAGE || field->form == FORM_TEXT)
        snprintf(out.text, sizeof out.text, field->form == FORM_IMAGE ? "an image" : "text");
    else
        snprintf(out.text, sizeof out.text, "%s %s", dtype_name(field->dtype),
                 field->has_shape ? shape_text(&field->shape).text : "list");
    return out;
}

static bool fields_agree(const struct field *a, const struct field *b, bool same_format)
{
    if (a->role == ROLE_LABELS || b->role == ROLE_LABELS)
        return a->role == b->role;
    /* Class numbers may be stored in any type. */
    if (a->role == ROLE_LABEL && b->role == ROLE_LABEL && !same_format)
        return (a->form == FORM_TEXT) == (b->form == FORM_TEXT) || a->form == FORM_DENSE ||
               b->form == FORM_DENSE;
    if (a->form == FORM_IMAGE || b->form == FORM_IMAGE)
        return field_is_picture(a) && field_is_picture(b);
    return (a->form == FORM_TEXT) == (b->form == FORM_TEXT) && a->dtype == b->dtype &&
           (!a->has_shape || !b->has_shape || (a->may_widen && b->may_widen) ||
            shape_equal(&a->shape, &b->shape));
}

/* Finds the same field in another group. A field may be taken for a label in one file and for a
 * target in another, because that depends on its values. */
static const struct field_stats *find_counterpart(const struct group_stats *group,
                                                  const struct field *field, size_t likely)
{
    const struct field_stats *found = group_find(group, field->title, likely);
    if (found || (field->role != ROLE_LABEL && field->role != ROLE_TARGET))
        return found;
    return group_find_role(group, field->role == ROLE_LABEL ? ROLE_TARGET : ROLE_LABEL);
}

/* Returns a field of `group` that `other` should have too, or NULL. */
static const struct field *find_unmatched(const struct group_stats *group,
                                          const struct group_stats *other)
{
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field *field = &group_field(group, i)->field;
        const bool may_lack =
            field->is_optional || field->role == ROLE_SPLIT ||
            (field_is_ground_truth(field) && split_may_lack_labels(other->split.text) &&
             strcmp(group->split.text, other->split.text) != 0);
        if (!may_lack && !find_counterpart(other, field, i))
            return field;
    }
    return NULL;
}

static void compare_columns(const struct group_stats *group, const struct group_stats *reference,
                            struct buffer *notices)
{
    for (size_t i = 0;
         i < min_u64(json_array_size(group->columns), json_array_size(reference->columns)); i++) {
        const char *own = json_string_value(json_array_get(group->columns, i));
        const char *other = json_string_value(json_array_get(reference->columns, i));
        if (own && other && strcmp(own, other) != 0) {
            add_whole_finding(notices, RULE_SCHEMA_MISMATCH,
                              "feature %zu is the column \"%.200s\" here, and \"%.200s\" in %s", i,
                              own, other, reference->origin);
            return;
        }
    }
}

static void compare_schemas(const struct group_stats *group, const struct group_stats *reference,
                            struct buffer *notices)
{
    const struct field *missing = find_unmatched(reference, group);
    const struct field *extra = find_unmatched(group, reference);
    if (missing || extra) {
        add_whole_finding(
            notices, RULE_SCHEMA_MISMATCH,
            missing ? "\"%s\" is missing in %s, and %s has it" : "\"%s\" is in %s, and %s lacks it",
            missing ? missing->name : extra->name,
            group->split.text[0] ? group->split.text : "this input", reference->origin);
        return;
    }
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field *field = &group_field(group, i)->field;
        const struct field_stats *other = find_counterpart(reference, field, i);
        if (other && !fields_agree(field, &other->field,
                                   share_format_group(group->format, reference->format))) {
            add_whole_finding(
                notices, RULE_SCHEMA_MISMATCH, "\"%s\" is %s here, and %s in %s%s", field->name,
                describe(field).text, describe(&other->field).text, reference->origin,
                group->known_schema ? "; give the files of each shape in a run of their own" : "");
            return;
        }
    }
    if (group->known_schema != reference->known_schema)
        add_whole_finding(notices, RULE_SCHEMA_MISMATCH, "this is read as %s, and %s as %s",
                          group->known_schema ? group->known_schema->name : "plain arrays",
                          reference->origin,
                          reference->known_schema ? reference->known_schema->name : "plain arrays");
    compare_columns(group, reference, notices);
}

static enum scale scale_of(const struct field_stats *data)
{
    const struct moments values = field_stats_moments(data);
    if (data->field.form == FORM_IMAGE || data->lacks_values ||
        values.count < MIN_SCALED_ELEMENTS * max_u64(data->records, 1))
        return SCALE_UNKNOWN;
    if (values.min >= 0)
        return values.max >= 128 && values.max <= 255 ? SCALE_BYTES
               : values.max >= 0.5 && values.max <= 1 ? SCALE_UNIT
                                                      : SCALE_UNKNOWN;
    return values.min >= -1 && values.min <= -0.25 && values.max <= 1 ? SCALE_CENTRED
                                                                      : SCALE_UNKNOWN;
}

static void compare_scales(const struct group_stats *group, const struct group_stats *reference,
                           struct buffer *notices)
{
    static const char *const names[] = {"", "0..255", "0..1", "a scale centred on 0"};
    const struct field_stats *own = group_find_role(group, ROLE_DATA);
    const struct field_stats *other = group_find_role(reference, ROLE_DATA);
    if (own && other && own->scale && other->scale && own->scale != other->scale)
        add_whole_finding(notices, RULE_SCALE_MISMATCH,
                          "\"%s\" is on %s here (%g to %g), and on %s in %s", own->field.name,
                          names[own->scale], field_stats_moments(own).min,
                          field_stats_moments(own).max, names[other->scale], reference->origin);
}

static bool is_labels_alone(const struct group_stats *group)
{
    return group_field_count(group) == 1 && group_find_role(group, ROLE_LABEL);
}

static bool must_agree(const struct group_stats *a, const struct group_stats *b,
                       const struct dataset *dataset)
{
    return dataset->purpose == PURPOSE_SHARDS ||
           (share_format_group(a->format, b->format) && is_labels_alone(a) == is_labels_alone(b));
}

/* The schema of samples is that of all inputs together, so it does not show that one input differs
 * in a plain field. The input's own records show it, if there are enough of them. */
static struct field field_as_observed(const struct group_stats *group,
                                      const struct field_stats *stats)
{
    struct field field = stats->field;
    if (!group->format->has_samples || field.role != ROLE_PLAIN)
        return field;
    const bool is_in_all = stats->records == group->records && !field.may_widen &&
                           stats->records >= MIN_AGREEING_RECORDS;
    field.has_shape = is_in_all && field.form == FORM_LIST && !stats->varies;
    field.is_optional = !is_in_all || (field.form == FORM_LIST && stats->varies);
    field.shape = field.has_shape ? stats->first.shape : (struct shape){0};
    return field;
}

static uint64_t digest_of_text(const char *text, uint64_t seed)
{
    return digest_of(text, strlen(text), seed).low;
}

/* Keeps what the comparisons look at. The variant borrows the group's columns. */
static struct variant variant_of(const struct group_stats *group)
{
    struct variant variant = {.inputs = 1,
                              .group = {.split = group->split,
                                        .format = group->format,
                                        .columns = group->columns,
                                        .known_schema = group->known_schema}};
    memcpy(variant.group.origin, group->origin, sizeof group->origin);
    uint64_t digest = digest_of_text(group->format->format_group, (uintptr_t)group->known_schema);
    for (size_t i = 0; i < json_array_size(group->columns); i++)
        digest = digest_of_text(text_of(json_array_get(group->columns, i)), digest);
    variant.digest = digest_of_text(group->split.text, digest);
    for (size_t i = 0; i < group_field_count(group); i++) {
        struct field_stats stats = *group_field(group, i);
        const bool is_absent = group->format->has_samples && stats.field.role == ROLE_PLAIN &&
                               stats.records == 0 && group->records >= MIN_AGREEING_RECORDS;
        if (is_absent)
            continue;
        stats.field = field_as_observed(group, &stats);
        const uint64_t traits[] = {stats.field.role, stats.field.is_optional, stats.scale};
        variant.digest += digest_of(traits, sizeof traits,
                                    digest_of_text(stats.field.title,
                                                   digest_of_text(describe(&stats.field).text, 0)))
                              .low;
        buffer_append(&variant.group.fields, &stats, sizeof stats);
    }
    return variant;
}

typedef void comparison(const struct group_stats *group, const struct group_stats *reference,
                        struct buffer *notices);

/* Compares the variant with all that came before it, so that any two inputs that disagree are found
 * in any order. A variant that has come before is reported again only while it is the rarer one. */
static void compare_with_all(const struct whole_check *whole_check, const struct variant *variant,
                             comparison *compare)
{
    const struct array_stats *const lists[] = {whole_check->earlier, whole_check->stats};
    const struct variant *same = lists[0] ? stats_find_variant(lists[0], variant->digest) : NULL;
    const size_t findings = notice_count(whole_check->notices);
    for (size_t i = !lists[0]; i < COUNT_OF(lists); i++) {
        for (size_t j = 0;
             j < variant_count(lists[i]) && notice_count(whole_check->notices) == findings; j++) {
            const struct variant *other = variant_at(lists[i], j);
            if ((!same || other->inputs > same->inputs) &&
                must_agree(&variant->group, &other->group, whole_check->dataset))
                compare(&variant->group, &other->group, whole_check->notices);
        }
    }
}

static void compare_with_other_inputs(const struct whole_check *whole_check,
                                      const struct group_stats *group)
{
    struct array_stats *stats = whole_check->stats;
    /* Without a good record, the fields of samples say nothing about this input. */
    if (group->format->has_samples && group->records == 0)
        return;
    struct variant variant = variant_of(group);
    compare_with_all(whole_check, &variant, compare_schemas);
    compare_with_all(whole_check, &variant, compare_scales);
    stats_add_variant(stats, &variant);
    whole_check->notices->failed |= variant.group.fields.failed || stats->variants.failed;
    buffer_free(&variant.group.fields);
}

/* Tells whether the largest input field is zero in every record while other input fields have
 * values. The field is then unused, and no sign of a writer that stopped early. */
static bool has_unused_input(const struct group_stats *group)
{
    bool has_values = false;
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field_stats *stats = group_field(group, i);
        const struct moments values = field_stats_moments(stats);
        has_values |= !field_is_ground_truth(&stats->field) && stats->field.role != ROLE_ID &&
                      values.count > 0 && (values.min != 0 || values.max != 0);
    }
    return group->zero_tail == group->rows && has_values;
}

static void check_order(const struct group_stats *group, struct buffer *notices)
{
    const struct label_stats *labels = &group->labels;
    uint64_t elements = 0;
    for (size_t i = 0; i < group_field_count(group); i++)
        elements += shape_elements(&group_field(group, i)->field.shape);
    const uint64_t zeros = has_unused_input(group) ? 0 : group->zero_tail * elements;
    if ((group->zero_tail >= MIN_ZERO_TAIL && zeros >= MIN_ZEROS) ||
        (group->zero_tail > 1 && zeros >= MIN_ZEROS_OF_SHORT_TAIL)) {
        add_whole_finding(notices, RULE_ZERO_TAIL, "the last %s of %s records are all zeros",
                          grouped(group->zero_tail).text, grouped(group->rows).text);
        /* Sparse data, and the slices of a scan, have empty records in other places too. A plain
         * list of whole numbers may just be sorted. */
        const bool is_list = elements == 1 && !dtype_is_float(group_field(group, 0)->field.dtype);
        notice_set_doubt(notices, is_list || SPARSE_DATA_RATIO * group->sampled_zero_rows >
                                                 group->sampled_rows);
    }
    if (!group->format->may_be_sorted && group_find_role(group, ROLE_LABEL) &&
        labels->count >= MIN_SORTED_RECORDS && !labels->descends && labels->first != labels->last)
        add_whole_finding(
            notices, RULE_LABELS_SORTED, "all %s records%s%s are in the order of their labels",
            grouped(labels->count).text, group->split.text[0] ? " of " : "", group->split.text);
}

static void check_versions(const struct group_stats *group, struct buffer *notices)
{
    if (count_bits(group->versions) > 1)
        add_whole_finding(notices, RULE_MIXED_VERSIONS,
                          "its records have data versions from %d to %d",
                          trailing_zeros(group->versions), highest_bit(group->versions));
}

static void check_expectation(const struct array_stats *stats, const struct expectation *expected,
                              struct buffer *notices)
{
    bool is_found = false;
    bool may_lack = true;
    for (size_t i = 0; i < group_count(stats); i++) {
        const struct group_stats *group = group_at(stats, i);
        may_lack &= split_may_lack_labels(group->split.text) &&
                    strcmp(expected->name, role_name(ROLE_LABEL)) == 0;
        for (size_t j = 0; j < group_field_count(group); j++) {
            const struct field *field = &group_field(group, j)->field;
            if (!field_has_name(field, expected->name))
                continue;
            is_found = true;
            if (expected->is_text ? field->form != FORM_TEXT
                                  : expected->has_dtype && field->dtype != expected->dtype)
                add_whole_finding(notices, RULE_SCHEMA_MISMATCH,
                                  "\"%s\" is %s, and --expect says %s", field->name,
                                  dtype_name(field->dtype),
                                  expected->is_text ? "text" : dtype_name(expected->dtype));
        }
    }
    if (!is_found && !may_lack)
        add_whole_finding(notices, RULE_SCHEMA_MISMATCH,
                          "there is no array \"%s\", which --expect names", expected->name);
}

static void report_unapplied_options(const struct group_stats *group, const struct dataset *dataset,
                                     struct buffer *notices)
{
    const struct array_options *options = dataset->options;
    const struct field_stats *data = group_find_role(group, ROLE_DATA);
    if (options->has_shape && !data)
        add_whole_finding(notices, RULE_SCHEMA_MISMATCH,
                          "no array here is plainly the data, which --shape is about; use --expect "
                          "NAME:shape=SHAPE");
    const struct field_stats *target = group_find_role(group, ROLE_TARGET);
    if (target && !field_expectation(&target->field, options)->name[0])
        add_note(notices,
                 "\"%s\" was taken for numbers to predict, not for classes, so it has no range "
                 "to keep; --expect gives it one%s.",
                 target->field.alias[0] ? target->field.alias : target->field.name,
                 options->classes ? "" : ", and --classes N makes classes of it");
    if (options->classes && !target && !group_find_role(group, ROLE_LABEL) &&
        !group_find_role(group, ROLE_MASK) && !split_may_lack_labels(group->split.text))
        add_note(notices, "--classes was given, but some records have no labels to check; "
                          "--label or --labels-file says where they are.");
    if (data && data->field.form == FORM_IMAGE && data->lacks_values &&
        dataset->purpose == PURPOSE_CHECK && !options->stats && data->records)
        add_note(notices, "JPEG files were decoded at 1/8 scale, which finds the same damage; "
                          "--stats decodes them fully and gives pixel statistics.");
}

/* `datasets` takes the first shard's list for all, and renumbers nothing. */
static void compare_class_lists(const struct whole_check *whole_check)
{
    const struct array_stats *stats = whole_check->stats, *earlier = whole_check->earlier;
    const struct array_format *format = group_count(stats) ? group_at(stats, 0)->format : NULL;
    if (!format || !format->states_classes || !earlier || !earlier->class_names ||
        !stats->class_names || json_equal(earlier->class_names, stats->class_names))
        return;
    size_t first = 0;
    while (json_equal(json_array_get(stats->class_names, first),
                      json_array_get(earlier->class_names, first)))
        first++;
    add_whole_finding(
        whole_check->notices, RULE_SCHEMA_MISMATCH,
        "its list of %zu classes differs from the first file's list of %zu: class %zu "
        "is \"%.100s\" here, and \"%.100s\" there",
        json_array_size(stats->class_names), json_array_size(earlier->class_names), first,
        text_of(json_array_get(stats->class_names, first)),
        text_of(json_array_get(earlier->class_names, first)));
}

void check_fields(const struct whole_check *whole_check)
{
    const struct array_stats *stats = whole_check->stats;
    const struct buffer *expectations = &whole_check->dataset->options->expectations;
    for (size_t i = 0; i < expectation_count(expectations); i++)
        check_expectation(stats, expectation_at(expectations, i), whole_check->notices);
    for (size_t i = 0; i < pool_count(&stats->pools); i++) {
        struct pool *pool = pool_at(&stats->pools, i);
        snprintf(pool->origin, sizeof pool->origin, "%.250s", whole_check->origin);
    }
    compare_class_lists(whole_check);
    if (stats->undecoded_field[0])
        add_whole_finding(whole_check->notices, RULE_UNCHECKED,
                          "\"%s\" is no array of plain numbers, so its values are not checked",
                          stats->undecoded_field);

    for (size_t i = 0; i < group_count(stats); i++) {
        struct group_stats *group = group_at(stats, i);
        if (!group->format)
            continue;
        const bool names_split = group_count(stats) > 1 && group->split.text[0];
        snprintf(group->origin, sizeof group->origin, "%s%s%.170s",
                 names_split ? group->split.text : "", names_split ? " of " : "",
                 whole_check->origin);
        struct field_stats *data = group_find_role(group, ROLE_DATA);
        if (data)
            data->scale = scale_of(data);
        compare_with_other_inputs(whole_check, group);
        check_order(group, whole_check->notices);
        check_versions(group, whole_check->notices);
        report_unapplied_options(group, whole_check->dataset, whole_check->notices);
    }
}
