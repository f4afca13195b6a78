/* Decodes the first frame of a GIF onto its canvas, with giflib. */
#include <gif_lib.h>

#include "base/text.h"
#include "formats/codecs/decoding.h"

enum {
    MAX_CODES = 4096,
};

struct gif {
    struct decoding *decoding;
    GifFileType *file;
    size_t at;
    bool has_run_out;
    int transparent_index; /* May be NO_TRANSPARENT_COLOR. */
};

static int read_bytes(GifFileType *file, GifByteType *out, int size)
{
    struct gif *gif = file->UserData;
    const size_t count = min_u64((size_t)size, gif->decoding->size - gif->at);
    load_bytes(gif->decoding, gif->at, count);
    memcpy(out, gif->decoding->bytes + gif->at, count);
    gif->at += count;
    gif->has_run_out |= count < (size_t)size;
    return (int)count;
}

static bool stop_with_error(struct gif *gif, int error, const char *where)
{
    if (gif->has_run_out)
        return stop_as_truncated(gif->decoding, where);
    if (error == D_GIF_ERR_NOT_ENOUGH_MEM)
        return stop_without_memory(gif->decoding);
    const char *message = GifErrorString(error);
    return stop_decoding(gif->decoding, RULE_IMAGE_CORRUPT, "the GIF decoder says: %s",
                         message ? message : "the data cannot be read");
}

static bool read_extension(struct gif *gif)
{
    int code;
    GifByteType *block; /* Its size, and then its bytes. */
    if (!DGifGetExtension(gif->file, &code, &block))
        return false;
    GraphicsControlBlock control;
    if (block && code == GRAPHICS_EXT_FUNC_CODE) {
        if (!DGifExtensionToGCB(min_u64(block[0], 4), block + 1, &control))
            return false;
        gif->transparent_index = control.TransparentColor;
    }
    while (block) {
        if (!DGifGetExtensionNext(gif->file, &block))
            return false;
    }
    return true;
}

/* Reads on to the next frame or to the trailer. Like Pillow, it passes over stray bytes. Returns
 * UNDEFINED_RECORD_TYPE if it finds neither. */
static GifRecordType find_frame(struct gif *gif)
{
    for (;;) {
        GifRecordType type = UNDEFINED_RECORD_TYPE;
        DGifGetRecordType(gif->file, &type);
        if (type == IMAGE_DESC_RECORD_TYPE || type == TERMINATE_RECORD_TYPE)
            return type;
        if (gif->has_run_out || (type == EXTENSION_RECORD_TYPE && !read_extension(gif)))
            return UNDEFINED_RECORD_TYPE;
    }
}

/* Without a palette, or with one in which each index is its own grey, the image is grey. */
static void describe_palette(const struct gif *gif, struct sample_layout *layout)
{
    const ColorMapObject *map =
        gif->file->Image.ColorMap ? gif->file->Image.ColorMap : gif->file->SColorMap;
    *layout = (struct sample_layout){.model = MODEL_PALETTE,
                                     .samples = 1,
                                     .bits = 8,
                                     .has_grey_palette = true,
                                     .palette_count = map ? (size_t)map->ColorCount : 0};
    for (size_t i = 0; map && i < layout->palette_count; i++) {
        const GifColorType colour = map->Colors[i];
        memcpy(layout->palette[i].rgb, (uint8_t[]){colour.Red, colour.Green, colour.Blue}, 3);
        layout->has_grey_palette &= colour.Red == i && colour.Green == i && colour.Blue == i;
    }
    if (layout->has_grey_palette)
        layout->model = MODEL_GREY;
    if (gif->transparent_index != NO_TRANSPARENT_COLOR) {
        layout->has_key = true;
        layout->key[0] = (uint16_t)gif->transparent_index;
    }
}

static bool read_indices(struct gif *gif, uint8_t *indices)
{
    static const struct {
        size_t first, step;
    } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *frame = &gif->file->Image;
    for (size_t pass = 0; pass < (frame->Interlace ? COUNT_OF(passes) : 1); pass++) {
        const size_t step = frame->Interlace ? passes[pass].step : 1;
        for (size_t y = passes[pass].first; y < (size_t)frame->Height; y += step) {
            /* check_codes() has found all pixels, so only the end code can be missing. */
            if (!DGifGetLine(gif->file, indices + y * (size_t)frame->Width, frame->Width) &&
                !gif->has_run_out)
                return stop_with_error(gif, gif->file->Error, "inside its image data");
        }
    }
    return true;
}

static bool open_first_frame(struct gif *gif, struct decoding *decoding)
{
    int error = 0;
    *gif = (struct gif){.decoding = decoding, .transparent_index = NO_TRANSPARENT_COLOR};
    gif->file = DGifOpen(gif, read_bytes, &error);
    if (!gif->file)
        return stop_with_error(gif, error, "inside its header");
    const GifRecordType found = find_frame(gif);
    if (found == TERMINATE_RECORD_TYPE)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT, "the GIF has no frame");
    if (found != IMAGE_DESC_RECORD_TYPE || !DGifGetImageDesc(gif->file))
        return stop_with_error(gif, gif->file->Error, "before its image data");
    return (gif->file->Image.Width > 0 && gif->file->Image.Height > 0) ||
           stop_decoding(decoding, RULE_IMAGE_CORRUPT, "the GIF's first frame has no pixels");
}

/* giflib makes up pixels for an LZW code that is not defined yet, where Pillow raises an exception.
 * So this reads the frame's codes, and keeps count of those that are defined. */
static bool check_codes(struct gif *gif)
{
    const int clear = 1 << gif->decoding->bytes[gif->at - 1]; /* That byte is the code size. */
    uint16_t lengths[MAX_CODES] = {0};                        /* In pixels, by code. */
    int next = clear + 2, last_length = 0;
    for (int64_t left = (int64_t)gif->file->Image.Width * gif->file->Image.Height; left > 0;) {
        int code;
        if (!DGifGetLZCodes(gif->file, &code))
            return stop_with_error(gif, gif->file->Error, "inside its image data");
        if (code == clear) {
            next = clear + 2;
            last_length = 0;
            continue;
        }
        if (last_length > 0 && next < MAX_CODES)
            lengths[next++] = (uint16_t)(last_length + 1);
        if (code < 0 || code >= next)
            return stop_decoding(gif->decoding, RULE_IMAGE_CORRUPT,
                                 "the GIF's image data %s before byte %s",
                                 code < 0 ? "end too early" : "are damaged", grouped(gif->at).text);
        last_length = code < clear ? 1 : lengths[code];
        left -= last_length;
    }
    return true;
}

static bool read_first_frame(struct gif *gif)
{
    struct decoding *decoding = gif->decoding;
    const GifFileType *file = gif->file;
    const GifImageDesc *frame = &file->Image;
    describe_palette(gif, &decoding->layout);
    /* As in Pillow, the canvas grows to hold the frame. */
    const uint64_t width = max_u64((uint64_t)file->SWidth, (uint64_t)frame->Left + frame->Width);
    const uint64_t height = max_u64((uint64_t)file->SHeight, (uint64_t)frame->Top + frame->Height);
    if (!begin_picture(decoding, width, height) || !check_memory_request(decoding, width * height))
        return false;
    struct gif second_reading;
    const bool is_sound =
        open_first_frame(&second_reading, decoding) && check_codes(&second_reading);
    DGifCloseFile(second_reading.file, NULL);
    if (!is_sound)
        return false;
    uint8_t *indices = decoding_buffer(decoding, &decoding->decoder->scratch,
                                       (size_t)frame->Width * (size_t)frame->Height);
    return indices && read_indices(gif, indices) &&
           add_frame(decoding, indices, frame->Left, frame->Top, frame->Width, frame->Height);
}

void decode_gif(struct decoding *decoding)
{
    struct gif gif;
    if (open_first_frame(&gif, decoding) && read_first_frame(&gif)) {
        const GifRecordType next = find_frame(&gif);
        if (next == IMAGE_DESC_RECORD_TYPE)
            note_animation(decoding);
        else if (next != TERMINATE_RECORD_TYPE)
            image_report(decoding, RULE_IMAGE_FLAW, "the GIF breaks off after its first frame");
    }
    DGifCloseFile(gif.file, NULL);
}
