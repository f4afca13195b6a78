/* Turns a format's samples into pixels, and reports the findings that depend on pixel values. */
#include "base/text.h"
#include "formats/codecs/decoding.h"

enum {
    MAX_PIXELS_KEPT_UNASKED = 32 << 20,
    MAX_BYTES_KEPT_UNASKED = 128 << 20,
    MAX_UNPACKED_SAMPLES = 5, /* CMYK and alpha. */
    RUN = 512, /* Pixels taken at a time. A multiple of 8, so that runs start at whole bytes. */
};

static size_t colour_samples(const struct sample_layout *layout)
{
    if (layout->model == MODEL_BANDS)
        return layout->samples;
    return layout->model == MODEL_CMYK ? 4 : layout->model == MODEL_RGB ? 3 : 1;
}

static size_t channels_of(const struct sample_layout *layout)
{
    if (layout->model == MODEL_BANDS)
        return layout->samples;
    return layout->model == MODEL_GREY || layout->has_grey_palette ? 1 : 3;
}

bool begin_picture(struct decoding *decoding, uint64_t width, uint64_t height)
{
    const struct sample_layout *layout = &decoding->layout;
    const bool is_mask = decoding->need == NEED_INDICES;
    const uint64_t pixels = width * height;
    if (pixels == 0 || pixels > MAX_IMAGE_PIXELS)
        return stop_decoding(decoding, pixels ? RULE_TOO_LARGE : RULE_IMAGE_CORRUPT,
                             "the header gives a width of %s and a height of %s, but an image may "
                             "have from 1 to %s pixels",
                             grouped(width).text, grouped(height).text,
                             grouped(MAX_IMAGE_PIXELS).text);
    struct picture *picture = &decoding->image->picture;
    *picture = (struct picture){.height = height,
                                .width = width,
                                .channels = is_mask ? 1 : channels_of(layout),
                                .dtype = layout->dtype};
    if (picture_size(picture) > MAX_DECODED_IMAGE)
        return stop_decoding(decoding, RULE_TOO_LARGE,
                             "the image would decode to %s bytes, and the limit is 1 GiB",
                             grouped(picture_size(picture)).text);
    decoding->image->is_sized = true;
    decoding->image->is_rgb = layout->model != MODEL_GREY && layout->model != MODEL_PALETTE;
    if ((is_mask || decoding->need == NEED_COLOURS) && layout->is_lossy)
        return stop_decoding(decoding, RULE_MASK_FORMAT,
                             "the mask is a lossy %s, which does not keep exact values",
                             decoding->image->kind);
    if (pixels > LARGE_IMAGE_PIXELS)
        image_report(decoding, RULE_IMAGE_LARGE, "the image is %s wide and %s high: %s pixels",
                     grouped(width).text, grouped(height).text, grouped(pixels).text);
    if (layout->dtype != DTYPE_U8 && !is_mask)
        image_report(decoding, RULE_IMAGE_DEPTH,
                     "the image has %s%zu-bit samples, which a conversion to RGB does not keep",
                     layout->bits == 8 ? "signed " : "", layout->bits);
    decoding->keeps_pixels =
        decoding->need != NEED_VERDICT ||
        (pixels <= MAX_PIXELS_KEPT_UNASKED && picture_size(picture) <= MAX_BYTES_KEPT_UNASKED);
    return decoding->need != NEED_HEADER;
}

/* Reads a sample of at most 16 bits. */
static ALWAYS_INLINE unsigned sample_at(const struct sample_layout *layout, const uint8_t *samples,
                                        size_t index)
{
    const size_t bits = layout->bits, bit = index * bits;
    const uint8_t *at = samples + bit / 8;
    if (bits == 16)
        return layout->is_big_endian ? load_be16(at) : load_le16(at);
    if (bits == 12)
        return (load_be16(at) >> (4 - bit % 8)) & 0xfff;
    return (*at >> (8 - bits - bit % 8)) & ((1U << bits) - 1);
}

static bool holds_key(const struct sample_layout *layout, const uint8_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < layout->samples &&
               sample_at(layout, samples, i * layout->samples + same) == layout->key[same])
            same++;
        if (same == layout->samples)
            return true;
    }
    return false;
}

static ALWAYS_INLINE void copy_sample(const struct sample_layout *layout, const uint8_t *samples,
                                      size_t index, uint8_t *out)
{
    const size_t size = dtype_size(layout->dtype);
    if (layout->dtype == DTYPE_U16) {
        store_le16(out, (uint16_t)sample_at(layout, samples, index));
    } else if (layout->bits == 8 * size) {
        memcpy(out, samples + index * size, size);
    } else { /* Signed samples of 8 or 16 bits become int32. */
        const int32_t sign = 1 << (layout->bits - 1);
        memcpy(out, &(int32_t){((int32_t)sample_at(layout, samples, index) ^ sign) - sign}, size);
    }
}

/* Copies deep samples and bands without changing their values. */
static void copy_values(struct decoding *decoding, const uint8_t *samples, size_t count,
                        uint8_t *restrict out)
{
    const struct sample_layout *layout = &decoding->layout;
    const size_t channels = decoding->image->picture.channels, size = dtype_size(layout->dtype);
    if (layout->samples == channels && layout->bits == 8 * size && !layout->is_big_endian) {
        memcpy(out, samples, count * channels * size);
        return;
    }
    if (layout->samples == channels && layout->bits == 16 && layout->is_big_endian) {
        for (size_t i = 0; i < count * channels; i++)
            store_le16(out + 2 * i, load_be16(samples + 2 * i));
        return;
    }
    const size_t colours = colour_samples(layout);
    for (size_t i = 0; i < count; i++, out += channels * size) {
        const size_t first = i * layout->samples;
        for (size_t c = 0; c < channels; c++)
            copy_sample(layout, samples, first + c, out + c * size);
        /* A mask has one channel, so any other colour channels must equal the first. */
        for (size_t c = channels; c < colours; c++) {
            uint8_t other[sizeof(double)];
            copy_sample(layout, samples, first + c, other);
            decoding->has_colour |= memcmp(other, out, size) != 0;
        }
        decoding->has_transparency |=
            layout->has_alpha && sample_at(layout, samples, first + colours) != UINT16_MAX;
    }
}

/* Gives each sample of at most 8 bits one byte. */
static void unpack(const struct decoding *decoding, const uint8_t *samples, size_t count,
                   uint8_t *restrict out)
{
    const struct sample_layout *layout = &decoding->layout;
    const unsigned most = (1U << layout->bits) - 1, flip = layout->is_inverted ? most : 0;
    const bool are_indices =
        layout->model == MODEL_PALETTE || (decoding->need == NEED_INDICES && layout->bits == 1);
    const unsigned gain = are_indices ? 1 : 255 / most;
    for (size_t i = 0; i < count * layout->samples; i++)
        out[i] = (uint8_t)((sample_at(layout, samples, i) ^ flip) * gain);
}

static void check_alpha(struct decoding *decoding, const uint8_t *samples, size_t count)
{
    const struct sample_layout *layout = &decoding->layout;
    const uint8_t *alpha = samples + colour_samples(layout);
    unsigned all = OPAQUE;
    if (!decoding->has_transparency && layout->samples == 4) {
        uint32_t pixels = UINT32_MAX; /* The compiler can vectorise a loop over whole pixels. */
        for (size_t i = 0; i < count; i++)
            pixels &= load_le32(samples + 4 * i);
        all = pixels >> 24;
    } else if (!decoding->has_transparency) {
        for (size_t i = 0; i < count; i++)
            all &= alpha[i * layout->samples];
    }
    decoding->has_transparency |= all != OPAQUE;
    for (size_t i = 0; layout->alpha_may_be_data && decoding->has_transparency && i < count; i++)
        decoding->translucent_pixels += alpha[i * layout->samples] % OPAQUE != 0;
}

static void apply_palette(struct decoding *decoding, const uint8_t *samples, size_t count,
                          uint8_t *restrict out)
{
    const struct sample_layout *layout = &decoding->layout;
    const size_t step = layout->samples;
    uint32_t entries = 0, entry = 0;
    _Static_assert(sizeof *layout->palette == sizeof entry, "The last byte is `is_transparent`.");
    for (size_t i = 0; i < count; i++) {
        memcpy(&entry, &layout->palette[samples[i * step]], sizeof entry);
        entries |= entry;
        if (layout->has_grey_palette)
            out[i] = (uint8_t)entry;
        else if (i + 1 < count) /* The next pixel replaces the fourth byte. */
            memcpy(out + 3 * i, &entry, 4);
        else
            memcpy(out + 3 * i, &entry, 3);
    }
    decoding->has_transparency |= entries >> 24 != 0;
    uint8_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = samples[i * step] > highest ? samples[i * step] : highest;
    decoding->has_stray_index |= highest >= layout->palette_count;
}

static void to_rgb(const struct sample_layout *layout, const uint8_t *samples, size_t count,
                   uint8_t *restrict out)
{
    size_t i = 0;
    /* Two pixels are packed at once, and the next replaces the two bytes that are left over. */
    if (layout->model == MODEL_RGB && layout->samples == 4 && !layout->is_premultiplied) {
        for (; i + 2 < count; i += 2, samples += 8, out += 6) {
            const uint64_t pair = load_le64(samples);
            store_le64(out, (pair & 0xffffff) | (pair >> 32 << 24));
        }
    }
    for (; i < count; i++, samples += layout->samples, out += 3) {
        if (layout->model == MODEL_CMYK) {
            for (size_t c = 0; c < 3; c++)
                out[c] = (uint8_t)(((255 - samples[c]) * (255 - samples[3]) + 127) / 255);
        } else if (layout->is_premultiplied) {
            for (size_t c = 0; c < 3; c++)
                out[c] = samples[3] ? (uint8_t)min_u64(samples[c] * 255U / samples[3], 255) : 0;
        } else {
            memcpy(out, samples, 3);
        }
    }
}

static void convert(struct decoding *decoding, const uint8_t *samples, size_t count, uint8_t *out)
{
    const struct sample_layout *layout = &decoding->layout;
    uint8_t unpacked[RUN * MAX_UNPACKED_SAMPLES], rgb[RUN * 3];
    if (layout->bits != 8 || layout->is_inverted) {
        /* The static analyser cannot see that unpack fills it. */
        memset(unpacked, 0, sizeof unpacked);
        unpack(decoding, samples, count, unpacked);
        samples = unpacked;
    }
    if (layout->has_alpha)
        check_alpha(decoding, samples, count);

    const size_t channels = decoding->image->picture.channels;
    if (layout->model == MODEL_PALETTE && decoding->need != NEED_INDICES) {
        apply_palette(decoding, samples, count, out);
    } else if (layout->samples == channels) {
        memcpy(out, samples, count * channels);
    } else if (colour_samples(layout) == 1) {
        for (size_t i = 0; i < count; i++)
            out[i] = samples[i * layout->samples];
    } else if (channels == 3) {
        to_rgb(layout, samples, count, out);
    } else {
        to_rgb(layout, samples, count, rgb);
        for (size_t i = 0; i < count; i++) {
            out[i] = rgb[3 * i];
            decoding->has_colour |= out[i] != rgb[3 * i + 1] || out[i] != rgb[3 * i + 2];
        }
    }
}

bool add_pixels(struct decoding *decoding, const uint8_t *samples, size_t count)
{
    const struct sample_layout *layout = &decoding->layout;
    const size_t pixel_size = decoding->image->picture.channels * dtype_size(layout->dtype);
    struct buffer *pixels = &decoding->decoder->pixels;
    if (decoding->keeps_pixels && !decoding->has_first_pixel &&
        !wait_for_memory(decoding, picture_size(&decoding->image->picture)))
        return false;
    for (size_t done = 0; done < count; done += RUN) {
        const size_t run = min_u64(RUN, count - done);
        const uint8_t *from = samples + samples_size(layout, done);
        if (!decoding->keeps_pixels) /* The first pixel stays, to be compared with the others. */
            pixels->size = min_u64(pixels->size, pixel_size);
        uint8_t *out = buffer_extend(pixels, run * pixel_size);
        if (!out)
            return stop_without_memory(decoding);
        if (layout->has_key && !decoding->has_transparency)
            decoding->has_transparency = holds_key(layout, from, run);
        if (layout->dtype == DTYPE_U8 && layout->model != MODEL_BANDS)
            convert(decoding, from, run, out);
        else
            copy_values(decoding, from, run, out);
        if (decoding->has_colour)
            return stop_decoding(decoding, RULE_MASK_FORMAT,
                                 "the mask is in colour, with no palette to give class indices");
        decoding->has_first_pixel = true;
        if (!decoding->has_varied)
            decoding->has_varied = memcmp(out, pixels->data, pixel_size) != 0 ||
                                   memcmp(out, out + pixel_size, (run - 1) * pixel_size) != 0;
    }
    return true;
}

bool add_frame(struct decoding *decoding, const uint8_t *frame, size_t left, size_t top,
               size_t width, size_t height)
{
    const struct picture *canvas = &decoding->image->picture;
    const size_t samples = decoding->layout.samples, stride = width * samples;
    uint8_t *row = decoding_buffer(decoding, &decoding->decoder->row, canvas->width * samples);
    for (size_t y = 0; row && y < canvas->height; y++) {
        memset(row, decoding->layout.key[0], canvas->width * samples);
        if (y >= top && y - top < height)
            memcpy(row + left * samples, frame + (y - top) * stride, stride);
        if (!add_pixels(decoding, row, canvas->width))
            return false;
    }
    return row != NULL;
}

void end_picture(struct decoding *decoding)
{
    if (decoding->has_stopped || decoding->need == NEED_HEADER)
        return;
    if (decoding->keeps_pixels)
        decoding->image->picture.bytes = decoding->decoder->pixels.data;
    decoding->image->is_constant = !decoding->has_varied;
    if (decoding->has_stray_index)
        image_report(decoding, RULE_IMAGE_FLAW, "some pixels lie beyond the palette's %zu colour%s",
                     decoding->layout.palette_count, plural(decoding->layout.palette_count));
    /* True alpha is opaque or clear nearly everywhere, and translucent along edges. */
    const struct picture *picture = &decoding->image->picture;
    if (2 * decoding->translucent_pixels > picture->height * picture->width)
        image_report(
            decoding, RULE_IMAGE_PARTIAL,
            "band %zu counts as alpha, which is dropped, but it seems to hold data: most of "
            "its values are neither 0 nor 255",
            decoding->layout.samples);
    else if (decoding->has_transparency && decoding->need != NEED_INDICES)
        image_report(decoding, RULE_IMAGE_ALPHA, "some pixels are not opaque");
}
