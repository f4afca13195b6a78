#include "formats/arrays/csv/columns.h"

#include <math.h>
#include <strings.h>

#define DIGITS "0123456789"

enum {
    MIN_NAMED_PIXELS = 4,
    VERY_MANY_COLUMNS = 512, /* From here on, columns are a picture even if they form no square. */
    MAX_SAMPLED_ROWS = 64,
    FEW_CLASSES = 100,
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

size_t square_side(size_t count)
{
    const size_t side = (size_t)lround(sqrt((double)count));
    return side * side == count ? side : 0;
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

struct pixel_counts {
    size_t pixels, others;
};

/* Zeros are not counted, because an image's background is 0 on any scale. */
static void count_number(struct pixel_counts *counts, double number)
{
    counts->pixels += number != 0 && is_pixel(number);
    counts->others += !isnan(number) && !is_pixel(number);
}

bool holds_pixels(const struct columns *columns, const struct csv_preview *preview)
{
    struct pixel_counts rows = {0};
    for (size_t row = 0; row < min_u64(preview_count(preview), MAX_SAMPLED_ROWS); row++) {
        struct pixel_counts cells = {0};
        const char *list = has_part(columns, PART_LIST)
                               ? preview_cell(preview, row, columns->of_part[PART_LIST])
                               : "";
        for (double number; read_listed(&list, preview->dialect.mark, &number);)
            count_number(&cells, number);
        for (size_t i = 0; !has_part(columns, PART_LIST) && i < feature_count(columns); i++)
            count_number(&cells, preview_number(preview, row, feature_at(columns, i)));
        const bool is_other = 9 * cells.others > cells.pixels;
        rows.others += is_other;
        rows.pixels += !is_other && cells.pixels > 0;
    }
    return rows.pixels >= rows.others;
}

size_t usual_list_size(const struct csv_preview *preview, size_t column)
{
    const size_t count = min_u64(preview_count(preview), MAX_SAMPLED_ROWS);
    size_t sizes[MAX_SAMPLED_ROWS] = {0};
    size_t best = 0;
    size_t best_rating = 0;
    for (size_t row = 0; row < count; row++) {
        const char *list = preview_cell(preview, row, column);
        for (char word[MAX_NUMERAL + 1]; take_listed(&list, word);)
            sizes[row]++;
        size_t rating = square_side(sizes[row]) > 0;
        for (size_t earlier = 0; earlier <= row; earlier++)
            rating += sizes[earlier] == sizes[row] ? 2 : 0;
        if (sizes[row] > 1 && rating > best_rating) {
            best = sizes[row];
            best_rating = rating;
        }
    }
    return best_rating >= count ? best : 0;
}

/* How many of a column's first values are of each kind. */
struct value_counts {
    size_t zeros, large, fractions;
};

static struct value_counts count_column_values(const struct csv_preview *preview, size_t column)
{
    struct value_counts counts = {0};
    for (size_t row = 0; row < preview_count(preview); row++) {
        const double number = preview_number(preview, row, column);
        counts.zeros += number == 0;
        counts.large += number >= FEW_CLASSES;
        counts.fractions += !isnan(number) && number != floor(number);
    }
    return counts;
}

size_t find_unnamed_label(const struct columns *columns, const struct csv_preview *preview,
                          const struct array_options *options)
{
    const size_t count = feature_count(columns);
    if (count < 2 || has_picture_shape(count, options) ||
        !(has_picture_shape(count - 1, options) ||
          (count > VERY_MANY_COLUMNS && holds_pixels(columns, preview))))
        return NO_COLUMN;
    const size_t rows = preview_count(preview);
    const struct value_counts first = count_column_values(preview, feature_at(columns, 0));
    const struct value_counts last = count_column_values(preview, feature_at(columns, count - 1));
    /* A corner pixel is mostly background, or else takes values that classes do not. */
    const bool first_is_corner =
        10 * first.zeros >= 9 * rows || 4 * first.large > rows || 4 * first.fractions > rows;
    const bool last_is_label =
        3 * last.zeros <= 2 * rows && 10 * last.large <= rows && 10 * last.fractions <= rows;
    if (first_is_corner && last_is_label && rows > 2)
        return feature_at(columns, count - 1);
    return 4 * first.fractions > rows ? NO_COLUMN : feature_at(columns, 0);
}
