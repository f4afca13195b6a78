/* Converts between two formats of a family by decoding to samples and encoding those. */
#ifndef FORMATS_COMMON_TRANSCODE_H
#define FORMATS_COMMON_TRANSCODE_H

#include "formats/format.h"

/* Encodes the samples of the records from `first` on. It gets dropped ones too, and may edit
 * them. */
typedef void chunk_encoder(const struct conversion *conversion, size_t first, void *samples,
                           size_t count, struct buffer *out);

/* Decodes the selection into `room`, `chunk` records at a time. */
static inline void transcode_in_chunks(const struct conversion *conversion, struct buffer *room,
                                       size_t chunk, size_t sample_size, chunk_encoder *encode,
                                       struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    void *samples = buffer_reuse(room, chunk * sample_size);
    out->failed |= !samples;
    for (size_t first = selection->first; samples && first < selection->end; first += chunk) {
        const size_t count = min_u64(chunk, selection->end - first);
        conversion->source->records->decode(conversion->compute, &selection->records, first, count,
                                            samples);
        encode(conversion, first, samples, count, out);
    }
}

#endif
