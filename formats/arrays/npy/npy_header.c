#include "formats/arrays/npy/array.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/words.h"

#define MAX_HEADER MIB

enum {
    MAGIC_SIZE = sizeof NPY_MAGIC - 1,
    MAX_PREFIX = MAGIC_SIZE + 2 + sizeof(uint32_t),
    MAX_TYPE_DEPTH = 8,
    ALIGNMENT = 64,
};

struct parser {
    const char *at, *end;
    struct array *array;
    enum rule rule;
    const char *problem; /* NULL for a syntax error. */
};

static bool refuse(struct parser *parser, enum rule rule, const char *problem)
{
    parser->rule = rule;
    parser->problem = problem;
    return false;
}

/* Skips white space, and returns the next character or 0. */
static char peek(struct parser *parser)
{
    while (parser->at < parser->end && *parser->at && strchr(" \t\r\n", *parser->at))
        parser->at++;
    return (char)(parser->at < parser->end ? *parser->at : '\0');
}

static bool take(struct parser *parser, const char *word)
{
    const size_t length = strlen(word);
    const bool is_there = peek(parser) && (size_t)(parser->end - parser->at) >= length &&
                          memcmp(parser->at, word, length) == 0;
    parser->at += is_there ? length : 0;
    return is_there;
}

/* Takes the comma after an item, which the last may lack. */
static bool ends_item(struct parser *parser, char closer)
{
    return take(parser, ",") || peek(parser) == closer;
}

/* Escapes are not decoded. A long string is truncated. */
static bool take_string(struct parser *parser, char text[NAME_SIZE])
{
    take(parser, "u");
    const char quote = peek(parser);
    if (quote != '\'' && quote != '"')
        return false;
    size_t length = 0;
    bool is_escaped = false;
    for (parser->at++; parser->at < parser->end && (is_escaped || *parser->at != quote);
         parser->at++) {
        const uint8_t byte = (uint8_t)*parser->at;
        const bool is_latin = byte >= 0x80 && !parser->array->type_is_utf8;
        is_escaped = !is_escaped && byte == '\\';
        if (length + 2 < NAME_SIZE && is_latin)
            text[length++] = (char)(0xc0 | byte >> 6);
        if (length + 1 < NAME_SIZE)
            text[length++] = (char)(is_latin ? byte & 0xbf : byte);
    }
    text[length] = '\0';
    return parser->at < parser->end && ++parser->at;
}

static bool add_dimension(struct parser *parser, struct shape *shape, uint64_t size)
{
    if (shape->rank == MAX_RANK)
        return refuse(parser, RULE_TOO_LARGE, "it has more than 8 dimensions");
    shape->dims[shape->rank++] = size;
    return true;
}

static bool take_dimension(struct parser *parser, struct shape *shape)
{
    char digits[24] = "";
    uint64_t size;
    for (size_t i = 0; (i || peek(parser)) && i + 1 < sizeof digits && parser->at < parser->end &&
                       is_digit(*parser->at);
         i++)
        digits[i] = *parser->at++;
    take(parser, "L");
    if (!parse_count(digits, &size))
        return *digits && refuse(parser, RULE_TOO_LARGE, "a dimension is absurdly large");
    return add_dimension(parser, shape, size);
}

static bool take_shape(struct parser *parser, struct shape *shape)
{
    bool ok = take(parser, "(");
    while (ok && !take(parser, ")"))
        ok = take_dimension(parser, shape) && ends_item(parser, ')');
    return ok;
}

static bool describe_numbers(struct item_part *part, char kind)
{
    char name[32];
    snprintf(name, sizeof name, "%c%zu",
             kind == 'u'   ? 'U'
             : kind == 'f' ? 'F'
                           : 'I',
             8 * part->size);
    part->dtype = kind == 'b' && part->size == 1 ? DTYPE_BOOL
                  : kind == 'b'                  ? DTYPE_COUNT
                                                 : dtype_named(name);
    if (kind == 'f' && (part->size == 12 || part->size == 16)) {
        part->kind = part->is_big_endian ? PART_OPAQUE : PART_EXTENDED;
        part->dtype = DTYPE_F64;
    }
    return part->dtype != DTYPE_COUNT;
}

/* Parses a type such as <f4, |S10 or <M8[ns]. */
static bool read_simple_type(struct parser *parser, char *text, struct item_part *part)
{
    part->is_big_endian = text[0] == '>';
    text += text[0] && strchr("<>|=", text[0]);
    const char kind = text[0];
    uint64_t size = 1;
    if (kind == 'O')
        return refuse(parser, RULE_PICKLE, NULL);
    text[strcspn(text, "[")] = '\0';
    if (!kind || !strchr("?biufcMmSaUV", kind) || (kind != '?' && !parse_count(text + 1, &size)))
        return refuse(parser, RULE_BAD_HEADER, "its type is unknown");
    if (size > MAX_RECORD)
        return refuse(parser, RULE_TOO_LARGE, "one item has more than 1 GiB");
    part->size = kind == 'U' ? size * sizeof(uint32_t) : kind == 'c' ? size / 2 : size;
    part->kind = kind == 'U'          ? PART_UNICODE
                 : kind == 'V'        ? PART_OPAQUE
                 : strchr("Sa", kind) ? PART_BYTES
                                      : PART_NUMBERS;
    if (part->kind == PART_NUMBERS && !describe_numbers(part, (char)(kind == 'c'   ? 'f'
                                                                     : kind == '?' ? 'b'
                                                                                   : kind)))
        return refuse(parser, RULE_BAD_HEADER, "its type is unknown");
    part->size *= kind == 'c' ? 2 : 1;
    return kind != 'c' || add_dimension(parser, &part->shape, 2);
}

static bool add_part(struct parser *parser, struct item_part *part, const struct shape *repeats)
{
    struct array *array = parser->array;
    struct shape shape = *repeats;
    if (part->shape.rank && !add_dimension(parser, &shape, part->shape.dims[0]))
        return false;
    if (__builtin_mul_overflow(part->size, shape_elements(repeats), &part->size) ||
        part->size > MAX_RECORD - array->item_size)
        return refuse(parser, RULE_TOO_LARGE, "one item has more than 1 GiB");
    if (part_count(array) == MAX_FIELDS)
        return refuse(parser, RULE_TOO_LARGE, "it has more than 4,096 fields");
    part->shape = shape;
    part->offset = array->item_size;
    array->item_size += part->size;
    buffer_append(&array->parts, part, sizeof *part);
    return true;
}

static bool take_fields(struct parser *parser, const char *prefix, int depth);

/* Parses (name, type) or (name, type, shape), where the name may be (title, name). */
static bool take_field(struct parser *parser, const char *prefix, int depth)
{
    struct array *array = parser->array;
    char name[NAME_SIZE];
    char text[2 * NAME_SIZE];
    if (!take(parser, "("))
        return false;
    const bool has_title = take(parser, "(");
    if ((has_title && !(take_string(parser, name) && take(parser, ","))) ||
        !take_string(parser, name) || (has_title && !take(parser, ")")) || !take(parser, ","))
        return false;
    struct item_part part = {.kind = PART_OPAQUE};
    snprintf(text, sizeof text, "%s%s%s", prefix, *prefix ? "." : "", name);
    copy_name(part.name, text);

    const size_t parts_size = array->parts.size;
    const size_t offset = array->item_size;
    const bool is_nested = peek(parser) == '[';
    struct shape repeats = {0};
    if (!(is_nested ? take_fields(parser, part.name, depth + 1)
                    : take_string(parser, text) && read_simple_type(parser, text, &part)) ||
        (take(parser, ",") && peek(parser) != ')' &&
         !((peek(parser) == '(' ? take_shape : take_dimension)(parser, &repeats) &&
           ends_item(parser, ')'))) ||
        !take(parser, ")"))
        return false;
    if (is_nested && repeats.rank == 0)
        return true;
    /* An array of structures inside a structure is treated as opaque bytes. */
    if (is_nested) {
        part.size = array->item_size - offset;
        array->item_size = offset;
        array->parts.size = parts_size;
    }
    const bool added = add_part(parser, &part, &repeats);
    if (!*name && part.kind == PART_OPAQUE)
        array->parts.size = parts_size; /* An unnamed field is padding. */
    return added;
}

static bool take_fields(struct parser *parser, const char *prefix, int depth)
{
    bool ok = take(parser, "[") &&
              (depth < MAX_TYPE_DEPTH ||
               refuse(parser, RULE_TOO_LARGE, "its type is nested more than 8 deep"));
    while (ok && !take(parser, "]"))
        ok = take_field(parser, prefix, depth) && ends_item(parser, ']');
    return ok;
}

static bool take_type(struct parser *parser)
{
    char text[NAME_SIZE];
    struct item_part part = {0};
    const bool is_structured = peek(parser) == '[';
    const char *start = parser->at;
    if (!(is_structured ? take_fields(parser, "", 0)
                        : take_string(parser, text) && read_simple_type(parser, text, &part) &&
                              add_part(parser, &part, &(struct shape){0})))
        return false;
    parser->array->type = strndup(start, (size_t)(parser->at - start));
    parser->array->parts.failed |= !parser->array->type;
    return true;
}

static bool take_dictionary(struct parser *parser)
{
    static const char *const keys[] = {"descr", "fortran_order", "shape"};
    struct array *array = parser->array;
    unsigned seen = 0;
    bool ok = take(parser, "{");
    while (ok && !take(parser, "}")) {
        char key[NAME_SIZE];
        if (!take_string(parser, key) || !take(parser, ":"))
            return false;
        const size_t index = find_word(span_of_text(key), keys, COUNT_OF(keys), EXACT_CASE);
        if (index == NO_WORD || seen >> index & 1)
            return refuse(parser, RULE_BAD_HEADER, "it has an unknown or a repeated key");
        seen |= 1U << index;
        array->is_fortran |= index == 1 && peek(parser) == 'T';
        ok = (index == 0   ? take_type(parser)
              : index == 1 ? take(parser, "True") || take(parser, "False")
                           : take_shape(parser, &array->shape)) &&
             ends_item(parser, '}');
    }
    return ok && !peek(parser) && parser->at == parser->end &&
           (seen + 1 == 1U << COUNT_OF(keys) ||
            refuse(parser, RULE_BAD_HEADER, "it lacks descr, fortran_order or shape"));
}

bool starts_npy(const uint8_t *bytes, size_t size)
{
    return span_starts(span_of(bytes, size), NPY_MAGIC);
}

static size_t prefix_size(uint8_t version)
{
    return version == 1 ? MAX_PREFIX - sizeof(uint16_t) : MAX_PREFIX;
}

/* `bytes` must have at least MAX_PREFIX bytes. */
static uint64_t header_size(const uint8_t *bytes)
{
    const uint8_t *length = bytes + MAGIC_SIZE + 2;
    return prefix_size(bytes[MAGIC_SIZE]) +
           (bytes[MAGIC_SIZE] == 1 ? load_le16(length) : load_le32(length));
}

bool npy_parse(const uint8_t *bytes, size_t size, struct array *array, struct damage *damage)
{
    const uint8_t version = size >= MAX_PREFIX ? bytes[MAGIC_SIZE] : 0;
    array->data_start = size >= MAX_PREFIX ? header_size(bytes) : MAX_PREFIX;
    array->type_is_utf8 = version == 3;
    if (!starts_npy(bytes, size)) {
        damage_set(damage, RULE_BAD_HEADER, 0, "it does not start like a .npy file");
    } else if (size >= MAX_PREFIX && (version < 1 || version > 3 || bytes[MAGIC_SIZE + 1])) {
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "the .npy version is %d.%d, and there are only 1.0, 2.0 and 3.0", version,
                   bytes[MAGIC_SIZE + 1]);
    } else if (array->data_start > MAX_HEADER) {
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the header claims %" PRIu64 " bytes, and the limit is 1 MiB",
                   array->data_start);
    } else if (array->data_start > size) {
        damage_set(damage, RULE_TRUNCATED, 0, "the file ends inside its header");
    } else {
        struct parser parser = {.at = (const char *)bytes + prefix_size(version),
                                .end = (const char *)bytes + array->data_start,
                                .array = array,
                                .rule = RULE_BAD_HEADER};
        if (take_dictionary(&parser))
            return array_measure(array, damage);
        if (parser.rule == RULE_PICKLE)
            damage_set(
                damage, RULE_PICKLE, 0,
                "this is an array of Python objects, stored as a pickle, which is never loaded");
        else
            damage_set(damage, parser.rule, 0, "the .npy header cannot be used, at byte %td: %s",
                       parser.at - (const char *)bytes,
                       parser.problem ? parser.problem
                                      : "it is not a dictionary as NumPy writes it");
    }
    return false;
}

bool npy_peek(struct stream *stream, struct array *array, struct damage *damage)
{
    stream_peek(stream, MAX_PREFIX);
    if (stream->ahead.size >= MAX_PREFIX)
        stream_peek(stream, min_u64(header_size(stream->ahead.data), MAX_HEADER));
    if (!stream->before.damage.records &&
        npy_parse(stream->ahead.data, stream->ahead.size, array, damage))
        return true;
    stream_take_damage(stream, damage);
    return false;
}

void npy_print_header(const struct array *array, struct buffer *out)
{
    const struct shape *shape = &array->shape;
    struct buffer text = {0};
    buffer_printf(&text, "{'descr': %s, 'fortran_order': False, 'shape': (", array->type);
    for (size_t i = 0; i < shape->rank; i++)
        buffer_printf(&text, "%s%" PRIu64 "%s", i ? ", " : "", shape->dims[i],
                      shape->rank == 1 ? "," : "");
    buffer_print(&text, "), }");
    const uint8_t version = array->type_is_utf8 ? 3 : text.size + ALIGNMENT > UINT16_MAX ? 2 : 1;
    buffer_printf(&text, "%*s\n",
                  (int)(ALIGNMENT - 1 - (prefix_size(version) + text.size) % ALIGNMENT), "");

    const uint32_t length = (uint32_t)text.size;
    buffer_print(out, NPY_MAGIC);
    buffer_append(out, (const uint8_t[]){version, 0}, 2);
    buffer_append(out, &length, prefix_size(version) - MAGIC_SIZE - 2);
    buffer_append(out, text.data, text.size);
    out->failed |= text.failed;
    buffer_free(&text);
}
