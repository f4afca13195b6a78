#include "formats/arrays/tfrecord/tfrecord.h"

#include <stdio.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/codecs/image.h"

enum {
    TEXT_SAMPLE_SIZE = 64,
    MIN_UNNAMED_IMAGE_SIZE = 48,
};

/* What one string shows, in a feature whose name suggests pixels. */
enum clue {
    CLUE_STRING,
    CLUE_IMAGE,
    CLUE_TEXT,
    CLUE_TENSOR,
    CLUE_FITS,  /* It has a byte for each value of the stated shape. */
    CLUE_WIDER, /* It has two, four or eight. */
    CLUES,
};

static bool is_one_string(const struct item *item)
{
    return item && item->form == FORM_TEXT && item->cell.bytes && item->strings == 1;
}

static bool name_suggests_pixels(const char *name, const struct array_options *options)
{
    if (options->data && strcmp(name, options->data) == 0)
        return true;
    if (is_one_of_any_case(name, WORDS("img_raw", "raw_image", "image/raw", "image_bytes")))
        return true;
    return name_suggests_data(name) &&
           (strncasecmp(name, "im", 2) == 0 || strcasestr(name, "pixel"));
}

static bool is_printable(const struct cell *cell)
{
    for (size_t i = 0; i < min_u64(cell->size, TEXT_SAMPLE_SIZE); i++) {
        if (cell->bytes[i] < ' ' || cell->bytes[i] > '~')
            return false;
    }
    return true;
}

/* Recognises the output of tf.io.serialize_tensor, which starts with the dtype and the shape. */
static bool is_serialized_tensor(const struct cell *cell)
{
    return cell->size > 4 && cell->bytes[0] == 0x08 && cell->bytes[2] == 0x12 &&
           cell->bytes[4] == 0x12;
}

/* Returns 0 if no feature states it. */
static uint64_t stated_size(const struct sample *sample, const char *const *names)
{
    for (; *names; names++) {
        const struct item *item = sample_find(sample, *names);
        if (item && item->dtype == DTYPE_I64 && item->cell.size == sizeof(int64_t))
            return load_le64(item->cell.bytes);
    }
    return 0;
}

#define STATED_SIZE(sample, ...) stated_size(sample, WORDS(__VA_ARGS__))

/* Returns the shape that the record's features state, or else --shape, or else rank 0. */
static struct shape stated_shape(const struct sample *sample)
{
    const struct array_options *options = sample->dataset->options;
    const uint64_t height = STATED_SIZE(sample, "height", "image/height", "image_height", "rows");
    const uint64_t width = STATED_SIZE(sample, "width", "image/width", "image_width", "cols");
    const uint64_t depth =
        STATED_SIZE(sample, "depth", "channels", "image/channels", "image/depth");
    if (height && width)
        return (struct shape){depth ? 3 : 2, {height, width, depth}};
    return options->has_shape && shape_elements(&options->shape) < UINT64_MAX ? options->shape
                                                                              : (struct shape){0};
}

/* Infers the channels if only the sides are stated. True if the shape then has `elements`. */
static bool complete_shape(struct shape *shape, uint64_t elements)
{
    const uint64_t stated = shape_elements(shape);
    if (shape->rank == 2 && elements % stated == 0 && elements / stated <= MAX_CHANNELS)
        shape->dims[shape->rank++] = elements / stated;
    const bool fits = shape_elements(shape) == elements;
    shape->rank -= shape->rank == 3 && shape->dims[2] == 1;
    return fits;
}

static uint8_t clues_of(const struct cell *cell, const struct shape *stated)
{
    unsigned clues = 1 << CLUE_STRING | is_printable(cell) << CLUE_TEXT |
                     is_serialized_tensor(cell) << CLUE_TENSOR;
    for (size_t width = 1; stated->rank && width <= sizeof(double); width *= 2) {
        struct shape shape = *stated;
        if (cell->size % width == 0 && complete_shape(&shape, cell->size / width))
            return (uint8_t)(clues | 1 << (width == 1 ? CLUE_FITS : CLUE_WIDER));
    }
    return (uint8_t)clues;
}

static bool holds_pixels(const uint64_t counts[CLUES], const char *name, bool has_dtype,
                         struct conventions *conventions)
{
    const uint64_t strings = counts[CLUE_STRING];
    if (2 * counts[CLUE_FITS] > strings)
        return true;
    if (2 * counts[CLUE_TENSOR] > strings)
        snprintf(conventions->unchecked, sizeof conventions->unchecked,
                 "\"%s\" holds serialized tensors, whose values are not checked", name);
    else if (2 * counts[CLUE_WIDER] > strings && !has_dtype)
        snprintf(conventions->unchecked, sizeof conventions->unchecked,
                 "\"%s\" has several bytes to a value; name their type, as in --expect "
                 "%s:dtype=float32",
                 name, name);
    else
        return 2 * counts[CLUE_TEXT] <= strings && !text_ends_with(name, "encoded");
    return false;
}

void find_bare_pixels(const struct item_counts *counts, const struct array_options *options,
                      struct conventions *conventions)
{
    for (size_t first = 0, end = 0; first < counts->count && !conventions->unchecked[0];
         first = end) {
        end = end_of_name(counts, first);
        uint64_t clues[CLUES] = {0};
        uint64_t mentions = 0;
        for (const struct item_count *item = &counts->items[first]; item < &counts->items[end];
             item++) {
            mentions += item->count;
            for (enum clue clue = 0; clue < CLUES; clue++)
                clues[clue] += item->traits.clues >> clue & 1 ? item->count : 0;
        }
        if (2 * clues[CLUE_STRING] < mentions || 2 * clues[CLUE_IMAGE] >= clues[CLUE_STRING])
            continue;
        const struct item named = item_named(counts->items[first].name);
        const struct item_name pixels = item_name(&named);
        struct field field = {.title = "data"};
        copy_name(field.name, pixels.text);
        const struct expectation *expected = field_expectation(&field, options);
        const bool is_passed_over =
            options->data && strcmp(field.name, options->data) != 0 &&
            !parse_count(options->data + (*options->data == '-'), &(uint64_t){0});
        if (!is_passed_over && holds_pixels(clues, field.name, expected->has_dtype, conventions)) {
            conventions->pixels = pixels;
            conventions->pixel_dtype = expected->has_dtype ? expected->dtype : DTYPE_U8;
            return;
        }
    }
}

static void shape_pixels(struct sample *sample, struct item *item, struct shape stated,
                         enum dtype dtype)
{
    const size_t size = item->cell.size;
    struct shape shape = stated;
    item->form = FORM_LIST;
    item->dtype = dtype;
    item->hint = "image";
    if (size > 0 && size % dtype_size(dtype) == 0 &&
        (!stated.rank || complete_shape(&shape, size / dtype_size(dtype)))) {
        item->cell.shape = stated.rank ? sample_keep_shape(sample, &shape) : NULL;
        return;
    }
    refuse_item(sample, item, RULE_SHAPE_MISMATCH, "\"%s\" has %zu bytes, which do not make %s %s",
                item_name(item).text, size, stated.rank ? shape_text(&stated).text : "pixels of",
                dtype_name(dtype));
}

static bool seems_image(const char *name, bool suggests_pixels, const uint8_t *bytes, size_t size)
{
    if (suggests_pixels || name_suggests_mask(name))
        return image_kind_of(bytes, size) || (size > 0 && strcmp(name, "image/encoded") == 0);
    /* Text and hashes may well start like PNM or JPEG XL. */
    return size >= MIN_UNNAMED_IMAGE_SIZE && bytes[0] != 'P' && bytes[1] != '\n' &&
           image_kind_of(bytes, size);
}

/* A cell holds one image, so the frames of a video are decoded here. */
static void check_frames(struct sample *sample, const struct item *item, const struct cell *lengths)
{
    struct cell frame = {.bytes = item->cell.bytes};
    for (size_t i = 0; i < item->strings && !sample->is_discarded && !sample->arena->failed; i++) {
        char title[2 * NAME_SIZE];
        snprintf(title, sizeof title, "image %zu of \"%s\"", i, item_name(item).text);
        frame.size = load_le64(lengths->bytes + i * sizeof(int64_t));
        sample_check_image(sample, &frame, title);
        frame.bytes += frame.size;
    }
}

void check_videos(struct sample *sample)
{
    for (size_t i = 0; i < item_count(sample) && !sample->is_discarded; i++) {
        const struct item *item = item_at(sample, i);
        if (item->form != FORM_TEXT || !item->has_lengths || !item->cell.bytes)
            continue;
        const struct cell *lengths = &item_at(sample, i + 1)->cell;
        const size_t first = load_le64(lengths->bytes);
        const size_t last = load_le64(lengths->bytes + lengths->size - sizeof(int64_t));
        const struct item_name name = item_name(item);
        if ((image_kind_of(item->cell.bytes, first) &&
             seems_image(name.text, name_suggests_pixels(name.text, sample->dataset->options),
                         item->cell.bytes, first)) ||
            seems_image("", false, item->cell.bytes + item->cell.size - last, last))
            check_frames(sample, item, lengths);
    }
}

static void prepare_string(struct sample *sample, struct item *item,
                           const struct conventions *conventions)
{
    const struct item_name name = item_name(item);
    const struct cell *cell = &item->cell;
    const bool suggests_pixels = name_suggests_pixels(name.text, sample->dataset->options);
    const bool is_bare = suggests_pixels && strcmp(name.text, conventions->pixels.text) == 0;
    const bool is_file = suggests_pixels && image_kind_of(cell->bytes, cell->size);
    const struct shape stated =
        is_bare || (suggests_pixels && !is_file) ? stated_shape(sample) : (struct shape){0};
    if (suggests_pixels)
        item->clues = is_file ? 1 << CLUE_STRING | 1 << CLUE_IMAGE : clues_of(cell, &stated);
    if (is_bare)
        shape_pixels(sample, item, stated, conventions->pixel_dtype);
    else if (!item->has_lengths)
        item->may_be_image =
            is_file || seems_image(name.text, suggests_pixels, cell->bytes, cell->size);
}

/* Object annotations vary in length, even if most pictures have exactly one object. */
static bool names_objects(const struct item *item)
{
    const struct span name = span_of(item->name, item->name_size);
    for (const uint8_t *at = name.at; (at = memchr(at, 'b', (size_t)(name.end - at))); at++) {
        if (span_starts((struct span){at, name.end}, "box") ||
            (at > name.at && span_starts((struct span){at - 1, name.end}, "object")))
            return true;
    }
    return false;
}

void prepare_pictures(struct sample *sample, const struct conventions *conventions)
{
    for (size_t i = 0; i < item_count(sample) && !sample->is_discarded && !sample->arena->failed;
         i++) {
        struct item *item = item_at(sample, i);
        item->has_lengths = item->form == FORM_TEXT && (item->strings != 1 || item->may_vary);
        if (is_one_string(item))
            prepare_string(sample, item, conventions);
        item->may_vary |= names_objects(item);
    }
}
