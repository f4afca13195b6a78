#include "formats/arrays/csv/columns.h"

#include <strings.h>

#define DIGITS "0123456789"

enum {
    MIN_NAMED_PIXELS = 4,
    VERY_MANY_COLUMNS = 512, /* From here on, columns are a picture even if they form no square. */
};

bool is_pixel_name(const char *name)
{
    static const char *const prefixes[] = {"pixel", "pix", "px"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const size_t length = strlen(prefixes[i]);
        if (strncasecmp(name, prefixes[i], length) == 0)
            return name[length] && !name[length + strspn(name + length, DIGITS "_-. ")];
    }
    const char *cross = name + strspn(name, DIGITS);
    return cross > name && *cross == 'x' && cross[1] && !cross[1 + strspn(cross + 1, DIGITS)];
}

bool keep_named_pixels(struct columns *columns)
{
    size_t named = 0;
    for (size_t i = 0; i < feature_count(columns); i++)
        named += is_pixel_name(name_of(columns, feature_at(columns, i)));
    if (named < MIN_NAMED_PIXELS || 2 * named <= feature_count(columns))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < feature_count(columns); i++) {
        if (is_pixel_name(name_of(columns, feature_at(columns, i))))
            BUFFER_ITEMS(&columns->features, size_t)[kept++] = feature_at(columns, i);
    }
    columns->features.size = kept * sizeof(size_t);
    return true;
}

static bool has_picture_shape(size_t count, const struct array_options *options)
{
    if (options->has_shape && options->shape.rank > 1 && shape_elements(&options->shape) == count)
        return true;
    return count >= MIN_PICTURE_PIXELS &&
           (square_side(count) ||
            (count % 3 == 0 && count / 3 >= MIN_PICTURE_PIXELS && square_side(count / 3)));
}

bool is_picture_size(size_t count, const struct array_options *options)
{
    return count >= VERY_MANY_COLUMNS ||
           (count >= MIN_PICTURE_PIXELS && has_picture_shape(count, options));
}

bool holds_pixels(struct chooser *chooser)
{
    const struct pixel_counts rows = survey_pixels(chooser);
    return rows.pixels >= rows.others;
}

size_t find_unnamed_label(struct chooser *chooser)
{
    const struct columns *columns = chooser->columns;
    const size_t count = feature_count(columns);
    if (count < 2 || has_picture_shape(count, chooser->options) ||
        !(has_picture_shape(count - 1, chooser->options) ||
          (count > VERY_MANY_COLUMNS && holds_pixels(chooser))))
        return NO_COLUMN;
    const uint64_t rows = chooser->counts.rows;
    const struct survey first = survey_column(chooser, feature_at(columns, 0), SURVEY_CORNER);
    const struct survey last =
        survey_column(chooser, feature_at(columns, count - 1), SURVEY_CORNER);
    /* A corner pixel is mostly background, or else takes values that classes do not. */
    const bool first_has_fractions = 4 * first.counts[CORNER_FRACTIONS] > rows;
    const bool first_is_corner = 10 * first.counts[CORNER_ZEROS] >= 9 * rows ||
                                 4 * first.counts[CORNER_LARGE] > rows || first_has_fractions;
    const bool last_is_label = 3 * last.counts[CORNER_ZEROS] <= 2 * rows &&
                               10 * last.counts[CORNER_LARGE] <= rows &&
                               10 * last.counts[CORNER_FRACTIONS] <= rows;
    if (first_is_corner && last_is_label && rows > 2)
        return last.column;
    return first_has_fractions ? NO_COLUMN : first.column;
}
