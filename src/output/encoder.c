#include "src/output/encoder.h"

enum {
    CHUNK = 256, /* Samples that stay in the first-level cache. */
};

/* Dropped records are decoded too, so that scattered ones do not break up the vector code's runs.
 */
static void transcode_kept(struct encoder *encoder, const struct compute *compute,
                           const struct encoding *encoding, const struct selection *selection,
                           struct buffer *out)
{
    const struct format *source = encoding->source;
    const size_t size = source->family->sample_size;
    uint8_t *samples = buffer_reuse(&encoder->samples, CHUNK * size);
    out->failed |= !samples;
    for (size_t first = 0; samples && first < selection->records.count; first += CHUNK) {
        const size_t count = min_u64(CHUNK, selection->records.count - first);
        source->decode(compute, &selection->records, first, count, samples);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (kept != i && selection_keeps(selection, first + i))
                memcpy(samples + kept * size, samples + i * size, size);
            kept += selection_keeps(selection, first + i);
        }
        encoding->target->encode(compute, samples, kept, out);
    }
}

bool encode_records(struct encoder *encoder, const struct compute *compute,
                    const struct encoding *encoding, const struct selection *selection,
                    struct buffer *out)
{
    if (encoding->source->family->pack) {
        encoding->source->family->pack(encoding->source, selection, out);
        return !out->failed;
    }
    struct buffer *plain = encoding->schema || encoding->codec ? &encoder->records : out;
    plain->size = 0;
    if (encoding->source == encoding->target)
        selection_copy(selection, plain);
    else
        transcode_kept(encoder, compute, encoding, selection, plain);
    if (plain->failed)
        return false;

    if (encoding->schema)
        shard_section_from_rows(encoding->schema, plain->data,
                                plain->size / encoding->target->record_size, out);
    else if (encoding->codec)
        encoding->codec->compress(plain->data, plain->size, out);
    return !out->failed;
}

void encoder_free(struct encoder *encoder)
{
    buffer_free(&encoder->samples);
    buffer_free(&encoder->records);
}
