/* Decodes WebP with libwebp. For an animation, it decodes the first frame onto the canvas. */
#include <webp/decode.h>
#include <webp/demux.h>

#include "formats/codecs/decoding.h"

enum {
    LOSSLESS_FORMAT = 2,
    RIFF_HEADER_SIZE = 12,
    CHUNK_HEADER_SIZE = 8,
    PIXEL_HEADER_SIZE = 32, /* The start of a chunk of pixels, which gives their size and coding. */
};

static bool stop_as_damaged(struct decoding *decoding, const char *part)
{
    return stop_decoding(decoding, RULE_IMAGE_CORRUPT, "the WebP's %s are damaged", part);
}

static void read_metadata(struct decoding *decoding, const WebPDemuxer *file, const char *type,
                          void (*read)(struct decoding *, const uint8_t *, size_t))
{
    WebPChunkIterator chunk;
    if (WebPDemuxGetChunk(file, type, 1, &chunk))
        read(decoding, chunk.chunk.bytes, chunk.chunk.size);
    WebPDemuxReleaseChunkIterator(&chunk);
}

static bool read_frame(struct decoding *decoding, const WebPDemuxer *file,
                       const WebPIterator *frame)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config) ||
        WebPGetFeatures(frame->fragment.bytes, frame->fragment.size, &config.input) !=
            VP8_STATUS_OK)
        return stop_as_damaged(decoding, "headers");
    const size_t width = WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH);
    const size_t height = WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT);
    const bool has_alpha =
        config.input.has_alpha || (WebPDemuxGetI(file, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG);
    decoding->layout = (struct sample_layout){
        .model = MODEL_RGB,
        .samples = has_alpha ? 4 : 3,
        .bits = 8,
        .has_alpha = has_alpha,
        .is_lossy = config.input.format != LOSSLESS_FORMAT,
    };
    if (!begin_picture(decoding, width, height))
        return false;
    /* The library writes rows as it decodes them, so a false size touches little of this. */
    const size_t stride = (size_t)frame->width * decoding->layout.samples;
    const size_t size = stride * (size_t)frame->height;
    uint8_t *pixels = decoding_buffer(decoding, &decoding->decoder->scratch, size);
    /* For a lossless picture, the library keeps a copy of four bytes a pixel. */
    if (!pixels || !wait_for_memory(decoding, decoding->layout.is_lossy ? 0 : 4 * width * height))
        return false;
    config.output.colorspace = has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){pixels, (int)stride, size};
    const VP8StatusCode status = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return stop_without_memory(decoding);
    if (status != VP8_STATUS_OK)
        return stop_as_damaged(decoding, "image data");
    return add_frame(decoding, pixels, frame->x_offset, frame->y_offset, frame->width,
                     frame->height);
}

/* The library reads memory directly, so this loads beforehand all but the compressed pixels. It
 * loads an animation whole, because the frames hold chunks of their own. */
static void load_headers(const struct decoding *decoding)
{
    for (size_t at = RIFF_HEADER_SIZE; at < decoding->size;) {
        const uint8_t *chunk = decoding->bytes + at;
        load_bytes(decoding, at, CHUNK_HEADER_SIZE + PIXEL_HEADER_SIZE);
        if (decoding->size - at < CHUNK_HEADER_SIZE || memcmp(chunk, "ANMF", 4) == 0) {
            load_bytes(decoding, at, decoding->size);
            return;
        }
        const size_t size = CHUNK_HEADER_SIZE + (size_t)load_le32(chunk + 4);
        if (memcmp(chunk, "VP8 ", 4) != 0 && memcmp(chunk, "VP8L", 4) != 0 &&
            memcmp(chunk, "ALPH", 4) != 0)
            load_bytes(decoding, at, size);
        at += size + size % 2;
    }
}

void decode_webp(struct decoding *decoding)
{
    if ((uint64_t)load_le32(decoding->bytes + 4) + 8 > decoding->size) {
        stop_as_truncated(decoding, "short of the length in its header");
        return;
    }
    if (decoding->partial)
        load_headers(decoding);
    WebPDemuxer *file = WebPDemux(&(WebPData){decoding->bytes, decoding->size});
    WebPIterator frame;
    if (file && WebPDemuxGetFrame(file, 1, &frame)) {
        read_metadata(decoding, file, "EXIF", read_exif);
        read_metadata(decoding, file, "XMP ", read_xmp);
        if (frame.num_frames > 1)
            note_animation(decoding);
        read_frame(decoding, file, &frame);
        WebPDemuxReleaseIterator(&frame);
    } else {
        stop_as_damaged(decoding, "headers");
    }
    WebPDemuxDelete(file);
}
