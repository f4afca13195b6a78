#include "formats/arrays/webdataset/webdataset.h"

#include "base/numbers.h"
#include "base/text.h"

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
