/* The picture is averaged down to a grid of 32 by 32, whatever its shape, and the grid's cosine
 * transform gives the waves. Two pictures match if the angle between their waves is small. */
#include "kernels/pixels/look.h"

#include <math.h>
#include <pthread.h>

#include "base/digest.h"
#include "kernels/numeric/numeric.h"

/* Of 608 photos, over 99% keep this cosine with their copies at half the size or at JPEG quality
 * 70, and no two different ones reach 0.98. Of Fashion-MNIST's similar items, 0.1% reach it. */
#define MIN_COSINE 0.993
#define MIN_COSINE_OF_SMALL 0.98 /* A copy that was shrunk to a tiny size has lost more. */

enum {
    GRID = 32,
    MIN_SIDE = 8,
    SMALL_SIDE = 64,
    FREQUENCIES = 12, /* No wave has a higher frequency along either axis. */
    KEY_BITS = 32,
    FLIPPED_BITS = 2,
};

static struct {
    float cosines[FREQUENCIES][GRID];
    struct {
        uint8_t down, across;
        float weight;
    } waves[LOOK_WAVES];
    float directions[LOOK_KEYS >> FLIPPED_BITS][KEY_BITS][LOOK_WAVES];
} tables;

/* Higher frequencies are weaker in photos, so they get more weight. Keys get still more, because
 * the lowest frequencies are alike in many photos. */
static void fill_tables(void)
{
    for (int frequency = 0; frequency < FREQUENCIES; frequency++) {
        for (int i = 0; i < GRID; i++)
            tables.cosines[frequency][i] = (float)(cos(M_PI * frequency * (i + 0.5) / GRID) *
                                                   (frequency ? M_SQRT2 : 1) / GRID);
    }
    for (int square = 1, count = 0; count < LOOK_WAVES; square++) {
        for (int i = 0; i < FREQUENCIES * FREQUENCIES && count < LOOK_WAVES; i++) {
            const int down = i / FREQUENCIES, across = i % FREQUENCIES;
            if (down * down + across * across != square)
                continue;
            tables.waves[count].down = (uint8_t)down;
            tables.waves[count].across = (uint8_t)across;
            tables.waves[count++].weight = sqrtf(sqrtf((float)square));
        }
    }
    for (size_t i = 0; i < (size_t)COUNT_OF(tables.directions) * KEY_BITS * LOOK_WAVES; i++)
        tables.directions[i / LOOK_WAVES / KEY_BITS][i / LOOK_WAVES % KEY_BITS][i % LOOK_WAVES] =
            (scramble(i + 1) & 1 ? 1.0F : -1.0F) * tables.waves[i % LOOK_WAVES].weight;
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

/* Returns which share of a cell of the grid a pixel covers, along an axis of `size` pixels. */
static float overlap(size_t pixel, size_t cell, size_t size)
{
    const uint64_t start = max_u64(pixel * GRID, cell * size),
                   end = min_u64((pixel + 1) * GRID, (cell + 1) * size);
    return (float)(end - start) / (float)size;
}

static void add_row(const struct picture *picture, size_t row, float weight, float *restrict sums)
{
    const size_t count = picture->width * picture->channels;
    const uint8_t *restrict bytes = picture->bytes + row * count * dtype_size(picture->dtype);
    for (size_t i = 0; picture->dtype == DTYPE_U8 && i < count; i++)
        sums[i] += weight * (float)bytes[i];
    for (size_t i = 0; picture->dtype != DTYPE_U8 && i < count; i++)
        sums[i] += weight * (float)numeric_value((struct numbers){picture->dtype, bytes, count}, i);
}

/* Adds up to `most` rows of bytes that have the same weight, and returns how many. Whole numbers of
 * 16 bits are added far faster than fractions. */
static size_t add_whole_rows(const struct picture *picture, size_t first, size_t most, float weight,
                             float *restrict sums)
{
    const size_t count = picture->width * picture->channels,
                 rows = min_u64(most, UINT16_MAX / UINT8_MAX);
    uint16_t *restrict whole = (uint16_t *)(void *)(sums + count);
    memset(whole, 0, count * sizeof *whole);
    for (size_t row = first; row < first + rows; row++) {
        const uint8_t *restrict bytes = picture->bytes + row * count;
        for (size_t i = 0; i < count; i++)
            whole[i] += bytes[i];
    }
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * (float)whole[i];
    return rows;
}

static void shrink_row(const struct picture *picture, const float *sums, float cells[GRID][3])
{
    const size_t width = picture->width, channels = picture->channels, step = channels >= 3;
    for (size_t x = 0; x < GRID; x++) {
        const size_t first = x * width / GRID, last = ((x + 1) * width - 1) / GRID;
        const float outer[] = {overlap(first, x, width),
                               last > first ? overlap(last, x, width) : 0};
        for (size_t c = 0; c < 3; c++) {
            const float *values = sums + c * step;
            float inner = 0;
            for (size_t column = first + 1; column < last; column++)
                inner += values[column * channels];
            cells[x][c] = inner * GRID / (float)width + outer[0] * values[first * channels] +
                          outer[1] * values[last * channels];
        }
    }
}

static bool shrink(const struct picture *picture, struct buffer *scratch, float grid[GRID][GRID][3])
{
    const size_t height = picture->height, count = picture->width * picture->channels;
    float *sums = buffer_reuse(scratch, count * (sizeof *sums + sizeof(uint16_t)));
    for (size_t y = 0; sums && y < GRID; y++) {
        const size_t first = y * height / GRID, last = ((y + 1) * height - 1) / GRID;
        memset(sums, 0, count * sizeof *sums);
        for (size_t row = first; row <= last;) {
            const float weight = overlap(row, y, height);
            if (picture->dtype == DTYPE_U8 && row > first && row < last)
                row += add_whole_rows(picture, row, last - row, weight, sums);
            else
                add_row(picture, row++, weight, sums);
        }
        shrink_row(picture, sums, grid[y]);
    }
    return sums != NULL;
}

static void transform(float brightness[GRID][GRID], float waves[LOOK_WAVES])
{
    float columns[FREQUENCIES][GRID] = {0};
    for (size_t down = 0; down < FREQUENCIES; down++) {
        for (size_t i = 0; i < (size_t)GRID * GRID; i++)
            columns[down][i % GRID] +=
                tables.cosines[down][i / GRID] * brightness[i / GRID][i % GRID];
    }
    for (size_t i = 0; i < LOOK_WAVES; i++) {
        waves[i] = 0;
        for (size_t x = 0; x < GRID; x++)
            waves[i] +=
                tables.cosines[tables.waves[i].across][x] * columns[tables.waves[i].down][x];
    }
}

bool look_of_picture(const struct picture *picture, int orientation, struct buffer *scratch,
                     struct look *look)
{
    float grid[GRID][GRID][3], brightness[GRID][GRID], waves[LOOK_WAVES];
    struct look found = {.side = (uint32_t)min_u64(picture->width, picture->height)};
    *look = (struct look){0};
    if (found.side < MIN_SIDE)
        return true;
    need_tables();
    struct picture small = {GRID, GRID, 3, DTYPE_F32, (const uint8_t *)grid};
    if (!shrink(picture, scratch, grid) ||
        (orientation > 1 && !picture_turn_upright(&small, orientation, scratch)))
        return false;
    memmove(grid, small.bytes, sizeof grid);
    for (size_t i = 0; i < (size_t)GRID * GRID; i++) {
        const float *rgb = grid[i / GRID][i % GRID];
        const float level = brightness[i / GRID][i % GRID] =
            0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2];
        float *colour = &found.colours[i < GRID * GRID / 2 ? 0 : 2];
        found.brightness += level / (GRID * GRID);
        colour[0] += (rgb[2] - level) / (GRID * GRID);
        colour[1] += (rgb[0] - level) / (GRID * GRID);
    }
    transform(brightness, waves);
    float largest = 0, energy = 0;
    for (size_t i = 0; i < LOOK_WAVES; i++) {
        energy += waves[i] * waves[i];
        waves[i] *= tables.waves[i].weight;
        largest = fmaxf(largest, fabsf(waves[i]));
    }
    found.contrast = sqrtf(energy);
    /* Below this the waves are only rounding errors. */
    if (!isfinite(energy) || !(found.contrast > 1e-4F * fabsf(found.brightness)))
        return true;
    for (size_t i = 0; i < LOOK_WAVES; i++)
        found.waves[i] = (int8_t)lrintf(waves[i] / largest * INT8_MAX);
    *look = found;
    return true;
}

bool looks_match(const struct look *a, const struct look *b)
{
    int32_t product = 0, a_square = 0, b_square = 0;
    for (size_t i = 0; i < LOOK_WAVES; i++) {
        product += a->waves[i] * b->waves[i];
        a_square += a->waves[i] * a->waves[i];
        b_square += b->waves[i] * b->waves[i];
    }
    const bool is_shrunk = a->side != b->side && min_u64(a->side, b->side) < SMALL_SIDE;
    if (product <=
        (is_shrunk ? MIN_COSINE_OF_SMALL : MIN_COSINE) * sqrt((double)a_square * b_square))
        return false;
    /* The same scene in another light, or the same product in another colour, is no copy. */
    const float tolerance = 0.1F * fmaxf(a->contrast, b->contrast) +
                            0.01F * fmaxf(fabsf(a->brightness), fabsf(b->brightness));
    bool are_alike = fabsf(a->contrast - b->contrast) <= tolerance &&
                     fabsf(a->brightness - b->brightness) <= tolerance;
    for (size_t i = 0; i < COUNT_OF(a->colours); i++)
        are_alike &= fabsf(a->colours[i] - b->colours[i]) <= tolerance / 2;
    return are_alike;
}

/* Each bit of a key says on which side of a random plane the waves lie (Charikar's SimHash). The
 * two bits that are least certain are tried both ways. */
void look_keys(const struct look *look, uint64_t keys[LOOK_KEYS])
{
    need_tables();
    for (size_t band = 0; band < COUNT_OF(tables.directions); band++) {
        uint64_t key = (uint64_t)band << KEY_BITS, weakest[FLIPPED_BITS] = {0};
        float margins[FLIPPED_BITS] = {INFINITY, INFINITY};
        for (size_t bit = 0; bit < KEY_BITS; bit++) {
            float sum = 0;
            for (size_t i = 0; i < LOOK_WAVES; i++)
                sum += tables.directions[band][bit][i] * (float)look->waves[i];
            key |= (uint64_t)(sum > 0) << bit;
            const size_t firmer = margins[1] > margins[0];
            if (fabsf(sum) < margins[firmer]) {
                margins[firmer] = fabsf(sum);
                weakest[firmer] = (uint64_t)1 << bit;
            }
        }
        for (size_t i = 0; i < 1 << FLIPPED_BITS; i++)
            *keys++ = scramble(key ^ (i & 1 ? weakest[0] : 0) ^ (i & 2 ? weakest[1] : 0));
    }
}
