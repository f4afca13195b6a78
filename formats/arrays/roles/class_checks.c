/* The rules about the labels, masks and class names of all inputs together. */
#include <inttypes.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/roles/checks.h"

enum {
    MAX_LISTED_CLASSES = 8,
    /* With this many records for each class, chance rarely leaves a class empty. */
    MIN_RECORDS_PER_CLASS = 10,
    MIN_RECORDS_PER_OUTLIER = 10,
    MAX_LISTED_CHARACTERS = 4,
};

struct classes {
    const struct whole_check *whole_check;
    struct group_stats total;
    const struct field *field;
    struct buffer names;
    uint64_t bound; /* The number of classes, or 0 if it is not known. */
    uint64_t end;   /* The bound if there is one, and otherwise the highest label plus 1. */
};

uint64_t find_first_outlier(const struct group_stats *total, const struct dataset *dataset)
{
    const struct field_stats *label = group_find_role(total, ROLE_LABEL);
    if (!label || label->field.form != FORM_DENSE || dataset_classes(dataset, &label->field) ||
        total->labels.unbounded.is_partial || dataset->is_one_batch)
        return 0;
    struct buffer list = {0};
    histogram_list(&total->labels.unbounded, &list);
    const struct bin *bins = BUFFER_ITEMS(&list, struct bin);
    uint64_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct bin); i++)
        count += bins[i].count;
    uint64_t beyond = count;
    int64_t outlier = 0;
    for (size_t i = 1; i < BUFFER_COUNT(&list, struct bin) && !outlier; i++) {
        const int64_t highest = bins[i - 1].value;
        beyond -= bins[i - 1].count;
        const bool is_dense = (uint64_t)highest <= 2 * i;
        const bool is_rare = beyond * MIN_RECORDS_PER_OUTLIER <= count;
        if (is_dense && is_rare && bins[i].value > 2 * highest + 10)
            outlier = bins[i].value;
    }
    buffer_free(&list);
    return (uint64_t)outlier;
}

static bool has_records(const struct classes *classes, const struct group_stats *group,
                        uint64_t label)
{
    return histogram_count(&group->labels.numbers, (int64_t)label) ||
           (label < strings_count(&classes->names) &&
            count_at(group->labels.names, strings_get(&classes->names, label)));
}

/* Reports the classes that have no record in `group`. For a split, it reports only those that
 * another split has. */
static void check_empty(const struct classes *classes, const struct group_stats *group,
                        const char *split)
{
    struct buffer list = {0};
    uint64_t count = 0;
    for (uint64_t label = 0; label < classes->end; label++) {
        if (has_records(classes, group, label) ||
            label_is_ignored(classes->field, (int64_t)label) ||
            (group != &classes->total && !has_records(classes, &classes->total, label)))
            continue;
        if (count++ >= MAX_LISTED_CLASSES)
            continue;
        buffer_printf(&list, "%s%" PRIu64, count > 1 ? ", " : "", label);
        if (label < strings_count(&classes->names))
            buffer_printf(&list, " (%.60s)", strings_get(&classes->names, label));
    }
    if (count > MAX_LISTED_CLASSES)
        buffer_printf(&list, " and %s more", grouped(count - MAX_LISTED_CLASSES).text);
    /* Labels that are codes, such as 10, 20 and 30, leave more gaps than they fill. */
    if (count > 0 && (classes->bound || split || 2 * count <= classes->end))
        add_notice(classes->whole_check->notices, SCOPE_WHOLE_ONCE, RULE_EMPTY_CLASS, NULL,
                   "class%s %s ha%s no records%s%s%s", count > 1 ? "es" : "", buffer_text(&list),
                   count > 1 ? "ve" : "s", split ? " in " : "", split ? split : "",
                   split ? ", though other splits have some" : "");
    buffer_free(&list);
}

static void check_splits(const struct classes *classes)
{
    const struct array_stats *stats = classes->whole_check->stats;
    for (size_t i = 0; i < group_count(stats); i++) {
        const char *split = group_at(stats, i)->split.text;
        struct group_stats group = {0};
        classes->whole_check->notices->failed |= !stats_total(stats, split, &group);
        /* A class that is missing from a training split is a fault however small that split is. */
        if (*split && group_find_role(&group, ROLE_LABEL) && group.records > group.labels.ignored &&
            (strcasestr(split, "train") || group.records >= MIN_RECORDS_PER_CLASS * classes->end))
            check_empty(classes, &group, split);
        group_free(&group);
    }
}

static bool looks_one_based(const struct classes *classes)
{
    const struct label_stats *labels = &classes->total.labels;
    if (classes->field->form != FORM_DENSE || histogram_count(&labels->numbers, 0) ||
        !histogram_count(&labels->numbers, 1) || label_is_ignored(classes->field, 0) ||
        histogram_count(&labels->numbers, -1))
        return false;
    if (classes->bound)
        return labels->at_limit > 0;
    return classes->end > 2 && 2 * labels->numbers.used >= classes->end &&
           labels->count >= 3 * (classes->end - 1);
}

static void check_labels_together(struct classes *classes)
{
    const struct whole_check *whole_check = classes->whole_check;
    const struct label_stats *labels = &classes->total.labels;
    struct buffer list = {0};
    histogram_list(&labels->numbers, &list);
    const size_t used = BUFFER_COUNT(&list, struct bin);
    const int64_t highest = used ? BUFFER_ITEMS(&list, struct bin)[used - 1].value : -1;
    buffer_free(&list);
    classes->bound = labels->names ? strings_count(&classes->names)
                                   : dataset_classes(whole_check->dataset, classes->field);
    classes->end = classes->bound ? classes->bound : highest < 0 ? 0 : (uint64_t)highest + 1;

    const uint64_t outlier = whole_check->dataset->first_outlier
                                 ? 0
                                 : find_first_outlier(&classes->total, whole_check->dataset);
    if (outlier)
        add_whole_finding(whole_check->notices, RULE_LABEL_RANGE,
                          "labels from %" PRIu64
                          " on lie far beyond the others; a pipe cannot be read "
                          "twice, so give --classes to find their records",
                          outlier);
    if (!classes->bound && highest >= 0)
        add_note(
            whole_check->notices,
            "The upper bound of the labels was not given; the highest in a good record is %" PRId64
            ". --classes N checks them against your network.",
            highest);
    if (labels->numbers.is_partial || classes->end > MAX_BINS || classes->total.records == 0)
        return;
    if (looks_one_based(classes))
        add_whole_finding(whole_check->notices, RULE_LABELS_ONE_BASED,
                          "the labels look 1-based: they run from 1 to %" PRIu64 ", and none is 0",
                          classes->bound ? classes->bound : (uint64_t)highest);
    else if (classes->bound || labels->count >= MIN_RECORDS_PER_CLASS * classes->end)
        check_empty(classes, &classes->total, NULL);
    check_splits(classes);
}

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Replaces `out` by the name in NFKC, without spaces and invisible characters. Returns the number
 * of its characters. */
static size_t fold_name(struct buffer *out, const char *name, utf8proc_option_t case_option)
{
    utf8proc_uint8_t *folded = NULL;
    size_t characters = 0;
    out->size = 0;
    print_as_utf8(out, name);
    out->failed |= utf8proc_map((const utf8proc_uint8_t *)buffer_text(out), 0, &folded,
                                UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                    UTF8PROC_COMPAT | UTF8PROC_IGNORE | case_option) < 0;
    out->size = 0;
    for (const char *at = (const char *)folded; at && *at; at++) {
        if (*at == ' ' || *at == '\t')
            continue;
        buffer_append(out, at, 1);
        characters += !is_continuation(*at);
    }
    free(folded);
    return characters;
}

static void print_code_points(struct buffer *out, const char *text, const char *end)
{
    if (text == end)
        buffer_print(out, " nothing");
    for (size_t count = 0; text < end && count < MAX_LISTED_CHARACTERS; count++) {
        utf8proc_int32_t code;
        text += utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &code);
        buffer_printf(out, " U+%04X", (unsigned)code);
    }
    if (text < end)
        buffer_print(out, " ...");
}

/* Spells out the part in which two names of UTF-8 differ, as they may look the same. */
static void print_difference(struct buffer *out, const char *a, const char *b)
{
    size_t start = 0;
    while (a[start] && a[start] == b[start])
        start++;
    while (is_continuation(a[start]))
        start--;
    const char *a_end = a + strlen(a);
    const char *b_end = b + strlen(b);
    while (a_end > a + start && b_end > b + start && a_end[-1] == b_end[-1])
        a_end--, b_end--;
    while (is_continuation(*a_end))
        a_end++, b_end++;
    buffer_print(
        out, ", though they differ only in case, spacing, width or Unicode form: the first has");
    print_code_points(out, a + start, a_end);
    buffer_print(out, " where the second has");
    print_code_points(out, b + start, b_end);
}

static void report_alike_names(const char *a, const char *b, struct buffer *notices)
{
    struct buffer difference = {0};
    const bool are_ascii = bytes_are_ascii((const uint8_t *)a, strlen(a)) &&
                           bytes_are_ascii((const uint8_t *)b, strlen(b));
    if (!are_ascii && text_is_utf8(a) && text_is_utf8(b))
        print_difference(&difference, a, b);
    add_notice(notices, SCOPE_WHOLE_ONCE, RULE_CLASS_NAMES, NULL,
               "\"%.200s\" and \"%.200s\" are two classes%s", a, b, buffer_text(&difference));
    notices->failed |= difference.failed;
    buffer_free(&difference);
}

static void check_names(const struct buffer *names, struct buffer *notices)
{
    json_t *seen = json_object();
    struct buffer folded = {0};
    const char *misplaced = NULL;
    size_t place = 0;
    bool all_numbers = true;
    for (uint64_t i = 0, number, previous = 0; i < strings_count(names); i++, previous = number) {
        const char *name = strings_get(names, i);
        all_numbers &= parse_count(name, &number);
        if (!misplaced && number < previous) {
            misplaced = name;
            place = i;
        }
        /* A single letter keeps its case, because "a" and "A" are two classes of handwriting. */
        if (fold_name(&folded, name, UTF8PROC_CASEFOLD) == 1)
            fold_name(&folded, name, 0);
        const json_t *same_name = json_object_get(seen, buffer_text(&folded));
        if (same_name)
            report_alike_names(strings_get(names, (size_t)json_integer_value(same_name)), name,
                               notices);
        json_object_set_new_nocheck(seen, buffer_text(&folded), json_from_count(i));
    }
    if (all_numbers && misplaced)
        add_whole_finding(notices, RULE_CLASS_NAMES,
                          "the names sort as text, so \"%s\" is label %zu, after \"%s\"", misplaced,
                          place, strings_get(names, place - 1));
    notices->failed |= folded.failed;
    buffer_free(&folded);
    json_decref(seen);
}

void check_classes(const struct whole_check *whole_check)
{
    struct classes classes = {.whole_check = whole_check};
    stats_class_names(whole_check->stats, whole_check->dataset, &classes.names);
    whole_check->notices->failed |=
        !stats_total(whole_check->stats, NULL, &classes.total) || classes.names.failed;
    const struct field_stats *label = group_find_role(&classes.total, ROLE_LABEL);
    const struct field_stats *mask = group_find_role(&classes.total, ROLE_MASK);
    if (label) {
        classes.field = &label->field;
        check_labels_together(&classes);
    }
    const bool has_names =
        label ? label->field.form == FORM_TEXT : classes.total.labels.names != NULL;
    if (has_names && !whole_check->dataset->classes_are_named_by_option)
        check_names(&classes.names, whole_check->notices);
    if (mask)
        check_masks_together(whole_check, &classes.total, &mask->field);
    check_images(&classes.total.images, whole_check->notices);
    check_objects_together(whole_check, &classes.total.objects);
    group_free(&classes.total);
    strings_free(&classes.names);
}
