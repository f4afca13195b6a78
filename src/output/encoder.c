#include "src/output/encoder.h"

bool encode_records(struct encoder *encoder, struct conversion *conversion,
                    const struct codec *codec, struct buffer *out)
{
    /* If the format has a writer, compression comes later, on the writer's output. */
    struct buffer *plain = codec && !conversion->target->write->open_writer ? &encoder->plain : out;
    plain->size = 0;
    conversion->scratch = encoder->scratch;
    conversion->codec = codec;
    conversion->source->family->convert->convert(conversion, plain);
    if (plain != out && plain->size > 0 && !plain->failed)
        codec->compress(plain->data, plain->size, out);
    return !plain->failed && !out->failed;
}

void encoder_free(struct encoder *encoder)
{
    for (size_t i = 0; i < CONVERSION_BUFFERS; i++)
        buffer_free(&encoder->scratch[i]);
    buffer_free(&encoder->plain);
    buffer_free(&encoder->side_faults);
    buffer_free(&encoder->segment);
}
