#include "formats/arrays/schema/role_names.h"

#include <math.h>

#include "base/numbers.h"
#include "base/words.h"

enum {
    MAX_LISTED_NAMES = 12,
    MAX_LIKELY_CLASSES = 100000,
};

enum label_hint label_hint(const char *name)
{
    if (is_one_of_any_case(name, WORDS("label", "labels", "class", "cls", "class_id", "classid",
                                       "label_id", "label_ids", "class_idx", "class_index",
                                       "class_label", "class_name", "classname", "image_class",
                                       "image_label", "fine_label", "fine_labels", "emotion", "lbl",
                                       "image/class/label", "image/label")))
        return CLEAR_LABEL;
    return is_one_of_any_case(name, WORDS("y", "ys", "target", "targets")) ? VAGUE_LABEL
                                                                           : NOT_A_LABEL;
}

bool name_suggests_data(const char *name)
{
    return is_one_of_any_case(name, WORDS("x", "xs", "data", "image", "images", "img", "imgs",
                                          "input", "inputs", "features", "pixels", "image_raw",
                                          "image_floats", "image/encoded"));
}

bool name_suggests_mask(const char *name)
{
    return is_one_of_any_case(name, WORDS("mask", "masks", "seg", "segmentation",
                                          "segmentation_mask", "image/segmentation/class/encoded"));
}

bool name_suggests_self_play(const char *name)
{
    return is_one_of_any_case(name, WORDS("state", "states", "board", "boards", "planes", "obs",
                                          "observation", "observations", "policy", "policies", "pi",
                                          "pis", "value", "values", "winner", "winners", "outcome",
                                          "outcomes"));
}

void strip_numbering(char *name)
{
    size_t length = strlen(name);
    while (length > 0 && strchr("0123456789_-. ", name[length - 1]))
        length--;
    name[length] = '\0';
}

static size_t find_choice(const struct schema *schema, const char *choice)
{
    const size_t count = field_count(schema);
    for (size_t i = 0; i < count; i++) {
        if (field_has_name(field_at(schema, i), choice))
            return i;
    }
    uint64_t number;
    const bool from_end = choice[0] == '-';
    if (!parse_count(choice + from_end, &number))
        return NO_FIELD;
    number = from_end ? count - number : number;
    return number < count ? number : NO_FIELD;
}

bool schema_choose(const struct schema *schema, const char *option, const char *choice,
                   size_t *index, struct error *err)
{
    *index = find_choice(schema, choice);
    if (*index != NO_FIELD)
        return true;
    struct buffer names = {0};
    for (size_t i = 0; i < min_u64(field_count(schema), MAX_LISTED_NAMES); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", field_at(schema, i)->name);
    error_set(err, "--%s %.200s: there is no such name or index among %s%s", option, choice,
              buffer_text(&names), field_count(schema) > MAX_LISTED_NAMES ? ", ..." : "");
    buffer_free(&names);
    return false;
}

bool labels_may_be_missing(const struct array_options *options, const char *split)
{
    return split_may_lack_labels(split) ||
           field_expectation_named(role_name(ROLE_LABEL), options) ||
           field_expectation_named(role_name(ROLE_TARGET), options);
}

bool schema_choose_label(const struct schema *schema, const struct array_options *options,
                         const char *split, size_t *index, struct error *err)
{
    *index = NO_FIELD;
    if (options_deny_label(options))
        return true;
    if (options->label)
        return schema_choose(schema, "label", options->label, index, err) ||
               labels_may_be_missing(options, split);
    enum label_hint best = NOT_A_LABEL;
    for (size_t i = 0; i < field_count(schema); i++) {
        const struct field *field = field_at(schema, i);
        const enum label_hint hint = label_hint(field->alias[0] ? field->alias : field->name);
        if (hint > best) {
            best = hint;
            *index = i;
        }
    }
    return true;
}

void count_single_label(uint64_t counts[LABEL_COUNTS], double value)
{
    counts[LABEL_RECORDS]++;
    counts[LABEL_NEGATIVE] += value < 0;
    counts[LABEL_FRACTIONAL] += isfinite(value) && value != floor(value);
    counts[LABEL_HUGE] += value > MAX_LIKELY_CLASSES;
    counts[LABEL_ABOVE_ONE] += value > 1;
    counts[LABEL_BELOW_MINUS_ONE] += value < -1;
}

static bool is_one_hot(struct numbers row)
{
    const size_t size = dtype_size(row.dtype);
    size_t ones = 0;
    for (size_t i = 0; i < row.count && ones < 2; i++) {
        /* Skip the run of zeros. */
        if (!row.bytes[i * size])
            i += repeated_bytes(row.bytes + i * size, (row.count - i) * size) / size;
        const double value = i < row.count ? numeric_value(row, i) : 0;
        ones += value == 0 ? 0 : value == 1 ? 1 : 2;
    }
    return ones == 1;
}

void count_label(uint64_t counts[LABEL_COUNTS], struct numbers values, const struct shape *shape)
{
    if (values.count == 1) {
        count_single_label(counts, numeric_value(values, 0));
        return;
    }
    counts[LABEL_RECORDS]++;
    if (shape->rank == 1)
        counts[LABEL_ONE_HOT] += is_one_hot(values);
    else if (!dtype_is_float(values.dtype) && values.dtype != DTYPE_U8)
        counts[LABEL_NEGATIVE] +=
            numeric_find_outside(values, (struct bounds){0, INFINITY}) < values.count;
}

enum role choose_label_role(const struct field *field, const uint64_t counts[LABEL_COUNTS],
                            const struct array_options *options)
{
    if (field->form == FORM_TEXT)
        return ROLE_LABEL;
    const uint64_t width = shape_elements(&field->shape);
    const uint64_t records = counts[LABEL_RECORDS];
    const bool has_classes = options->classes || options->class_names;
    const bool is_whole = !dtype_is_float(field->dtype);
    if (width > 1 && field->shape.rank == 1 &&
        10 * counts[LABEL_ONE_HOT] >= (options->classes == width ? 5 : 9) * records)
        return ROLE_LABEL;

    if (width != 1) {
        const struct geometry geometry = shape_geometry(&field->shape);
        const bool is_plane = geometry.is_picture && geometry.channels == 1;
        const bool is_signed = 4 * counts[LABEL_NEGATIVE] > records;
        return (has_classes ? is_whole || is_plane : is_whole && is_plane && !is_signed)
                   ? ROLE_MASK
                   : ROLE_TARGET;
    }
    if (has_classes)
        return ROLE_LABEL;
    const struct expectation *target = field_expectation_named(role_name(ROLE_TARGET), options);
    if (target && target->has_range)
        return ROLE_TARGET;
    if (label_hint(field->alias[0] ? field->alias : field->name) == CLEAR_LABEL)
        return 2 * counts[LABEL_FRACTIONAL] > records ? ROLE_TARGET : ROLE_LABEL;
    /* Game results, ratings and prices are targets, not classes. */
    const bool is_result =
        !is_whole && 4 * counts[LABEL_NEGATIVE] > records && !counts[LABEL_ABOVE_ONE];
    const bool is_measure = 4 * counts[LABEL_FRACTIONAL] > records ||
                            4 * counts[LABEL_HUGE] > records ||
                            4 * counts[LABEL_BELOW_MINUS_ONE] > records;
    return is_result || is_measure || field_expectation(field, options)->has_range ? ROLE_TARGET
                                                                                   : ROLE_LABEL;
}

enum role infer_label_role(const struct field *field, struct numbers sample,
                           const struct array_options *options)
{
    uint64_t counts[LABEL_COUNTS] = {0};
    const uint64_t width = shape_elements(&field->shape);
    for (size_t at = 0; width > 0 && width <= sample.count - at; at += width) {
        const uint8_t *bytes = sample.bytes + at * dtype_size(sample.dtype);
        count_label(counts, (struct numbers){sample.dtype, bytes, width}, &field->shape);
    }
    return choose_label_role(field, counts, options);
}
