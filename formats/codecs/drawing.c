#include "formats/codecs/drawing.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "kernels/numeric/numeric.h"

enum {
    MAX_COLUMNS = 64,
    MAX_LINES = 48,
    THUMBNAIL_SIDE = 128,
    MAX_AVERAGED = 16, /* Pixels averaged along each side of a character. */
};

struct canvas {
    const struct picture *picture;
    struct numbers numbers;
    size_t columns, lines, colours;
    double low, high; /* The values drawn black and white. */
    struct mark {
        uint8_t tint;
        bool is_stroke;
    } * marks; /* One for each cell. */
};

bool overlay_make_tints(struct overlay *overlay, size_t height, size_t width)
{
    if (!overlay->height && height * width > 0 && buffer_reuse(&overlay->tints, height * width)) {
        memset(overlay->tints.data, 0, overlay->tints.size);
        overlay->height = height;
        overlay->width = width;
    }
    return overlay->height && overlay->height == height && overlay->width == width;
}

void overlay_free(struct overlay *overlay)
{
    buffer_free(&overlay->strokes);
    buffer_free(&overlay->tints);
}

/* A point outside the picture is drawn at the nearest edge. What is bad is drawn `reach` cells
 * wider on each side, so that a single pixel can be seen. */
static void put_mark(const struct canvas *canvas, double x, double y, uint8_t tint, size_t reach)
{
    const size_t column =
        (size_t)fmin(fmax(x * (double)canvas->columns, 0), (double)canvas->columns - 1);
    const size_t line = (size_t)fmin(fmax(y * (double)canvas->lines, 0), (double)canvas->lines - 1);
    reach *= tint == BAD_TINT;
    for (size_t i = line - min_u64(line, reach); i < min_u64(line + reach + 1, canvas->lines);
         i++) {
        for (size_t j = column - min_u64(column, reach);
             j < min_u64(column + reach + 1, canvas->columns); j++)
            canvas->marks[i * canvas->columns + j] = (struct mark){tint, true};
    }
}

static void put_stroke(const struct canvas *canvas, const struct stroke *stroke, size_t reach)
{
    const double x = fmin(fmax(stroke->from[0], -1), 2),
                 across = fmin(fmax(stroke->to[0], -1), 2) - x;
    const double y = fmin(fmax(stroke->from[1], -1), 2),
                 down = fmin(fmax(stroke->to[1], -1), 2) - y;
    const size_t steps = 1 + (size_t)fmax(fabs(across) * (double)canvas->columns,
                                          fabs(down) * (double)canvas->lines);
    for (size_t i = 0;
         i <= steps && !isnan(stroke->from[0] + stroke->from[1] + stroke->to[0] + stroke->to[1]);
         i++)
        put_mark(canvas, x + across * (double)i / (double)steps,
                 y + down * (double)i / (double)steps, stroke->tint, reach);
}

/* Returns false without memory. */
static bool put_overlay(struct canvas *canvas, const struct overlay *overlay, size_t reach)
{
    const size_t cells = canvas->lines * canvas->columns, height = overlay->height,
                 width = overlay->width;
    canvas->marks = calloc(cells, sizeof *canvas->marks);
    if (!canvas->marks)
        return false;
    for (size_t i = 0; height && i < cells; i++)
        canvas->marks[i].tint =
            overlay->tints.data[i / canvas->columns * height / canvas->lines * width +
                                i % canvas->columns * width / canvas->columns];
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            if (overlay->tints.data[y * width + x] == BAD_TINT)
                put_mark(canvas, ((double)x + 0.5) / (double)width,
                         ((double)y + 0.5) / (double)height, BAD_TINT, reach);
        }
    }
    for (size_t i = 0; i < BUFFER_COUNT(&overlay->strokes, struct stroke); i++)
        put_stroke(canvas, &BUFFER_ITEMS(&overlay->strokes, struct stroke)[i], reach);
    return !overlay->strokes.failed && !overlay->tints.failed;
}

static double value_at(const struct canvas *canvas, size_t pixel, size_t channel)
{
    return numeric_value(canvas->numbers, pixel * canvas->picture->channels + channel);
}

static void find_range(struct canvas *canvas)
{
    canvas->low = INFINITY;
    canvas->high = -INFINITY;
    for (size_t pixel = 0; pixel < canvas->picture->height * canvas->picture->width; pixel++) {
        for (size_t c = 0; c < canvas->colours; c++) {
            const double value = value_at(canvas, pixel, c);
            if (isfinite(value)) {
                canvas->low = fmin(canvas->low, value);
                canvas->high = fmax(canvas->high, value);
            }
        }
    }
}

/* Returns 0 to 1, and 0 for NaN. Halving keeps the widest range finite. */
static double level_of(const struct canvas *canvas, double value)
{
    const double level = (value / 2 - canvas->low / 2) / (canvas->high / 2 - canvas->low / 2);
    return level > 0 ? fmin(level, 1) : 0;
}

static double mean_level(const struct canvas *canvas, size_t line, size_t column, size_t channel)
{
    const size_t height = canvas->picture->height, width = canvas->picture->width;
    const size_t top = line * height / canvas->lines, left = column * width / canvas->columns;
    const size_t rows = max_u64((line + 1) * height / canvas->lines - top, 1);
    const size_t columns = max_u64((column + 1) * width / canvas->columns - left, 1);
    double sum = 0, count = 0;
    for (size_t y = top; y < top + rows; y += 1 + rows / MAX_AVERAGED) {
        for (size_t x = left; x < left + columns; x += 1 + columns / MAX_AVERAGED) {
            sum += level_of(canvas, value_at(canvas, y * width + x, channel));
            count++;
        }
    }
    return sum / count;
}

/* Gives a cell's colour, each channel from 0 to 1, and returns its mark. */
static struct mark cell_colour(const struct canvas *canvas, size_t line, size_t column,
                               double rgb[3])
{
    static const double bad[3] = {1, 0, 0};
    static const double tints[][3] = {{0, 1, 0},     {0, 0.8, 1},   {1, 1, 0},
                                      {0.2, 0.3, 1}, {0, 0.6, 0.4}, {0.7, 0.5, 1}};
    const struct mark mark = canvas->marks[line * canvas->columns + column];
    const double *tint = mark.tint == BAD_TINT ? bad : tints[mark.tint % COUNT_OF(tints)];
    const double cover = mark.is_stroke ? 1 : mark.tint ? 0.45 : 0;
    double level = 0;
    for (size_t c = 0; c < 3; c++) {
        level = c < canvas->colours ? mean_level(canvas, line, column, c) : level;
        rgb[c] = level + cover * (tint[c] - level);
    }
    return mark;
}

/* Picks one of a terminal's 256 colours: a cube of 6 levels from 16, and 24 greys from 232. */
static int terminal_colour(const double rgb[3], double brightness)
{
    int cube = 0;
    bool is_grey = true;
    for (size_t c = 0; c < 3; c++) {
        const double value = 255 * rgb[c];
        cube = 6 * cube + (value < 48 ? 0 : value < 115 ? 1 : (int)((value - 35) / 40));
        is_grey &= fabs(rgb[c] - brightness) < 0.08;
    }
    const long grey = lround((255 * brightness - 8) / 10);
    return is_grey && grey >= 0 && grey < 24 ? 232 + (int)grey : 16 + cube;
}

static void draw_line(struct buffer *out, const struct canvas *canvas, size_t line)
{
    static const char shades[] = " .:-=+*#%@";
    int last_colour = -1;
    for (size_t column = 0; column < canvas->columns; column++) {
        double rgb[3] = {0};
        const struct mark mark = cell_colour(canvas, line, column, rgb);
        const double brightness = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
        const int colour = terminal_colour(rgb, brightness);
        /* The character has the colour of its background, so a colour terminal hides it. */
        if (colour != last_colour)
            buffer_printf(out, "\033[38;5;%d;48;5;%dm", colour, colour);
        last_colour = colour;
        buffer_append(out,
                      mark.tint == BAD_TINT ? "X"
                      : mark.is_stroke      ? "o"
                                            : &shades[lround(brightness * (sizeof shades - 2))],
                      1);
    }
    buffer_print(out, "\033[0m\n");
}

/* Each pixel is `aspect` columns wide, until the picture has to shrink. */
static struct canvas canvas_for(const struct picture *picture, double aspect, double max_columns,
                                double max_lines)
{
    const double height = (double)picture->height, width = aspect * (double)picture->width;
    const double scale = fmin(1, fmin(max_columns / width, max_lines / height));
    struct canvas canvas = {
        .picture = picture,
        .numbers = {picture->dtype, picture->bytes,
                    picture->height * picture->width * picture->channels},
        .columns = (size_t)fmax(1, round(width * scale)),
        .lines = (size_t)fmax(1, round(height * scale)),
        .colours = picture->channels < 3 ? 1 : 3,
        .high = UINT8_MAX,
    };
    if (picture->dtype != DTYPE_U8)
        find_range(&canvas);
    return canvas;
}

void draw_picture(struct buffer *out, const struct picture *picture, const struct overlay *overlay)
{
    if (picture_size(picture) == 0)
        return;
    /* A character is about twice as high as it is wide. */
    struct canvas canvas = canvas_for(picture, 2, MAX_COLUMNS, MAX_LINES);
    out->failed |= !put_overlay(&canvas, overlay, 0);
    for (size_t line = 0; canvas.marks && line < canvas.lines; line++)
        draw_line(out, &canvas, line);
    free(canvas.marks);
}

/* Looks at every value, as shrinking must not hide a lone NaN. */
static void paint_non_finite(const struct canvas *canvas, uint8_t *rgb)
{
    static const uint8_t magenta[] = {UINT8_MAX, 0, UINT8_MAX};
    const struct picture *picture = canvas->picture;
    for (size_t i = 0; dtype_is_float(picture->dtype) && i < canvas->numbers.count; i++) {
        if (isfinite(numeric_value(canvas->numbers, i)))
            continue;
        const size_t pixel = i / picture->channels;
        const size_t line = pixel / picture->width * canvas->lines / picture->height;
        const size_t column = pixel % picture->width * canvas->columns / picture->width;
        memcpy(rgb + 3 * (line * canvas->columns + column), magenta, sizeof magenta);
    }
}

void draw_thumbnail(struct buffer *out, const struct picture *picture,
                    const struct overlay *overlay)
{
    if (picture_size(picture) == 0)
        return;
    const double side = overlay->strokes.size > 0 ? 2 * THUMBNAIL_SIDE : THUMBNAIL_SIDE;
    struct canvas canvas = canvas_for(picture, 1, side, side);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas.columns,
                       .height = (png_uint_32)canvas.lines,
                       .format = PNG_FORMAT_RGB};
    struct buffer pixels = {0};
    const size_t cells = canvas.lines * canvas.columns;
    uint8_t *rgb = put_overlay(&canvas, overlay, canvas.columns / THUMBNAIL_SIDE)
                       ? buffer_reuse(&pixels, 3 * cells)
                       : NULL;
    for (size_t i = 0; rgb && i < cells; i++) {
        double colour[3];
        cell_colour(&canvas, i / canvas.columns, i % canvas.columns, colour);
        for (size_t c = 0; c < 3; c++)
            rgb[3 * i + c] = (uint8_t)lround(UINT8_MAX * colour[c]);
    }
    free(canvas.marks);
    if (rgb)
        paint_non_finite(&canvas, rgb);
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *room = buffer_reserve(out, size);
    if (rgb && room && png_image_write_to_memory(&image, room, &size, 0, rgb, 0, NULL))
        out->size += size;
    else
        out->failed = true;
    buffer_free(&pixels);
}
