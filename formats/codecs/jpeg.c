/* Decodes JPEG with libjpeg-turbo. The format has no checksum, so damage shows only as data that do
 * not fit the picture, which the library reports as warnings. */
#include <setjmp.h>

#include "base/text.h"
#include "formats/codecs/jpeg_walk.h"

#include <jerror.h> /* It must follow jpeglib.h. */

enum {
    MAX_SCANS = 500,         /* Encoders write about ten, and each is a pass over all pixels. */
    FEW_SPARE_BYTES = 16,    /* Cameras leave a few spare bytes, but damage leaves whole blocks. */
    ZEROS_READ_AS_DATA = 32, /* More than the library reads ahead. */
    WIPED_RUN_SIZE = 128,
    NEARLY_CONSTANT = 8, /* Levels between the darkest and the brightest block. */
    WALK_RETRY_PERIOD = 16,
    TEMPORARY_MARKER = 0x01,
    LOSSLESS_FRAME = 0xc3,
    FRAME_HEADER_SIZE = 8,
};

struct jpeg {
    struct jpeg_decompress_struct info;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    struct decoding *decoding;
    bool is_lossless; /* It has no blocks, no quantisation tables and no AC tables. */
    bool has_exif;
    size_t supplied;           /* How much of a partial file the library has been given. */
    unsigned scanned_channels; /* One bit for each channel that has appeared in a scan. */
};

static _Noreturn void escape(struct jpeg *jpeg)
{
    longjmp(jpeg->escape, 1);
}

static size_t position(const struct jpeg *jpeg)
{
    return (size_t)(jpeg->info.src->next_input_byte - jpeg->decoding->bytes);
}

static _Noreturn void escape_at_end_of_file(struct jpeg *jpeg)
{
    stop_as_truncated(jpeg->decoding, "before its end marker");
    escape(jpeg);
}

/* Gives the library the next piece of a partial file. */
static boolean supply_more(j_decompress_ptr info)
{
    struct jpeg *jpeg = info->client_data;
    const size_t count = min_u64(HEAD_SIZE, jpeg->decoding->size - jpeg->supplied);
    if (count == 0)
        escape_at_end_of_file(jpeg);
    load_bytes(jpeg->decoding, jpeg->supplied, count);
    info->src->next_input_byte = jpeg->decoding->bytes + jpeg->supplied;
    info->src->bytes_in_buffer = count;
    jpeg->supplied += count;
    return TRUE;
}

static bool stop_as_unreadable(struct jpeg *jpeg, int channels, int bits)
{
    return stop_decoding(jpeg->decoding, RULE_IMAGE_CORRUPT,
                         "the JPEG has %d channel%s of %d bits, which loaders cannot read",
                         channels, plural((uint64_t)channels), bits);
}

/* Before version 3, the library gives up at the start of a lossless frame's header. */
static void stop_at_lossless_frame(struct jpeg *jpeg)
{
    const uint8_t *header = jpeg->info.src->next_input_byte;
    load_bytes(jpeg->decoding, position(jpeg), FRAME_HEADER_SIZE);
    if (jpeg->decoding->size - position(jpeg) < FRAME_HEADER_SIZE)
        stop_as_truncated(jpeg->decoding, "inside its header");
    else if (header[2] != 8)
        stop_as_unreadable(jpeg, header[7], header[2]);
    else
        stop_decoding(jpeg->decoding, RULE_UNREAD_DATA,
                      "lossless JPEG images are decoded only with libjpeg-turbo 3 or later");
}

static _Noreturn void on_error(j_common_ptr info)
{
    struct jpeg *jpeg = info->client_data;
    const int code = info->err->msg_code;
    char message[JMSG_LENGTH_MAX];
    info->err->format_message(info, message);
    if (code == JERR_OUT_OF_MEMORY)
        stop_without_memory(jpeg->decoding);
    else if (code == JERR_SOF_UNSUPPORTED && info->err->msg_parm.i[0] == LOSSLESS_FRAME)
        stop_at_lossless_frame(jpeg);
    else
        stop_decoding(jpeg->decoding, RULE_IMAGE_CORRUPT, "the JPEG decoder says: %s", message);
    escape(jpeg);
}

/* Bytes between the last block and the next marker are either a writer's padding, or the picture's
 * true end, left over because damage made the decoder count blocks that were not there. */
static void check_spare_bytes(struct jpeg *jpeg, size_t count)
{
    const struct jpeg_decompress_struct *info = &jpeg->info;
    const uint8_t *end = info->src->next_input_byte;
    /* The library's count may add up what many restart intervals left. */
    const size_t intervals = info->restart_interval ? info->MCUs_per_row * info->MCU_rows_in_scan /
                                                          info->restart_interval
                                                    : 0;
    const bool is_padding = position(jpeg) >= count + ZEROS_READ_AS_DATA &&
                            memcmp(end - count, end - count + 1, count - 1) == 0 &&
                            !all_zero(end - count - ZEROS_READ_AS_DATA, ZEROS_READ_AS_DATA);
    if (count <= FEW_SPARE_BYTES + intervals || is_padding) {
        image_report(jpeg->decoding, RULE_IMAGE_FLAW,
                     "the JPEG has %s spare byte%s after its image data, before byte %s",
                     grouped(count).text, plural(count), grouped(position(jpeg)).text);
        return;
    }
    stop_decoding(jpeg->decoding, RULE_IMAGE_CORRUPT,
                  "the JPEG's image data are damaged: %s bytes are left over before byte %s",
                  grouped(count).text, grouped(position(jpeg)).text);
    escape(jpeg);
}

static void on_message(j_common_ptr info, int level)
{
    struct jpeg *jpeg = info->client_data;
    char message[JMSG_LENGTH_MAX];
    /* Only this trace message tells which kind of frame the file has. */
    if (info->err->msg_code == JTRC_SOF)
        jpeg->is_lossless = info->err->msg_parm.i[0] == LOSSLESS_FRAME;
    if (info->err->msg_code == JTRC_PARMLESS_MARKER &&
        info->err->msg_parm.i[0] == TEMPORARY_MARKER && jpeg->info.input_scan_number == 0)
        image_report(jpeg->decoding, RULE_IMAGE_UNLOADABLE,
                     "the JPEG's header has the marker FF01, which Pillow refuses");
    if (level >= 0)
        return;
    switch (info->err->msg_code) {
    case JWRN_EXTRANEOUS_DATA:
        if (jpeg->info.input_scan_number > 0)
            check_spare_bytes(jpeg, (unsigned)info->err->msg_parm.i[0]);
        return;
    case JWRN_ADOBE_XFORM:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        info->err->format_message(info, message);
        image_report(jpeg->decoding, RULE_IMAGE_FLAW, "the JPEG decoder says: %s", message);
        return;
    case JWRN_JPEG_EOF:
        escape_at_end_of_file(jpeg);
    default:
        on_error(info);
    }
}

static void on_progress(j_common_ptr info)
{
    struct jpeg *jpeg = info->client_data;
    for (int i = 0; i < jpeg->info.comps_in_scan; i++)
        jpeg->scanned_channels |= 1U << jpeg->info.cur_comp_info[i]->component_index;
    if (jpeg->info.input_scan_number > MAX_SCANS) {
        stop_decoding(jpeg->decoding, RULE_TOO_LARGE, "the JPEG has more than %d scans", MAX_SCANS);
        escape(jpeg);
    }
}

static boolean read_metadata(j_decompress_ptr info)
{
    static const char xmp[] = "http://ns.adobe.com/xap/1.0/", exif[] = "Exif\0";
    struct jpeg *jpeg = info->client_data;
    const uint8_t *segment = info->src->next_input_byte;
    const size_t left = jpeg->decoding->size - position(jpeg);
    load_bytes(jpeg->decoding, position(jpeg), 2);
    const size_t size = left < 2 ? 2 : max_u64(load_be16(segment), 2);
    if (size > left) {
        stop_as_truncated(jpeg->decoding, "inside its metadata");
        escape(jpeg);
    }
    load_bytes(jpeg->decoding, position(jpeg), size);
    if (info->input_scan_number == 0 && size > 2 + sizeof xmp &&
        memcmp(segment + 2, xmp, sizeof xmp) == 0)
        read_xmp(jpeg->decoding, segment + 2, size - 2);
    /* Later EXIF segments only continue the first. */
    if (info->input_scan_number == 0 && !jpeg->has_exif && size > 2 + sizeof exif &&
        memcmp(segment + 2, exif, sizeof exif) == 0) {
        read_exif(jpeg->decoding, segment + 2, size - 2);
        jpeg->has_exif = true;
    }
    info->src->skip_input_data(info, (long)size);
    return TRUE;
}

/* The library keeps all coefficients in memory if there are several scans. */
static size_t coefficient_memory(struct jpeg_decompress_struct *info)
{
    const size_t count =
        (size_t)info->image_width * info->image_height * (size_t)info->num_components;
    return jpeg_has_multiple_scans(info) ? count * sizeof(JCOEF) : 0;
}

static bool read_header(struct jpeg *jpeg)
{
    struct jpeg_decompress_struct *info = &jpeg->info;
    struct decoding *decoding = jpeg->decoding;
    jpeg_mem_src(info, decoding->bytes, decoding->size);
    if (decoding->partial) {
        info->src->bytes_in_buffer = 0;
        info->src->fill_input_buffer = supply_more;
    }
    jpeg_read_header(info, TRUE);
    const size_t samples = (size_t)info->num_components;
    if (info->data_precision != 8 || samples == 2 || samples > 4)
        return stop_as_unreadable(jpeg, info->num_components, info->data_precision);
    /* Without a resolution in the JFIF segment, Pillow looks for one in the EXIF data while it
     * opens the file. It ignores a failure there, and does not try again. */
    decoding->hides_broken_exif = info->density_unit != 1 && info->density_unit != 2;
    decoding->layout = (struct sample_layout){
        .model = samples == 1   ? MODEL_GREY
                 : samples == 3 ? MODEL_RGB
                                : MODEL_CMYK,
        .samples = samples,
        .bits = 8,
        .is_inverted = samples == 4, /* Adobe inverts CMYK, and Pillow assumes that all do. */
        .is_lossy = !jpeg->is_lossless,
    };
    if (info->arith_code)
        image_report(decoding, RULE_IMAGE_FLAW,
                     "the JPEG uses arithmetic coding, which many decoders are built without");
    if (!begin_picture(decoding, info->image_width, info->image_height))
        return false;
    decoding->keeps_pixels = decoding->need != NEED_VERDICT;
    return check_memory_request(decoding, coefficient_memory(info));
}

/* Zero bits decode as a Huffman table's shortest code. Unless that code ends a block, a run of
 * zeros gives every coefficient the same value, which no real picture does. */
static bool zeros_can_be_data(const struct jpeg_decompress_struct *info)
{
    for (int i = 0; i < info->comps_in_scan; i++) {
        if (info->ac_huff_tbl_ptrs[info->cur_comp_info[i]->ac_tbl_no]->huffval[0] != 0)
            return false;
    }
    return true;
}

/* Returns where the only scan's data are wiped with zeros, or 0. */
static size_t find_wiped_run(const struct jpeg *jpeg, size_t start, size_t end)
{
    if (jpeg->info.arith_code || jpeg->is_lossless || zeros_can_be_data(&jpeg->info))
        return 0;
    for (size_t at = start; at + WIPED_RUN_SIZE <= end; at += WIPED_RUN_SIZE) {
        if (all_zero(jpeg->decoding->bytes + at, WIPED_RUN_SIZE))
            return at;
    }
    return 0;
}

static bool check_for_wiping(struct jpeg *jpeg, size_t scan_start)
{
    const size_t at = find_wiped_run(jpeg, scan_start, position(jpeg));
    return at == 0 || stop_decoding(jpeg->decoding, RULE_IMAGE_CORRUPT,
                                    "the JPEG's image data are wiped with zeros around byte %s",
                                    grouped(at).text);
}

static bool check_for_missing_scans(struct jpeg *jpeg)
{
    const struct jpeg_decompress_struct *info = &jpeg->info;
    for (int c = 0; c < info->num_components; c++) {
        if (!(jpeg->scanned_channels >> c & 1))
            return stop_decoding(jpeg->decoding, RULE_IMAGE_CORRUPT,
                                 "the JPEG has no image data for channel %d", c);
        if (info->progressive_mode &&
            !all_zero((const uint8_t *)info->coef_bits[c], sizeof info->coef_bits[c]))
            image_report(jpeg->decoding, RULE_IMAGE_FLAW,
                         "the progressive JPEG ends before the scans that add its finest detail");
    }
    return true;
}

/* Decodes the pixels, or else only the thumbnail if one is given. Both parse all the data. */
static bool read_scans(struct jpeg *jpeg, uint8_t *thumbnail)
{
    struct jpeg_decompress_struct *info = &jpeg->info;
    struct decoding *decoding = jpeg->decoding;
    const size_t scan_start = position(jpeg);
    const bool has_one_scan = !jpeg_has_multiple_scans(info);
    if (thumbnail) {
        info->scale_denom = DCTSIZE;
        info->out_color_space = JCS_GRAYSCALE;
        info->do_block_smoothing = FALSE;
    }
    if (!wait_for_memory(decoding, coefficient_memory(info)))
        return false;
    jpeg_start_decompress(info);
    const size_t width = info->output_width;
    while (info->output_scanline < info->output_height) {
        uint8_t *row = thumbnail ? thumbnail + info->output_scanline * width
                                 : decoding_buffer(decoding, &decoding->decoder->row,
                                                   width * decoding->layout.samples);
        if (!row)
            return false;
        jpeg_read_scanlines(info, &row, 1);
        if (!thumbnail && !add_pixels(decoding, row, width))
            return false;
    }
    if (!(has_one_scan ? check_for_wiping(jpeg, scan_start) : check_for_missing_scans(jpeg)))
        return false;
    jpeg_finish_decompress(info);
    return true;
}

/* Blocks that cross the picture's edge are ignored. */
static bool is_clearly_varied(const struct image *image)
{
    uint8_t darkest = UINT8_MAX, brightest = 0;
    for (size_t y = 0; y < image->picture.height / DCTSIZE; y++) {
        const uint8_t *row = image->thumbnail.bytes + y * image->thumbnail.width;
        for (size_t x = 0; x < image->picture.width / DCTSIZE; x++) {
            darkest = row[x] < darkest ? row[x] : darkest;
            brightest = row[x] > brightest ? row[x] : brightest;
        }
        if (brightest - darkest > NEARLY_CONSTANT)
            return true;
    }
    return false;
}

/* Some cameras leave spare bytes in every file, which the walk meets only at its end. After a run
 * of files that the library had to read, the walk is therefore tried only now and then. */
static bool is_walk_promising(const struct image_decoder *decoder)
{
    return decoder->unwalked_jpegs < WALK_RETRY_PERIOD ||
           decoder->unwalked_jpegs % WALK_RETRY_PERIOD == 0;
}

/* The walk goes first. The library reads every file that the walk does not accept. */
static bool read_thumbnail(struct jpeg *jpeg)
{
    struct decoding *decoding = jpeg->decoding;
    struct image_decoder *decoder = decoding->decoder;
    struct image *image = decoding->image;
    const size_t height = blocks_along(image->picture.height);
    const size_t width = blocks_along(image->picture.width);
    uint8_t *thumbnail = decoding_buffer(decoding, &decoder->thumbnail, height * width);
    if (!thumbnail)
        return false;
    const size_t end = is_walk_promising(decoder) ? walk_jpeg(decoding, &jpeg->info, thumbnail) : 0;
    image->was_walked =
        end > 0 && (jpeg->info.progressive_mode || !find_wiped_run(jpeg, position(jpeg), end));
    if (decoding->has_stopped || (!image->was_walked && !read_scans(jpeg, thumbnail)))
        return false;
    decoder->unwalked_jpegs = image->was_walked ? 0 : decoder->unwalked_jpegs + 1;
    image->thumbnail = (struct picture){height, width, 1, DTYPE_U8, thumbnail};
    decoding->has_varied = is_clearly_varied(image);
    return true;
}

/* Returns whether the file is sound. */
static bool read_once(struct jpeg *jpeg, bool is_scaled)
{
    if (setjmp(jpeg->escape))
        return false;
    jpeg_create_decompress(&jpeg->info);
    jpeg->info.progress = &jpeg->progress;
    jpeg_set_marker_processor(&jpeg->info, JPEG_APP0 + 1, read_metadata);
    if (!read_header(jpeg))
        return false;
    return is_scaled && jpeg->info.num_components < 4 && !jpeg->is_lossless
               ? read_thumbnail(jpeg)
               : read_scans(jpeg, NULL);
}

static bool read_file(struct decoding *decoding, bool is_scaled)
{
    struct jpeg jpeg = {.decoding = decoding, .progress.progress_monitor = on_progress};
    jpeg.info.err = jpeg_std_error(&jpeg.errors);
    jpeg.info.client_data = &jpeg;
    jpeg.errors.error_exit = on_error;
    jpeg.errors.emit_message = on_message;
    const bool is_sound = read_once(&jpeg, is_scaled);
    jpeg_destroy_decompress(&jpeg.info);
    return is_sound;
}

void decode_jpeg(struct decoding *decoding)
{
    const bool is_sound = read_file(decoding, decoding->need == NEED_VERDICT);
    if (is_sound && !decoding->has_varied && !decoding->has_first_pixel)
        read_file(decoding, false);
}
