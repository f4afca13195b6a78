/* IDX, as in MNIST: two zeros, a type, a rank, and then dimensions and elements, all big-endian. */
#include <stdio.h>

#include "base/files.h"
#include "formats/arrays/npy/writer.h"

enum {
    MAGIC_SIZE = 4,
    TYPE_BYTE = 2,
    RANK_BYTE = 3,
};

static enum dtype dtype_of(uint8_t type)
{
    static const enum dtype dtypes[] = {DTYPE_U8,  DTYPE_I8,  DTYPE_COUNT, DTYPE_I16,
                                        DTYPE_I32, DTYPE_F32, DTYPE_F64};
    const uint8_t first = 0x08;
    return (size_t)(type - first) < COUNT_OF(dtypes) ? dtypes[type - first] : DTYPE_COUNT;
}

static bool parse(const uint8_t *bytes, size_t size, struct array *array, struct damage *damage)
{
    const size_t rank = size >= MAGIC_SIZE ? bytes[RANK_BYTE] : 1;
    array->data_start = MAGIC_SIZE + rank * sizeof(uint32_t);
    if (size >= MAGIC_SIZE && (load_le16(bytes) || dtype_of(bytes[TYPE_BYTE]) == DTYPE_COUNT ||
                               rank < 1 || rank > MAX_RANK)) {
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "it starts with %08x, which is no IDX type and rank; images start with 00000803 "
                   "and labels with 00000801",
                   load_be32(bytes));
        return false;
    }
    if (size < array->data_start) {
        damage_set(damage, size ? RULE_TRUNCATED : RULE_EMPTY_FILE, 0,
                   size ? "the file ends inside its header" : "the file is empty");
        return false;
    }
    array->shape.rank = rank;
    for (size_t i = 0; i < rank; i++)
        array->shape.dims[i] = load_be32(bytes + MAGIC_SIZE + i * sizeof(uint32_t));
    array_set_dtype(array, dtype_of(bytes[TYPE_BYTE]), true);
    array->type = strndup((const char *)bytes + TYPE_BYTE, 1);
    array->parts.failed |= !array->type;
    return array_measure(array, damage);
}

bool idx_peek(struct stream *stream, struct array *array, struct damage *damage)
{
    if (!stream->before.damage.records &&
        parse(stream->ahead.data, stream->ahead.size, array, damage))
        return true;
    stream_take_damage(stream, damage);
    return false;
}

void idx_print_header(const struct array *array, struct buffer *out)
{
    buffer_append(out, (const uint8_t[]){0, 0, (uint8_t)array->type[0], (uint8_t)array->shape.rank},
                  MAGIC_SIZE);
    for (size_t i = 0; i < array->shape.rank; i++)
        buffer_append(out, &(uint32_t){__builtin_bswap32((uint32_t)array->shape.dims[i])},
                      sizeof(uint32_t));
}

static bool has_idx_name(const char *name)
{
    const char *idx = strstr(name, "idx");
    return strstr(name, "ubyte") || (idx && idx[3] >= '1' && idx[3] <= '4');
}

/* The signature is weak, so certainty needs the right size or name too. */
static enum probe_score probe(const struct probe_data *data)
{
    struct array array = {0};
    struct damage damage = {0};
    const bool is_sound = parse(data->head, data->size, &array, &damage);
    const bool has_magic = is_sound || damage.rule == RULE_TOO_LARGE;
    const uint64_t size = data->is_whole ? data->size : data->file_size;
    const bool is_exact = is_sound && size == array.data_start + array.rows * array.row_size;
    const bool is_named = has_idx_name(path_last_part(data->name));
    array_free(&array);
    if (is_exact || (has_magic && is_named))
        return PROBE_SURE;
    const bool is_likely =
        has_magic ? data->expects_data || (is_sound && !size)
                  : is_named && data->head[0] == 0 && !all_zero(data->head, data->size);
    return is_likely ? PROBE_WEAK : PROBE_NONE;
}

/* train-images-idx3-ubyte.gz goes with train-labels-idx1-ubyte, and a-images.idx with a-labels.idx.
 */
static bool pair(const char *name, const struct dataset *dataset, struct pair_key *key)
{
    (void)dataset;
    static const char *const parts[] = {"images", "labels"};
    for (size_t i = 0; i < COUNT_OF(parts) && (has_idx_name(name) || strstr(name, ".idx")); i++) {
        const char *part = strstr(name, parts[i]);
        if (!part)
            continue;
        const char *after = part + strlen(parts[i]);
        const char *type = strstr(after, "idx") ? strstr(after, "idx") : strstr(after, "ubyte");
        *key = (struct pair_key){.rank = (int)i, .is_label = i > 0, .seeks_partners = true};
        snprintf(key->part, sizeof key->part, "%s", parts[i]);
        snprintf(key->key, sizeof key->key, "%.*s*%.*s", (int)(part - name), name,
                 type && type > after ? (int)(type - after) - 1 : 0, after);
        return true;
    }
    return false;
}

/* torchvision refuses a file that is too long. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_TRAILING_DATA, SEVERITY_ERROR});

const struct format idx_format = {
    .name = "idx",
    .summary = "MNIST's images and labels",
    .extensions = (const char *const[]){"-ubyte", "-idx2-int", NULL},
    .family = &array_family,
    .probe = probe,
    .layout = {.pair = pair},
    .open = open_lone_arrays,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_lone_array_writer},
    .severities = severities,
    .priv = &(const struct array_format){.format_group = "idx",
                                         .is_preallocated = true,
                                         .pack = pack_rows},
};
