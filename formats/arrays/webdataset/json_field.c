/* A field of JSON, and the values that --label and --id take from it. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/arrays/webdataset/webdataset.h"

#define MAX_JSON (16 * MIB)
#define MAX_EXACT_DOUBLE (INT64_C(1) << 53)
#define DTYPE_BIT(dtype) (1U << (dtype))

/* One number, in each dtype that holds it exactly. */
struct number {
    unsigned exact_dtypes;
    uint64_t whole; /* In two's complement. */
    double real;
};

static struct number whole_number(int64_t whole)
{
    const bool is_small = whole >= -MAX_EXACT_DOUBLE && whole <= MAX_EXACT_DOUBLE;
    return (struct number){DTYPE_BIT(DTYPE_I64) | (whole >= 0 ? DTYPE_BIT(DTYPE_U64) : 0) |
                               (is_small ? DTYPE_BIT(DTYPE_F64) : 0),
                           (uint64_t)whole, (double)whole};
}

/* Returns false if the value is not a number. */
static bool read_number(const json_t *value, struct number *number)
{
    const char *digits = python_json_big_integer(value);
    const double real = json_real_value(value);
    *number = (struct number){0};
    if (digits) {
        bool fits = digits[0] != '-';
        for (; fits && *digits; digits++)
            fits = !__builtin_mul_overflow(number->whole, 10, &number->whole) &&
                   !__builtin_add_overflow(number->whole, *digits - '0', &number->whole);
        number->exact_dtypes = fits ? DTYPE_BIT(DTYPE_U64) : 0;
    } else if (json_is_integer(value) || json_is_boolean(value)) {
        *number = whole_number(json_is_true(value) ? 1 : json_integer_value(value));
    } else if (json_is_real(value)) {
        const bool is_whole = real == floor(real) && fabs(real) <= MAX_EXACT_DOUBLE;
        number->exact_dtypes = DTYPE_BIT(DTYPE_F64);
        *number = is_whole ? whole_number((int64_t)real) : *number;
        number->real = real;
    } else {
        return false;
    }
    return true;
}

/* A label is a float where it can be, as a target's first values may happen to be whole. An id is
 * whole where it can be, as later ones may be too large for a float. */
enum dtype choose_json_dtype(const struct item_counts *counts, enum role role)
{
    static const enum dtype for_label[] = {DTYPE_F64, DTYPE_I64, DTYPE_U64};
    static const enum dtype for_id[] = {DTYPE_I64, DTYPE_U64, DTYPE_F64};
    const enum dtype *choices = role == ROLE_ID ? for_id : for_label;
    uint64_t exact[COUNT_OF(for_id)] = {0};
    size_t best = 0;
    for (size_t choice = 0; choice < COUNT_OF(exact); choice++) {
        for (size_t i = 0; i < counts->count; i++) {
            const struct item_traits traits = counts->items[i].traits;
            if (traits.chosen_role == role && traits.exact_dtypes & DTYPE_BIT(choices[choice]))
                exact[choice] += counts->items[i].count;
        }
        best = exact[choice] > exact[best] ? choice : best;
    }
    return choices[best];
}

static void take_string(struct sample *sample, const json_t *value, struct item *item)
{
    const size_t size = json_string_length(value);
    item->form = FORM_TEXT;
    item->dtype = DTYPE_U8;
    item->cell = (struct cell){(uint8_t *)arena_copy(sample->arena, json_string_value(value), size),
                               .size = size};
    if (python_json_is_altered(value))
        refuse_item(sample, item, RULE_WRONG_TYPE,
                    "\"%.200s\" holds U+0000, U+FFFF or half of a surrogate pair, which is no text",
                    item->name);
}

/* Reads a number or a list of numbers in the item's dtype. Other JSON leaves it without a value. */
static void take_numbers(struct sample *sample, const json_t *value, struct item *item)
{
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    uint64_t *numbers = count ? sample_allocate(sample, count * sizeof *numbers) : NULL;
    if (!numbers)
        return;
    unsigned exact_dtypes = ~0U;
    for (size_t i = 0; i < count; i++) {
        struct number number;
        if (!read_number(json_is_array(value) ? json_array_get(value, i) : value, &number))
            return;
        exact_dtypes &= number.exact_dtypes;
        numbers[i] = number.whole;
        if (item->dtype == DTYPE_F64)
            memcpy(&numbers[i], &number.real, sizeof number.real);
    }
    item->exact_dtypes = exact_dtypes;
    item->cell = (struct cell){(uint8_t *)numbers, .size = count * sizeof *numbers};
    if (!(exact_dtypes & DTYPE_BIT(item->dtype)))
        refuse_item(sample, item, RULE_OVERFLOW,
                    "\"%.200s\" holds a number that %s, the type of the other records, cannot keep "
                    "exactly; a string would keep it",
                    item->name, dtype_name(item->dtype));
}

/* An option names a key as FIELD.KEY, or as KEY alone. --label FIELD means its "label". */
static void pick(struct sample *sample, const char *field, const json_t *root, const char *choice,
                 enum role role, enum dtype dtype)
{
    const size_t length = strlen(field);
    const char *key = choice;
    if (choice && role == ROLE_LABEL && strcmp(choice, field) == 0)
        key = "label";
    else if (choice && text_starts_with(choice, field) && choice[length] == '.')
        key = choice + length + 1;
    else if (!choice || sample_find(sample, choice))
        return;
    const json_t *value = json_object_get(root, key);
    const size_t size = length + 1 + strlen(key);
    char *name = value ? sample_allocate(sample, size) : NULL;
    if (!name)
        return;
    snprintf(name, size + 1, "%s.%s", field, key);
    struct item item = {name, size, .chosen_role = role, .form = FORM_LIST, .dtype = dtype};
    (json_is_string(value) ? take_string : take_numbers)(sample, value, &item);
    sample_add(sample, &item);
}

void decode_json(struct sample *sample, struct item *item, const struct conventions *conventions)
{
    const struct array_options *options = sample->dataset->options;
    const char *field = item->name;
    if (item->cell.size > MAX_JSON) {
        refuse_item(sample, item, RULE_TOO_LARGE,
                    "\"%.200s\" has %zu bytes, and the limit for JSON is 16 MiB", field,
                    item->cell.size);
        return;
    }
    json_error_t error;
    const char *label = options_deny_label(options) ? NULL : options->label;
    json_t *root = python_json_parse((const char *)item->cell.bytes, item->cell.size,
                                     label || options->id, &error);
    /* A failed allocation may leave no message at all. */
    sample->arena->failed |=
        !root && (json_error_code(&error) == json_error_out_of_memory || !error.text[0]);
    if (!root)
        refuse_item(sample, item, RULE_RECORD_CORRUPT, "\"%.200s\" is no JSON, at byte %d: %s",
                    field, error.position, error.text);
    pick(sample, field, root, label, ROLE_LABEL, conventions->label_dtype);
    pick(sample, field, root, options->id, ROLE_ID, conventions->id_dtype);
    json_decref(root);
}
