#include "formats/arrays/webdataset/webdataset.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/npy/array.h"

#define MAX_INFLATED (64 * MIB)
#define INFLATION_STEP (16 * KIB)

enum {
    MAX_NUMBER = 40,
};

/* The data may have several gzip members, and zeros may follow them. */
static enum codec_status inflate_all(void *decoder, struct codec_step *step, size_t limit,
                                     struct buffer *out)
{
    while (out->size <= limit) {
        step->out_size = INFLATION_STEP;
        step->out = buffer_reserve(out, INFLATION_STEP);
        const enum codec_status status =
            step->out ? gzip_codec.decode(decoder, step) : CODEC_NO_MEMORY;
        out->size += INFLATION_STEP - step->out_size;
        if (status == CODEC_MEMBER_END && !all_zero(step->in, step->in_size))
            gzip_codec.restart(decoder);
        else if (status != CODEC_CONTINUE || (step->in_size == 0 && step->out_size > 0))
            return status;
    }
    return CODEC_TOO_LARGE;
}

void inflate_item(struct sample *sample, struct item *item)
{
    const char *name = item->cell.name;
    struct buffer out = {0};
    struct codec_step step = {item->cell.bytes, .in_size = item->cell.size};
    void *decoder = gzip_codec.open();
    const size_t limit = MAX_INFLATED - min_u64(sample->made_bytes, MAX_INFLATED);
    const enum codec_status status =
        decoder ? inflate_all(decoder, &step, limit, &out) : CODEC_NO_MEMORY;
    uint8_t *bytes = status == CODEC_MEMBER_END ? sample_allocate(sample, out.size) : NULL;
    sample->arena->failed |= status == CODEC_NO_MEMORY;
    if (bytes)
        item->cell = (struct cell){memcpy(bytes, out.data, out.size), .size = out.size};
    else if (status == CODEC_TOO_LARGE)
        refuse_item(sample, item, RULE_TOO_LARGE,
                    "%.200s: a sample's fields may inflate to at most 64 MiB", name);
    else if (status == CODEC_CONTINUE)
        refuse_item(sample, item, RULE_TRUNCATED, "%.200s: the gzip data breaks off", name);
    else
        refuse_item(sample, item, RULE_CHECKSUM, "%.200s: the gzip data is damaged (%s)", name,
                    step.cause ? step.cause : "bad data");
    if (decoder)
        gzip_codec.close(decoder);
    buffer_free(&out);
}

bool try_number(struct sample *sample, struct item *item)
{
    const struct cell cell = cell_trimmed(item->cell);
    char text[MAX_NUMBER] = "";
    if (cell.size >= sizeof text || memchr(cell.bytes, 0, cell.size))
        return false;
    memcpy(text, cell.bytes, cell.size);
    uint64_t magnitude;
    if (!parse_count(text + (text[0] == '-' || text[0] == '+'), &magnitude))
        return false;
    uint8_t *number = sample_allocate(sample, sizeof magnitude);
    if (number)
        store_le64(number, text[0] == '-' ? -magnitude : magnitude);
    item->form = FORM_LIST;
    item->dtype = DTYPE_I64;
    item->cell = (struct cell){number, .size = sizeof magnitude};
    return true;
}

void decode_number(struct sample *sample, struct item *item)
{
    if (try_number(sample, item))
        return;
    const struct cell cell = cell_trimmed(item->cell);
    item->form = FORM_LIST;
    item->dtype = DTYPE_I64;
    refuse_item(sample, item, RULE_WRONG_TYPE,
                "\"%.200s\" holds \"%.*s\", which is no whole number in decimal", item->name,
                (int)min_u64(cell.size, MAX_NUMBER), (const char *)cell.bytes);
}

void decode_text(struct sample *sample, struct item *item)
{
    const size_t valid = utf8_prefix_size(item->cell.bytes, item->cell.size);
    if (valid < item->cell.size)
        refuse_item(sample, item, RULE_RECORD_CORRUPT, "\"%.200s\" is not UTF-8, from byte %zu on",
                    item->name, valid);
}

/* Converts from Fortran order by transposing one dimension at a time. NULL without memory. */
static const uint8_t *to_c_order(struct sample *sample, const struct array *array,
                                 const uint8_t *from, size_t size)
{
    uint8_t *rooms[] = {sample_allocate(sample, size), sample_allocate(sample, size)};
    if (!rooms[0] || !rooms[1])
        return NULL;
    size_t block = size;
    for (size_t i = 0; i + 1 < array->shape.rank; block /= array->shape.dims[i++]) {
        const size_t columns = array->shape.dims[i];
        for (size_t at = 0; at < size; at += block)
            transpose(from + at, block / array->item_size / columns, columns, array->item_size,
                      rooms[i % 2] + at);
        from = rooms[i % 2];
    }
    return from;
}

static void take_numbers(struct sample *sample, struct item *item, const struct array *array,
                         size_t size)
{
    const struct item_part *part = part_at(array, 0);
    const uint8_t *bytes = item->cell.bytes + array->data_start;
    if (array->is_fortran && size > 0)
        bytes = to_c_order(sample, array, bytes, size);
    uint8_t *swapped = bytes && part->is_big_endian ? sample_allocate(sample, size) : NULL;
    if (swapped)
        swap_bytes(memcpy(swapped, bytes, size), size, array->item_size);
    item->form = FORM_LIST;
    item->dtype = part->dtype;
    item->cell = (struct cell){swapped ? swapped : bytes, .size = size};
    /* An array of rank 1 stays flat, so that --shape can apply to it. */
    if (array->shape.rank > 1)
        item->cell.shape = sample_keep_shape(sample, &array->shape);
}

static bool holds_plain_numbers(const struct array *array)
{
    const struct item_part *part = part_count(array) == 1 ? part_at(array, 0) : NULL;
    return part && part->kind == PART_NUMBERS && dtype_size(part->dtype) == array->item_size;
}

void decode_npy(struct sample *sample, struct item *item)
{
    struct array array = {0};
    struct damage damage;
    const bool is_parsed = npy_parse(item->cell.bytes, item->cell.size, &array, &damage);
    const uint64_t size = array.rows * array.row_size;
    if (array.parts.failed)
        sample->arena->failed = true;
    else if (!is_parsed)
        refuse_item(sample, item,
                    damage.rule == RULE_BAD_HEADER ? RULE_RECORD_CORRUPT : damage.rule,
                    "\"%.200s\": %s", item->name, damage.message);
    else if (size > item->cell.size - array.data_start)
        refuse_item(sample, item, RULE_TRUNCATED,
                    "\"%.200s\" has %" PRIu64 " bytes of data, and its header says %" PRIu64,
                    item->name, item->cell.size - array.data_start, size);
    else if (holds_plain_numbers(&array))
        take_numbers(sample, item, &array, size);
    else
        item->is_unchecked = true;
    array_free(&array);
}
