#include "formats/arrays/tfrecord/tfrecord.h"

#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/codecs/image.h"

enum {
    TEXT_SAMPLE_SIZE = 64,
    MAX_TRIED_NAMES = 16,
    MIN_UNNAMED_IMAGE_SIZE = 48,
};

static bool is_one_string(const struct item *item)
{
    return item && item->form == FORM_TEXT && item->cell.bytes && item->strings == 1;
}

static bool name_suggests_pixels(const char *name)
{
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

struct pixel_counts {
    size_t strings, images, texts, tensors, fitting, wider;
};

static struct pixel_counts count_strings(const struct sample *samples, size_t count,
                                         const char *name)
{
    struct pixel_counts counts = {0};
    for (size_t i = 0; i < count; i++) {
        const struct item *item = sample_find(&samples[i], name);
        if (!is_one_string(item))
            continue;
        const struct shape stated = stated_shape(&samples[i]);
        counts.strings++;
        counts.images += image_kind_of(item->cell.bytes, item->cell.size) != NULL;
        counts.texts += is_printable(&item->cell);
        counts.tensors += is_serialized_tensor(&item->cell);
        for (size_t width = 1; stated.rank && width <= sizeof(double); width *= 2) {
            struct shape shape = stated;
            if (item->cell.size % width == 0 && complete_shape(&shape, item->cell.size / width)) {
                *(width == 1 ? &counts.fitting : &counts.wider) += 1;
                break;
            }
        }
    }
    return counts;
}

static bool holds_pixels(const struct sample *samples, size_t count, struct bare_pixels *pixels,
                         struct buffer *notices)
{
    const char *name = pixels->name.text;
    const struct pixel_counts counts = count_strings(samples, count, name);
    struct field field = {.title = "data"};
    copy_name(field.name, name);
    const struct expectation *expected = field_expectation(&field, samples->dataset->options);
    pixels->dtype = expected->has_dtype ? expected->dtype : DTYPE_U8;
    if (2 * counts.strings < count || 2 * counts.images >= counts.strings)
        return false;
    if (2 * counts.fitting > counts.strings)
        return true;
    if (2 * counts.tensors > counts.strings)
        add_whole_finding(notices, RULE_UNCHECKED,
                          "\"%s\" holds serialized tensors, whose values are not checked",
                          field.name);
    else if (2 * counts.wider > counts.strings && !expected->has_dtype)
        add_whole_finding(notices, RULE_UNCHECKED,
                          "\"%s\" has several bytes to a value; name their type, as in --expect "
                          "%s:dtype=float32",
                          field.name, field.name);
    else
        return 2 * counts.texts <= counts.strings && !text_ends_with(name, "encoded");
    return false;
}

struct bare_pixels find_bare_pixels(const struct sample *samples, size_t count,
                                    struct buffer *notices)
{
    struct buffer tried = {0};
    struct bare_pixels pixels = {0};
    bool is_found = false;
    for (size_t i = 0; i < count && !is_found; i++) {
        for (size_t j = 0; j < item_count(&samples[i]) && !is_found; j++) {
            pixels.name = item_name(item_at(&samples[i], j));
            if (!name_suggests_pixels(pixels.name.text) ||
                strings_contain(&tried, pixels.name.text) ||
                strings_count(&tried) >= MAX_TRIED_NAMES)
                continue;
            strings_add(&tried, pixels.name.text);
            strings_sort(&tried);
            is_found = holds_pixels(samples, count, &pixels, notices);
        }
    }
    notices->failed |= tried.failed;
    strings_free(&tried);
    return is_found ? pixels : (struct bare_pixels){0};
}

static void shape_pixels(struct sample *sample, struct item *item, enum dtype dtype)
{
    const struct shape stated = stated_shape(sample);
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

static bool seems_image(const char *name, const uint8_t *bytes, size_t size)
{
    if (name_suggests_pixels(name) || name_suggests_mask(name))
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

static void prepare_strings(struct sample *sample, size_t index, const char *name)
{
    struct item *item = item_at(sample, index);
    if (item->strings == 1 && !item->may_vary) {
        item->may_be_image = seems_image(name, item->cell.bytes, item->cell.size);
        return;
    }
    const struct cell *lengths = &item_at(sample, index + 1)->cell;
    const size_t first = load_le64(lengths->bytes);
    const size_t last = load_le64(lengths->bytes + lengths->size - sizeof(int64_t));
    if (sample->table && !in_prescan(sample->dataset) &&
        ((image_kind_of(item->cell.bytes, first) && seems_image(name, item->cell.bytes, first)) ||
         seems_image("", item->cell.bytes + item->cell.size - last, last)))
        check_frames(sample, item, lengths);
}

void prepare_pictures(struct sample *sample, const struct bare_pixels *pixels)
{
    for (size_t i = 0; i < item_count(sample) && !sample->is_discarded && !sample->arena->failed;
         i++) {
        struct item *item = item_at(sample, i);
        const struct item_name name = item_name(item);
        if (pixels->name.text[0] && is_one_string(item) && item_is_named(item, pixels->name.text))
            shape_pixels(sample, item, pixels->dtype);
        else if (item->form == FORM_TEXT && item->cell.bytes)
            prepare_strings(sample, i, name.text);
        /* Object annotations vary in length, even if most pictures have exactly one object. */
        item->may_vary |= strstr(name.text, "object") || strstr(name.text, "box");
    }
}
