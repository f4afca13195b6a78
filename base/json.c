#include "base/json.h"

#include <math.h>

#include "base/text.h"

json_t *json_from_bytes(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    struct buffer escaped = {0};
    print_as_utf8(&escaped, text);
    value = escaped.failed ? NULL : json_string(buffer_text(&escaped));
    buffer_free(&escaped);
    return value;
}

json_t *json_from_strings(const struct buffer *strings)
{
    json_t *array = strings->failed ? NULL : json_array();
    for (size_t i = 0; i < strings_count(strings); i++)
        json_push(&array, json_from_bytes(strings_get(strings, i)));
    return array;
}

json_t *json_from_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

json_t *json_from_counts(const uint64_t *counts, size_t length)
{
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_push(&array, json_from_count(counts[i]));
    return array;
}

static void discard(json_t **container)
{
    json_decref(*container);
    *container = NULL;
}

json_t *json_from_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

uint64_t count_of(const json_t *value)
{
    return json_integer_value(value) > 0 ? (uint64_t)json_integer_value(value) : 0;
}

void json_push(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0)
        discard(array);
}

void json_put(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0)
        discard(object);
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_append(out, piece, size);
    return 0;
}

char *json_to_text(const json_t *value, size_t flags)
{
    struct buffer text = {0};
    if (json_dump_callback(value, append_piece, &text, flags) != 0)
        text.failed = true;
    return buffer_take_text(&text);
}

static void print_value(struct buffer *out, const json_t *value)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12);
    if (json_dump_callback(value, append_piece, out, flags) != 0)
        out->failed = true;
}

void print_json_line(struct buffer *out, const json_t *value)
{
    print_value(out, value);
    buffer_print(out, "\n");
}

static void print_member(struct buffer *out, const json_t *value)
{
    if (!json_is_object(json_array_get(value, 0))) {
        print_value(out, value);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_print(out, i == 0 ? "[\n    " : ",\n    ");
        print_value(out, json_array_get(value, i));
    }
    buffer_print(out, "\n  ]");
}

void print_json_document(struct buffer *out, json_t *object)
{
    const char *separator = "{\n";
    const char *key;
    json_t *value;
    out->failed |= !object;
    json_object_foreach (object, key, value) {
        buffer_printf(out, "%s  \"%s\": ", separator, key);
        print_member(out, value);
        separator = ",\n";
    }
    buffer_print(out, "\n}\n");
}

void json_put_text(json_t **object, const char *key, struct buffer *text)
{
    const char *contents = buffer_text(text);
    json_put(object, key, text->failed ? NULL : json_string(contents));
    buffer_free(text);
}
