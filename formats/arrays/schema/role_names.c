#include "formats/arrays/schema/role_names.h"

#include "base/numbers.h"
#include "base/words.h"

enum {
    MAX_LISTED_NAMES = 12,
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
    if (has_classes || options->ignored.count)
        return ROLE_LABEL;
    const struct expectation *target = field_expectation_named(role_name(ROLE_TARGET), options);
    if (target && target->has_range)
        return ROLE_TARGET;
    if (label_hint(field->alias[0] ? field->alias : field->name) == CLEAR_LABEL)
        return 2 * counts[LABEL_FRACTIONAL] > records ? ROLE_TARGET : ROLE_LABEL;
    /* Game results, ratings and prices are targets, not classes. Whole numbers that are only 1 and
     * -1 may be classes by mistake. */
    const bool is_result =
        !counts[LABEL_ABOVE_ONE] &&
        (field->play_role == PLAY_VALUE ? 50 * counts[LABEL_NEGATIVE] > records
                                        : 4 * counts[LABEL_NEGATIVE] > records &&
                                              (!is_whole || 50 * counts[LABEL_ZERO] > records));
    const bool is_measure = 4 * counts[LABEL_FRACTIONAL] > records ||
                            4 * counts[LABEL_HUGE] > records ||
                            4 * counts[LABEL_BELOW_MINUS_ONE] > records;
    return is_result || is_measure || field_expectation(field, options)->has_range ? ROLE_TARGET
                                                                                   : ROLE_LABEL;
}

/* Each count speaks only for classes or only against them, so the two extremes decide. */
bool label_role_is_settled(const struct field *field, const uint64_t counts[LABEL_COUNTS],
                           uint64_t left, const struct array_options *options)
{
    /* A false header may announce so many records that the shares would overflow. */
    left = min_u64(left, UINT64_MAX / 32);
    uint64_t best[LABEL_COUNTS];
    uint64_t worst[LABEL_COUNTS];
    for (size_t i = 0; i < LABEL_COUNTS; i++) {
        const bool suggests_classes = i == LABEL_ONE_HOT || i == LABEL_ABOVE_ONE;
        const bool is_possible = i != LABEL_FRACTIONAL || dtype_is_float(field->dtype);
        best[i] = counts[i] + (i == LABEL_RECORDS || suggests_classes ? left : 0);
        worst[i] = counts[i] + (!suggests_classes && is_possible ? left : 0);
    }
    return choose_label_role(field, best, options) == choose_label_role(field, worst, options);
}
