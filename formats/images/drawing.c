#include "formats/images/drawing.h"

#include <math.h>

#include "kernels/numeric/numeric.h"

enum {
    MOST_COLUMNS = 64,
    MOST_LINES = 48,
    MOST_LOOKS = 16, /* Pixels averaged along each side of a character. */
};

struct canvas {
    const struct picture *picture;
    struct numbers numbers;
    size_t columns, lines, colours;
    double low, high; /* The values drawn black and white. */
};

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

/* From 0 to 1, and 0 for NaN. Halving keeps the widest range finite. */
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
    for (size_t y = top; y < top + rows; y += 1 + rows / MOST_LOOKS) {
        for (size_t x = left; x < left + columns; x += 1 + columns / MOST_LOOKS) {
            sum += level_of(canvas, value_at(canvas, y * width + x, channel));
            count++;
        }
    }
    return sum / count;
}

/* Of the 256 that terminals know: a cube of 6 levels from 16 on, and 24 greys from 232 on. */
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
        double rgb[3];
        for (size_t c = 0; c < 3; c++)
            rgb[c] = c < canvas->colours ? mean_level(canvas, line, column, c) : rgb[0];
        const double brightness = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
        const int colour = terminal_colour(rgb, brightness);
        /* In colour the character hides in its background, and the picture alone shows. */
        if (colour != last_colour)
            buffer_printf(out, "\033[38;5;%d;48;5;%dm", colour, colour);
        last_colour = colour;
        buffer_append(out, &shades[lround(brightness * (sizeof shades - 2))], 1);
    }
    buffer_print(out, "\033[0m\n");
}

void draw_picture(struct buffer *out, const struct picture *picture)
{
    const size_t count = picture->height * picture->width * picture->channels;
    if (count == 0)
        return;
    /* A character is about twice as high as it is wide. */
    const double height = (double)picture->height, width = 2 * (double)picture->width;
    const double scale = fmin(1, fmin(MOST_COLUMNS / width, MOST_LINES / height));
    struct canvas canvas = {
        .picture = picture,
        .numbers = {picture->dtype, picture->bytes, count},
        .columns = (size_t)fmax(1, round(width * scale)),
        .lines = (size_t)fmax(1, round(height * scale)),
        .colours = picture->channels < 3 ? 1 : 3,
        .high = UINT8_MAX,
    };
    if (picture->dtype != DTYPE_U8)
        find_range(&canvas);
    for (size_t line = 0; line < canvas.lines; line++)
        draw_line(out, &canvas, line);
}
