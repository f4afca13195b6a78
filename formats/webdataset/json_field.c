/* A field of JSON, which must be such as Python reads. */
#include <stdio.h>

#include "base/text.h"
#include "formats/webdataset/decoding.h"

#define LARGEST_JSON (16 * MIB)
#define PARSING_FLAGS (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static bool replace(char *at, const char *old, const char *new)
{
    const bool matches = text_starts_with(at, old);
    if (matches)
        memcpy(at, new, strlen(old));
    return matches;
}

/* Python also writes and reads NaN, infinities and lone surrogates. This puts what jansson takes in
 * their places; an empty list stands for a number that is unknown. */
static void make_strict(char *text, size_t size)
{
    bool is_in_string = false;
    replace(text, BYTE_ORDER_MARK, "   ");
    for (char *at = text; at < text + size; at++) {
        if (*at == '"') {
            is_in_string = !is_in_string;
        } else if (is_in_string && *at == '\\') {
            at++;
            (void)(replace(at, "ud", "u0") || replace(at, "uD", "u0") ||
                   replace(at, "u0000", "u0001"));
        } else if (!is_in_string) {
            (void)(replace(at, "NaN", "[ ]") || replace(at, "-Infinity", "[       ]") ||
                   replace(at, "Infinity", "[      ]"));
        }
    }
}

static json_t *parse(struct sample *sample, const struct cell *cell, json_error_t *error)
{
    json_t *root = json_loadb((const char *)cell->bytes, cell->size, PARSING_FLAGS, error);
    char *copy = root ? NULL : arena_copy(sample->arena, cell->bytes, cell->size);
    if (!copy)
        return root;
    make_strict(copy, cell->size);
    root = json_loadb(copy, cell->size, PARSING_FLAGS, error);
    /* A failed allocation may leave no message at all. */
    sample->arena->failed |=
        !root && (json_error_code(error) == json_error_out_of_memory || !error->text[0]);
    return root;
}

/* A number, a list of them, or a string. Anything else is no value. */
static void take_value(struct sample *sample, const json_t *value, struct item *item)
{
    if (json_is_string(value)) {
        const size_t size = json_string_length(value);
        *item = (struct item){
            .form = FORM_TEXT,
            .cell = {(uint8_t *)arena_copy(sample->arena, json_string_value(value), size),
                     .size = size}};
        return;
    }
    *item = (struct item){.form = FORM_LIST, .dtype = DTYPE_F64};
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    double *numbers = count ? sample_allocate(sample, count * sizeof *numbers) : NULL;
    for (size_t i = 0; numbers && i < count; i++) {
        const json_t *number = json_is_array(value) ? json_array_get(value, i) : value;
        if (!json_is_number(number) && !json_is_boolean(number))
            return;
        numbers[i] = json_is_true(number) ? 1 : json_number_value(number);
    }
    item->cell = (struct cell){(uint8_t *)numbers, .size = count * sizeof *numbers};
}

/* An option names a key as FIELD.KEY, or as KEY alone. --label FIELD means its "label". */
static void pick(struct sample *sample, const char *field, const json_t *root, const char *choice,
                 enum role role)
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
    struct item item;
    take_value(sample, value, &item);
    item.name = name;
    item.name_size = size;
    item.chosen_role = role;
    sample_add(sample, &item);
}

void decode_json(struct sample *sample, struct item *item)
{
    const struct array_options *options = sample->dataset->options;
    const char *field = item->name;
    if (item->cell.size > LARGEST_JSON) {
        refuse_item(sample, item, RULE_TOO_LARGE,
                    "\"%.200s\" has %zu bytes, and the limit for JSON is 16 MiB", field,
                    item->cell.size);
        return;
    }
    json_error_t error;
    json_t *root = parse(sample, &item->cell, &error);
    if (!root)
        refuse_item(sample, item, RULE_RECORD_CORRUPT, "\"%.200s\" is no JSON, at byte %d: %s",
                    field, error.position, error.text);
    pick(sample, field, root, options_deny_label(options) ? NULL : options->label, ROLE_LABEL);
    pick(sample, field, root, options->id, ROLE_ID);
    json_decref(root);
}
