/* Safetensors: a length, a JSON header, and then the tensors without gaps. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/words.h"
#include "formats/arrays/npy/writer.h"
#include "formats/shards/layout.h"

#define MAX_HEADER (16 * MIB)
#define METADATA "__metadata__"

enum {
    LENGTH_SIZE = sizeof(uint64_t),
};

static enum probe_score probe(const struct probe_data *data)
{
    /* Refuse a shogi shard, whose tensors would pass as plain numbers. */
    static const char fixed_shard[] = "{\"" METADATA "\":{\"generator\":\"" SHARD_GENERATOR "\"}";
    if (data->size < LENGTH_SIZE + 2)
        return PROBE_NONE;
    const uint8_t *text = data->head + LENGTH_SIZE;
    const size_t size = data->size - LENGTH_SIZE;
    if (span_starts(span_of(text, size), fixed_shard))
        return PROBE_NONE;
    const bool is_named = strcasestr(data->name, SHARD_EXTENSION) != NULL;
    const bool is_short = load_le64(data->head) <= UINT32_MAX && load_le64(data->head) > 0;
    if (text[0] == '{' && (is_named || (is_short && memmem(text, size, "\"data_offsets\"",
                                                           strlen("\"data_offsets\"")))))
        return PROBE_SURE;
    return is_named && is_short ? PROBE_WEAK : PROBE_NONE;
}

static bool refuse(struct damage *damage, const char *tensor, const char *problem)
{
    damage_set(damage, RULE_BAD_HEADER, 0, "in the header, \"%.200s\" %s", tensor, problem);
    return false;
}

/* Returns the bits per value of a type that is not decoded, or 0 for any other type. */
static uint64_t opaque_bits(const char *type)
{
    if (strcmp(type, "F4") == 0)
        return 4;
    if (is_one_of(type, WORDS("F6_E2M3", "F6_E3M2")))
        return 6;
    return is_one_of(type, WORDS("F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ")) ? 8 : 0;
}

static bool read_type(struct array *array, uint64_t size, struct damage *damage)
{
    const bool is_complex = strcmp(array->type, "C64") == 0;
    const enum dtype dtype = is_complex ? DTYPE_F32 : dtype_named(array->type);
    const uint64_t bits = opaque_bits(array->type);
    if (!bits &&
        (dtype == DTYPE_COUNT || (!is_complex && strcmp(dtype_code(dtype), array->type) != 0)))
        return refuse(damage, array->name, "has an unknown dtype");
    if (bits % 8 != 0) {
        /* Its rows need not start at a byte, so it is only copied. */
        array->rows = size;
        array->row_size = array->item_size = 1;
        const uint64_t elements = shape_elements(&array->shape);
        return (elements <= UINT64_MAX / 8 && elements * bits % 8 == 0 &&
                elements * bits / 8 == size) ||
               refuse(damage, array->name, "has offsets that do not fit its shape");
    }
    array_set_dtype(array, bits ? DTYPE_U8 : dtype, false);
    if (part_count(array) > 0 && bits)
        part_at(array, 0)->kind = PART_OPAQUE;
    if (part_count(array) > 0 && is_complex) {
        part_at(array, 0)->shape = (struct shape){1, {2}};
        array->item_size = part_at(array, 0)->size *= 2;
    }
    return array_measure(array, damage) &&
           (array->rows * array->row_size == size ||
            refuse(damage, array->name, "has offsets that do not fit its shape"));
}

static bool read_tensor(struct array *array, json_t *described, uint64_t data_start,
                        struct damage *damage)
{
    const char *type;
    json_t *shape;
    json_int_t begin;
    json_int_t end;
    if (json_unpack(described, "{ss so s[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &begin, &end) != 0 ||
        !json_is_array(shape) || begin < 0 || end < begin)
        return refuse(damage, array->name, "lacks a proper dtype, shape or data_offsets");
    if (json_array_size(shape) > MAX_RANK) {
        damage_set(damage, RULE_TOO_LARGE, 0, "\"%s\" has more than %d dimensions", array->name,
                   MAX_RANK);
        return false;
    }
    for (; array->shape.rank < json_array_size(shape); array->shape.rank++) {
        const json_t *size = json_array_get(shape, array->shape.rank);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return refuse(damage, array->name, "has a dimension that is not a whole number");
        array->shape.dims[array->shape.rank] = (uint64_t)json_integer_value(size);
    }
    array->data_start = data_start + (uint64_t)begin;
    array->type = strdup(type);
    array->parts.failed |= !array->type;
    return !array->type || read_type(array, (uint64_t)(end - begin), damage);
}

static bool is_metadata(json_t *metadata)
{
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return false;
    }
    return json_is_object(metadata) || json_is_null(metadata);
}

static json_t *read_header(struct stream *stream, struct damage *damage)
{
    const struct buffer *ahead = &stream->ahead;
    const uint64_t length = ahead->size >= LENGTH_SIZE ? load_le64(ahead->data) : 0;
    if (length > MAX_HEADER) {
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the header claims %" PRIu64 " bytes, and the limit is 16 MiB", length);
        return NULL;
    }
    stream_peek(stream, LENGTH_SIZE + length);
    if (ahead->size < LENGTH_SIZE + length || stream->before.damage.records) {
        damage_set(damage, RULE_TRUNCATED, 0, "the file ends inside its header");
        stream_take_damage(stream, damage);
        return NULL;
    }
    json_error_t syntax;
    json_t *header = json_loadb((const char *)ahead->data + LENGTH_SIZE, length,
                                JSON_REJECT_DUPLICATES, &syntax);
    if (json_is_object(header))
        return header;
    damage_set(damage,
               !header && json_error_code(&syntax) == json_error_duplicate_key ? RULE_REPEATED_NAME
                                                                               : RULE_BAD_HEADER,
               0, "the header is not a valid JSON object%s%s", header ? "" : ": ",
               header ? "" : syntax.text);
    json_decref(header);
    return NULL;
}

static int compare_starts(const void *left, const void *right)
{
    const struct array *a = left;
    const struct array *b = right;
    if (a->data_start != b->data_start)
        return a->data_start < b->data_start ? -1 : 1;
    const int order = (a->rows * a->row_size > 0) - (b->rows * b->row_size > 0);
    return order ? order : strcmp(a->file, b->file);
}

static bool place_tensors(struct column_reader *reader, uint64_t data_start, struct damage *damage,
                          struct error *err)
{
    const size_t count = array_count(reader);
    if (count > 0)
        qsort(reader->arrays.data, count, sizeof(struct array), compare_starts);
    for (size_t i = 0; i < count; i++) {
        const struct array *array = array_at(reader, i);
        if (array->data_start != data_start)
            return !refuse(damage, array->name,
                           array->data_start < data_start ? "overlaps another tensor"
                                                          : "follows a gap");
        data_start += array->rows * array->row_size;
        if (part_count(array) == 0)
            add_whole_finding(&reader->base.notices, RULE_UNCHECKED, "\"%s\" is of the type %s",
                              array->name, array->type);
    }
    struct place place;
    struct damage wrapping;
    if (!spool_stream(&reader->spool, reader->container, &place, &wrapping, err))
        return false;
    if (wrapping.records)
        add_notice(&reader->base.notices, wrapping.fails_dataset ? SCOPE_WHOLE : SCOPE_WHOLE_ONCE,
                   wrapping.rule, NULL, "%s", wrapping.message);
    for (size_t i = 0; i < count; i++) {
        struct array *array = array_at(reader, i);
        array->is_plain = true;
        array->fd = stream_is_plain_file(reader->container) ? reader->container->source.fd
                                                            : reader->spool.fd;
        array->file_start = place.start;
        array->file_size = place.size;
        array->place.size = min_u64(array->rows * array->row_size,
                                    place.size - min_u64(place.size, array->data_start));
        array->ends_file = i + 1 == count;
    }
    return true;
}

static bool list(struct column_reader *reader, const struct opening *opening, struct damage *damage,
                 struct error *err)
{
    json_t *header = read_header(opening->stream, damage);
    const uint64_t data_start = header ? LENGTH_SIZE + load_le64(opening->stream->ahead.data) : 0;
    const char *name;
    json_t *described;
    bool ok = true;
    reader->has_names = true;
    reader->container = opening->stream;
    json_object_foreach (header, name, described) {
        struct array array = {.file = strdup(name)};
        array.parts.failed = !array.file;
        copy_name(array.name, name);
        if (strcmp(name, METADATA) == 0 &&
            (is_metadata(described) || refuse(damage, name, "holds something other than strings")))
            reader->metadata = json_is_null(described) ? NULL : json_incref(described);
        if (strcmp(name, METADATA) != 0 && read_tensor(&array, described, data_start, damage))
            ok = columns_add(reader, &array, err);
        else
            array_free(&array);
        if (!ok || damage->records)
            break;
    }
    json_decref(header);
    return ok && (damage->records || place_tensors(reader, data_start, damage, err));
}

static bool open_safetensors(const struct opening *opening, struct reader **reader,
                             struct damage *damage, struct error *err)
{
    return columns_open(opening, list, reader, damage, err);
}

static bool emit(struct column_writer *writer, struct error *err)
{
    json_t *header = json_object();
    /* Drop a shard's metadata, because the cleaned file belongs to no manifest. */
    const char *generator = json_string_value(json_object_get(writer->metadata, "generator"));
    if (writer->metadata && !(generator && strcmp(generator, SHARD_GENERATOR) == 0))
        json_put(&header, METADATA, json_incref(writer->metadata));
    uint64_t ends[] = {0, 0};
    for (const struct kept_array *kept = writer->arrays; kept < writer->arrays + writer->count;
         kept++) {
        ends[0] = ends[1];
        ends[1] += kept->size;
        json_put(&header, kept->array.file,
                 json_pack("{ss so so}", "dtype", kept->array.type, "shape",
                           json_from_counts(kept->array.shape.dims, kept->array.shape.rank),
                           "data_offsets", json_from_counts(ends, COUNT_OF(ends))));
    }
    char *text = json_to_text(header, JSON_COMPACT);
    json_decref(header);
    const size_t length = text ? strlen(text) : 0;
    const uint64_t padded = (length + LENGTH_SIZE - 1) / LENGTH_SIZE * LENGTH_SIZE;
    bool ok = (text || fail_memory(err)) && emit_file(writer, writer->name, true, err) &&
              emit_bytes(writer, &padded, sizeof padded, err) &&
              emit_bytes(writer, text, length, err) &&
              emit_bytes(writer, "        ", padded - length, err);
    free(text);
    for (size_t i = 0; ok && i < writer->count; i++)
        ok = emit_rows(writer, &writer->arrays[i], err);
    return ok;
}

static struct writer *open_writer(struct sink *sink)
{
    return column_writer_open(sink, emit);
}

/* The reference reader refuses a file that is too long. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_TRAILING_DATA, SEVERITY_ERROR});

const struct format safetensors_format = {
    .name = "safetensors",
    .summary = "named tensors",
    .extensions = (const char *const[]){SHARD_EXTENSION, NULL},
    .family = &array_family,
    .traits = {.may_look_compressed = true},
    .probe = probe,
    .open = open_safetensors,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_writer},
    .severities = severities,
    .priv = &(const struct array_format){.format_group = "safetensors",
                                         .is_preallocated = true,
                                         .pack = pack_rows},
};
