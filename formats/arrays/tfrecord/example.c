/* protobuf-c is not used, for two reasons. With it, `check` took a third longer on records of 27
 * scalar features. And where a feature's list comes in several pieces, which the wire format says
 * to join, it keeps only the last piece, so a NaN in an earlier one goes unseen. */
#include "formats/arrays/tfrecord/tfrecord.h"

#include "base/span.h"
#include "base/text.h"

#define LENGTHS_SUFFIX ".lengths"
#define STEPS_SUFFIX ".steps"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* The kinds of list. Each has the number of its field in the message Feature. */
enum kind {
    NO_KIND,
    BYTES_LIST,
    FLOAT_LIST,
    INT64_LIST,
};

struct wire_field {
    uint64_t number;
    enum wire_type type;
    struct span body; /* For a varint, these are the varint's own bytes. */
};

/* A feature's values. A first pass measures them. A second pass copies them to `out`, unless they
 * lie in one piece and can be used in place. */
struct values {
    enum kind kind;
    size_t count, size, pieces, steps;
    const uint8_t *first_piece;
    uint8_t *out;
    uint8_t *short_list; /* Unless NULL, whole numbers go here at once, which saves that pass. */
    int64_t *string_lengths, *step_lengths;
};

struct parser {
    struct sample *sample;
    const char *problem;
};

static bool refuse(struct parser *parser, const char *problem)
{
    parser->problem = parser->problem ? parser->problem : problem;
    return false;
}

static inline bool read_varint(struct parser *parser, struct span *span, uint64_t *value)
{
    /* Nearly all tags and lengths have one byte. */
    if (span->at < span->end && *span->at < 0x80) {
        *value = *span->at++;
        return true;
    }
    *value = 0;
    for (int shift = 0; shift < 64 && span->at < span->end; shift += 7) {
        const uint8_t byte = *span->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return refuse(parser, "a number in it has no end");
}

/* Returns false at the end, and at a problem. */
__attribute__((always_inline)) static inline bool
next_field(struct parser *parser, struct span *message, struct wire_field *field)
{
    uint64_t tag;
    if (parser->problem || message->at == message->end || !read_varint(parser, message, &tag))
        return false;
    *field = (struct wire_field){.number = tag >> 3, .type = tag & 7, .body = *message};
    uint64_t size = field->type == WIRE_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
    if (field->number == 0 || tag > UINT32_MAX ||
        (field->type > WIRE_BYTES && field->type != WIRE_FIXED32))
        return refuse(parser, "it has an impossible tag");
    if ((field->type == WIRE_VARINT || field->type == WIRE_BYTES) &&
        !read_varint(parser, message, &size))
        return false;
    if (field->type != WIRE_VARINT) {
        if (size > span_size(*message))
            return refuse(parser, "a length in it reaches past the end");
        field->body.at = message->at;
        message->at += size;
    }
    field->body.end = message->at;
    return true;
}

/* As next_field(), but skips fields above `last`. The others must hold messages or strings. */
static bool next_known(struct parser *parser, struct span *message, uint64_t last,
                       struct wire_field *field)
{
    while (next_field(parser, message, field)) {
        if (field->number <= last)
            return field->type == WIRE_BYTES || refuse(parser, "a field has the wrong wire type");
    }
    return false;
}

static void add_piece(struct values *values, const uint8_t *bytes, size_t size)
{
    if (values->out)
        memcpy(values->out + values->size, bytes, size);
    if (values->pieces++ == 0)
        values->first_piece = bytes;
    values->size += size;
}

static void read_list(struct parser *parser, struct span list, struct values *values)
{
    static const enum wire_type unpacked[] = {
        [BYTES_LIST] = WIRE_BYTES, [FLOAT_LIST] = WIRE_FIXED32, [INT64_LIST] = WIRE_VARINT};
    for (struct wire_field field; next_field(parser, &list, &field);) {
        const size_t size = span_size(field.body);
        if (field.number != 1)
            continue;
        if (field.type != WIRE_BYTES && field.type != unpacked[values->kind]) {
            refuse(parser, "a list holds values of another type than its own");
        } else if (values->kind == INT64_LIST) {
            uint8_t *numbers = values->out ? values->out : values->short_list;
            for (uint64_t number;
                 field.body.at < field.body.end && read_varint(parser, &field.body, &number);
                 values->count++, values->size += sizeof number) {
                if (numbers)
                    store_le64(numbers + values->size, number);
            }
        } else if (values->kind == FLOAT_LIST && size % sizeof(float) != 0) {
            refuse(parser, "a list of floats ends inside one");
        } else {
            if (values->string_lengths)
                values->string_lengths[values->count] = (int64_t)size;
            add_piece(values, field.body.at, size);
            values->count += values->kind == BYTES_LIST ? 1 : size / sizeof(float);
        }
    }
}

/* Returns the feature's kind. A list of another kind replaces the lists before it, so `feature` is
 * moved past those. */
static enum kind find_kind(struct parser *parser, struct span *feature)
{
    enum kind kind = NO_KIND;
    struct wire_field field;
    for (struct span rest = *feature, before = rest; next_known(parser, &rest, INT64_LIST, &field);
         before = rest) {
        if (field.number != kind)
            *feature = before;
        kind = (enum kind)field.number;
    }
    return kind;
}

/* Returns false if the feature's kind differs from that of the earlier steps. */
static bool read_feature(struct parser *parser, struct span feature, struct values *values)
{
    const enum kind kind = find_kind(parser, &feature);
    const size_t before = values->count;
    if (kind && values->kind && kind != values->kind)
        return false;
    values->kind = kind ? kind : values->kind;
    for (struct wire_field field; next_known(parser, &feature, INT64_LIST, &field);)
        read_list(parser, field.body, values);
    if (values->step_lengths)
        values->step_lengths[values->steps] = (int64_t)(values->count - before);
    values->steps++;
    return true;
}

static bool read_values(struct parser *parser, struct span body, bool is_sequence,
                        struct values *values)
{
    bool is_uniform = is_sequence || read_feature(parser, body, values);
    for (struct wire_field step; is_sequence && is_uniform && next_known(parser, &body, 1, &step);)
        is_uniform = read_feature(parser, step.body, values);
    return is_uniform;
}

static bool add_suffix(struct sample *sample, struct item *item, const char *suffix)
{
    char *name = sample_allocate(sample, item->name_size + strlen(suffix));
    if (name) {
        memcpy(name, item->name, item->name_size);
        memcpy(name + item->name_size, suffix, strlen(suffix) + 1);
        item->name = name;
        item->name_size += strlen(suffix);
    }
    return name != NULL;
}

static void add_lengths(struct sample *sample, const struct item *owner, const char *suffix,
                        const int64_t *lengths, size_t count)
{
    struct item item = {
        .name = owner->name,
        .name_size = owner->name_size,
        .form = FORM_LIST,
        .dtype = DTYPE_I64,
        .cell = {.bytes = (const uint8_t *)lengths, .size = count * sizeof *lengths},
        .may_vary = true};
    if (lengths && add_suffix(sample, &item, suffix))
        sample_add(sample, &item);
}

static void add_feature(struct parser *parser, struct item item, struct span body, bool is_sequence)
{
    static const enum dtype dtypes[] = {DTYPE_I64, DTYPE_U8, DTYPE_F32, DTYPE_I64};
    struct sample *sample = parser->sample;
    /* Each number takes at least one byte of the body. */
    uint8_t short_list[1024 * sizeof(int64_t)];
    const bool is_short = !is_sequence && span_size(body) <= sizeof short_list / sizeof(int64_t);
    struct values measured = {.short_list = is_short ? short_list : NULL};
    item.is_refused = !read_values(parser, body, is_sequence, &measured);
    if (item.is_refused)
        sample_report(sample, RULE_WRONG_TYPE, "the steps of \"%s\" are of different kinds",
                      item_name(&item).text);
    else if (measured.size > MAX_RECORD - min_u64(sample->made_bytes, MAX_RECORD))
        sample_report(sample, RULE_TOO_LARGE, "its values take up more than the limit of 1 GiB");
    if (parser->problem || sample->is_discarded)
        return;

    const bool has_values = measured.count > 0 && !item.is_refused;
    struct values copied = {0};
    if (has_values && is_short && measured.kind == INT64_LIST) {
        copied.out = sample_allocate(sample, measured.size);
        if (copied.out)
            memcpy(copied.out, short_list, measured.size);
    } else if (has_values && (is_sequence || measured.pieces != 1)) {
        copied.out = sample_allocate(sample, measured.size);
        if (measured.kind == BYTES_LIST)
            copied.string_lengths = sample_allocate(sample, measured.count * sizeof(int64_t));
        if (is_sequence)
            copied.step_lengths = sample_allocate(sample, measured.steps * sizeof(int64_t));
        read_values(parser, body, is_sequence, &copied);
    }
    item.form = measured.kind == BYTES_LIST ? FORM_TEXT : FORM_LIST;
    item.dtype = dtypes[measured.kind];
    item.may_vary = is_sequence;
    item.strings = measured.kind == BYTES_LIST ? measured.count : 0;
    if (has_values)
        item.cell = (struct cell){.bytes = copied.out ? copied.out : measured.first_piece,
                                  .size = measured.size};
    sample_add(sample, &item);
    add_lengths(sample, &item, LENGTHS_SUFFIX, copied.string_lengths, measured.count);
    add_lengths(sample, &item, STEPS_SUFFIX, copied.step_lengths, measured.steps);
}

static void read_entry(struct parser *parser, struct span entry, bool is_sequence)
{
    struct span name = {entry.at, entry.at};
    struct span body = name;
    for (struct wire_field field; next_known(parser, &entry, 2, &field);)
        *(field.number == 1 ? &name : &body) = field.body;
    if (utf8_prefix_size(name.at, span_size(name)) < span_size(name))
        refuse(parser, "a feature's name is not UTF-8");
    struct item item = {.name = (const char *)name.at, .name_size = span_size(name)};
    /* The context and the sequences may use the same name. */
    const struct item *same_name =
        is_sequence ? sample_find(parser->sample, item_name(&item).text) : NULL;
    if (same_name && !same_name->may_vary)
        add_suffix(parser->sample, &item, ".sequence");
    add_feature(parser, item, body, is_sequence);
}

const char *parse_example(const uint8_t *bytes, size_t size, struct sample *sample)
{
    struct parser parser = {.sample = sample};
    bool has_map = false;
    /* Field 1 holds the features, or a SequenceExample's context. Field 2 holds its sequences. */
    for (uint64_t number = 1; number <= 2; number++) {
        struct span message = {bytes, bytes + size};
        for (struct wire_field map; next_known(&parser, &message, 2, &map);) {
            has_map = true;
            for (struct wire_field entry; map.number == number && !sample->is_discarded &&
                                          next_known(&parser, &map.body, 1, &entry);)
                read_entry(&parser, entry.body, number == 2);
        }
    }
    if (!has_map && size > 0)
        refuse(&parser, "it has no features");
    return parser.problem;
}
