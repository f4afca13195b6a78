#include "src/output/encoder.h"

#include "formats/shards/writer.h"

enum {
    CHUNK = 256, /* Samples that stay in the first-level cache. */
};

static bool transcode(struct encoder *encoder, const struct compute *compute,
                      const struct encoding *encoding, const uint8_t *records, size_t count,
                      struct buffer *out)
{
    const struct format *source = encoding->source;
    const struct format *target = encoding->target;
    void *samples = buffer_reuse(&encoder->samples, CHUNK * source->family->sample_size);
    uint8_t *encoded = buffer_reuse(out, count * target->record_size);
    if (!samples || !encoded)
        return false;
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t length = min_u64(CHUNK, count - first);
        source->decode(source, compute, records + first * source->record_size, length, samples);
        target->encode(target, compute, samples, length, encoded + first * target->record_size);
    }
    return true;
}

bool encode_records(struct encoder *encoder, const struct compute *compute,
                    const struct encoding *encoding, const uint8_t *records, size_t count,
                    struct buffer *out)
{
    if (encoding->source != encoding->target) {
        if (!encoding->schema && !encoding->codec)
            return transcode(encoder, compute, encoding, records, count, out);
        if (!transcode(encoder, compute, encoding, records, count, &encoder->records))
            return false;
        records = encoder->records.data;
    }
    const size_t size = count * encoding->target->record_size;
    if (encoding->schema)
        shard_columns_from_rows(encoding->schema, records, count, out);
    else if (encoding->codec)
        encoding->codec->compress(records, size, out);
    else
        buffer_append(out, records, size);
    return !out->failed;
}

void encoder_free(struct encoder *encoder)
{
    buffer_free(&encoder->samples);
    buffer_free(&encoder->records);
}
