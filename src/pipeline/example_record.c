#include "src/pipeline/example_record.h"

static void print_base64(struct buffer *out, const struct buffer *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->size; at += 3) {
        const size_t count = min_u64(bytes->size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes->data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_append(out, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    out->failed |= bytes->failed;
}

json_t *example_record(const struct format *format, const struct records *records, size_t index)
{
    struct buffer png = {0};
    json_t *example = json_pack("{ss}", "family", format->family->name);
    json_t *fields = format->records->show_example
                         ? format->records->show_example(records, index, &png, &example)
                         : format->records->show(format, records, index);
    json_object_del(fields, "picture");
    json_put(&example, "fields", fields);
    if (png.size > 0 || png.failed) {
        struct buffer text = {0};
        print_base64(&text, &png);
        json_put_text(&example, "thumbnail", &text);
    }
    buffer_free(&png);
    return example;
}
