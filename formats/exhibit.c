#include "formats/exhibit.h"

#include "formats/arrays/family.h"
#include "formats/go/go.h"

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

json_t *exhibit_record(const struct format *format, const struct records *records, size_t index)
{
    const struct table *table = format->family == &array_family ? records->decoded : NULL;
    struct buffer png = {0};
    json_t *fields =
        table ? show_with_thumbnail(records, index, &png) : format->show(format, records, index);
    json_object_del(fields, "picture");
    json_t *exhibit = json_pack("{ss so}", "family", format->family->name, "fields", fields);
    if (png.size > 0 || png.failed) {
        struct buffer text = {0};
        print_base64(&text, &png);
        json_put_text(&exhibit, "thumbnail", &text);
    }
    if (table && table->schema.domain == &katago_domain) {
        const size_t boards = schema_find(&table->schema, "valueTargetsNCHW");
        json_put(&exhibit, "side",
                 json_from_count(field_at(&table->schema, boards)->shape.dims[1]));
    }
    buffer_free(&png);
    return exhibit;
}
