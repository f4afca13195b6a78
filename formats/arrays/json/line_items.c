#include "formats/arrays/json/line_items.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/arrays/json/json_scan.h"

#define MAX_EXACT_DOUBLE 0x1p53

enum {
    MAX_NESTED_KEYS = 64,
};

enum value_kind {
    HAS_WHOLE = 1,
    HAS_FRACTION = 2,
    HAS_BOOL = 4,
    HAS_STRING = 8,
    HAS_OTHER = 16, /* It has an object, a null in a list, or lists at different depths. */
};

/* The values of one field, as they are collected. */
struct collector {
    struct span name;
    struct buffer values; /* Each number takes 8 bytes, and is a double once any has a fraction. */
    struct shape shape;   /* The length of the first list at each depth. */
    size_t depth;         /* One more than the depth of the values, or 0 before the first. */
    unsigned kinds;
    bool is_ragged, has_non_finite;
    size_t mentions; /* Counts the objects that have the key. */
};

static void add_number(struct collector *field, const char *start, const char *end, double number)
{
    bool is_whole = isfinite(number) && fabs(number) < 0x1p63;
    for (const char *at = start; is_whole && at < end; at++)
        is_whole = *at != '.' && (*at | ' ') != 'e';
    if (!is_whole && !(field->kinds & HAS_FRACTION)) {
        for (size_t i = 0; !(field->kinds & HAS_STRING) && i < BUFFER_COUNT(&field->values, double);
             i++) {
            const double widened = (double)BUFFER_ITEMS(&field->values, int64_t)[i];
            memcpy(field->values.data + i * sizeof widened, &widened, sizeof widened);
        }
    }
    field->kinds |= is_whole ? HAS_WHOLE : HAS_FRACTION;
    const int64_t whole = !is_whole                         ? 0
                          : fabs(number) < MAX_EXACT_DOUBLE ? (int64_t)number
                                                            : strtoll(start, NULL, 10);
    uint8_t *room = buffer_extend(&field->values, sizeof whole);
    if (room)
        memcpy(room, field->kinds & HAS_FRACTION ? (const void *)&number : &whole, sizeof whole);
}

/* Tells whether a valid value has NaN or an infinity outside its strings. */
static bool has_non_finite(struct span value)
{
    bool is_in_string = false;
    for (size_t i = 0; i < span_size(value); i += value.at[i] == '\\' ? 2 : 1) {
        is_in_string ^= value.at[i] == '"';
        if (!is_in_string && (value.at[i] == 'N' || value.at[i] == 'I'))
            return true;
    }
    return false;
}

static void add_other(struct collector *field, struct json_scan *scan, struct sample *sample,
                      size_t depth)
{
    const char first = scan_peek(scan);
    const struct span value = scan_value(scan);
    if (first == '"' && !scan->expected) {
        const bool is_plain = !memchr(value.at, '\\', span_size(value));
        const char *text = is_plain ? NULL : string_of_value(value, sample->arena);
        buffer_append(&field->values, &(char){LIST_SEPARATOR}, !!(field->kinds & HAS_STRING));
        buffer_append(&field->values, text ? text : (const char *)value.at + 1,
                      text ? strlen(text) : span_size(value) - 2);
        field->kinds |= HAS_STRING;
    } else if (first == 't' || first == 'f') {
        buffer_append(&field->values, &(int64_t){first == 't'}, sizeof(int64_t));
        field->kinds |= HAS_BOOL;
    } else if (first != 'n' || depth > 0) {
        field->kinds |= HAS_OTHER;
        field->has_non_finite |= has_non_finite(value);
    }
}

static void collect(struct collector *field, struct json_scan *scan, struct sample *sample,
                    size_t depth)
{
    double number;
    if (depth + 1 < MAX_RANK && scan_take(scan, '[')) {
        const bool is_first = field->shape.rank <= depth;
        size_t length = 0;
        field->shape.rank = max_u64(field->shape.rank, depth + 1);
        for (; scan_item(scan, length); length++)
            collect(field, scan, sample, depth + 1);
        field->is_ragged |= !is_first && field->shape.dims[depth] != length;
        field->shape.dims[depth] = is_first ? length : field->shape.dims[depth];
        return;
    }
    field->kinds |= field->depth && field->depth != depth + 1 ? HAS_OTHER : 0;
    field->depth = depth + 1;
    scan_peek(scan);
    const char *start = scan->at;
    if (scan_number(scan, &number)) {
        add_number(field, start, scan->at, number);
        field->has_non_finite |= !isfinite(number);
    } else {
        add_other(field, scan, sample, depth);
    }
}

/* `text` is the value as JSON, or is empty for a key of many objects. */
static void add_item(struct sample *sample, const struct collector *field, struct span text)
{
    const unsigned kinds = field->kinds, numbers = HAS_WHOLE | HAS_FRACTION;
    const bool has_numbers = (kinds & ~numbers) == 0 || kinds == HAS_BOOL;
    struct item item = item_named(field->name);
    struct span value =
        has_numbers || kinds == HAS_STRING
            ? span_of(field->values.size ? (void *)field->values.data : "", field->values.size)
            : text;
    item.list_length = field->shape.rank ? field->shape.dims[0] + 1 : 0;
    item.form = has_numbers ? FORM_LIST : FORM_TEXT;
    item.dtype = !has_numbers ? DTYPE_U8 : kinds & HAS_FRACTION ? DTYPE_F64 : DTYPE_I64;
    item.is_widened = item.dtype == DTYPE_I64;
    item.may_vary = field->shape.rank > 0 && (kinds == HAS_STRING || field->is_ragged);
    if (kinds && value.at)
        item.cell = (struct cell){(uint8_t *)arena_copy(sample->arena, value.at, span_size(value)),
                                  .size = span_size(value)};
    if (kinds && has_numbers && field->shape.rank > 0 && !field->is_ragged)
        item.cell.shape = sample_keep_shape(sample, &field->shape);
    item.is_unchecked = kinds && !value.at;
    if (!has_numbers && field->has_non_finite)
        sample_report(sample, RULE_NON_FINITE, "\"%s\" holds NaN or an infinity",
                      item_name(&item).text);
    sample->made_bytes += item.cell.size;
    sample->arena->failed |= field->values.failed;
    sample_add(sample, &item);
}

static bool is_named_within(const char *option, struct span key)
{
    return option && strncmp(option, (const char *)key.at, span_size(key)) == 0 &&
           option[span_size(key)] == '.';
}

static bool is_opened(struct json_scan scan, struct span key, const struct array_options *options)
{
    scan_take(&scan, '[');
    if (scan_peek(&scan) != '{')
        return false;
    bool is_named = is_named_within(options->label, key) || is_named_within(options->data, key) ||
                    is_named_within(options->id, key);
    for (size_t i = 0; i < expectation_count(&options->expectations); i++)
        is_named |= is_named_within(expectation_at(&options->expectations, i)->name, key);
    const struct span first = scan_unchecked_value(&scan);
    return is_named || memmem(first.at, span_size(first), "\"bbox", strlen("\"bbox")) ||
           memmem(first.at, span_size(first), "\"boxes\"", strlen("\"boxes\""));
}

static struct collector *field_for(struct collector *fields, size_t *count, struct span parent,
                                   struct span key, struct sample *sample)
{
    const size_t lead = span_size(parent) + 1;
    for (size_t i = 0; i < *count; i++) {
        if (spans_are_equal((struct span){fields[i].name.at + lead, fields[i].name.end}, key))
            return &fields[i];
    }
    char *name = *count < MAX_NESTED_KEYS ? sample_allocate(sample, lead + span_size(key)) : NULL;
    if (!name)
        return NULL;
    memcpy(name, parent.at, lead - 1);
    name[lead - 1] = '.';
    memcpy(name + lead, key.at, span_size(key));
    fields[*count] = (struct collector){.name = span_of(name, lead + span_size(key))};
    return &fields[(*count)++];
}

/* Reads an object, or a list of objects, as a field for each key. */
static void read_nested(struct json_scan *scan, struct span parent, struct sample *sample)
{
    struct collector fields[MAX_NESTED_KEYS];
    struct span key, texts[MAX_NESTED_KEYS] = {0};
    size_t count = 0;
    const bool is_list = scan_take(scan, '[');
    for (size_t object = 0; is_list ? scan_item(scan, object) : object == 0; object++) {
        if (!scan_take(scan, '{'))
            scan_fail(scan, "an object, as the first element is one");
        for (size_t i = 0; scan_member(scan, i, &key); i++) {
            struct collector *field = field_for(fields, &count, parent, key, sample);
            if (!field) {
                scan_fail(scan, "no more than 64 different keys beside boxes");
                break;
            }
            const char *start = scan->at;
            field->shape.rank = max_u64(field->shape.rank, is_list);
            collect(field, scan, sample, is_list);
            field->shape.dims[0] = is_list ? ++field->mentions : field->shape.dims[0];
            if (!is_list)
                texts[field - fields] = span_of(start, (size_t)(scan->at - start));
        }
    }
    for (size_t i = 0; i < count; i++) {
        add_item(sample, &fields[i], texts[i]);
        buffer_free(&fields[i].values);
    }
}

void read_json_line(struct span line, struct sample *sample)
{
    struct json_scan scan = json_scan_of(line);
    struct buffer values = {0};
    struct span key;
    if (!scan_take(&scan, '{'))
        scan_fail(&scan, "an object in braces");
    for (size_t i = 0; !scan.expected && !sample->is_discarded && scan_member(&scan, i, &key);
         i++) {
        const char *name =
            memchr(key.at, '\\', span_size(key))
                ? string_of_value((struct span){key.at - 1, key.end + 1}, sample->arena)
                : NULL;
        key = name ? span_of_text(name) : key;
        if (is_opened(scan, key, sample->dataset->options)) {
            read_nested(&scan, key, sample);
            continue;
        }
        struct collector field = {.name = key, .values = values};
        field.values.size = 0;
        scan_peek(&scan);
        const char *start = scan.at;
        collect(&field, &scan, sample, 0);
        add_item(sample, &field, span_of(start, (size_t)(scan.at - start)));
        values = field.values;
    }
    buffer_free(&values);
    scan_peek(&scan);
    if (scan.at < (const char *)line.end && !sample->is_discarded)
        scan_fail(&scan, "the end of the line");
    if (scan.expected)
        sample_report(sample, RULE_RECORD_CORRUPT,
                      "the line is no JSON: at its byte %zu, %s was expected",
                      (size_t)(scan.at - (const char *)line.at) + 1, scan.expected);
}
