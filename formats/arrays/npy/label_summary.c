/* Reduces all rows of a label array to a few values, from which its role is then inferred. The rows
 * are counted by kind, and each kind gets its share of the values, so their order has no effect. */
#include <errno.h>
#include <limits.h>
#include <math.h>

#include "formats/arrays/npy/reader.h"

#define CHUNK_SIZE (64 * KIB)

enum {
    SUMMARY_VALUES = 1024,
    SUMMARY_ROWS = 10,
    MAX_CLASS = 100000,
    /* A number's kind is its range, and whether it has a fraction. NaN is a kind of its own. */
    NAN_KIND = 10,
    KINDS,
};

struct tally {
    uint64_t rows;
    uint64_t counts[KINDS]; /* A row of several numbers is of kind 1 if it is one-hot, or if it is a
                               picture with a negative value. Otherwise it is of kind 0. */
    double examples[KINDS];
};

/* The ranges end where infer_label_role tells classes from game results and from measurements. */
static size_t kind_of_number(double value)
{
    const size_t range = (size_t)(value >= -1) + (value >= 0) + (value > 1) + (value > MAX_CLASS);
    const bool has_fraction = fabs(value) < 0x1p53 && value != (double)(int64_t)value;
    return isnan(value) ? NAN_KIND : 2 * range + has_fraction;
}

static bool is_one_hot(struct numbers row)
{
    const size_t item = dtype_size(row.dtype);
    const size_t size = row.count * item;
    bool has_one = false;
    for (size_t at = 0; at < size; at += item) {
        while (size - at > sizeof(uint64_t) && load_le64(row.bytes + at) == 0)
            at += sizeof(uint64_t);
        const double value = numeric_value((struct numbers){row.dtype, row.bytes + at, 1}, 0);
        if (value != 0 && (value != 1 || has_one))
            return false;
        has_one |= value == 1;
    }
    return has_one;
}

/* The numbers are signed integers. */
static bool has_negative(struct numbers row)
{
    const size_t item = dtype_size(row.dtype);
    const size_t size = row.count * item;
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + sizeof bits <= size; at += sizeof bits)
        bits |= load_le64(row.bytes + at);
    for (; at < size; at++)
        bits |= (uint64_t)row.bytes[at] << at % sizeof bits * CHAR_BIT;
    for (at = item; at <= sizeof bits; at += item) {
        if (bits >> (at * CHAR_BIT - 1) & 1)
            return true;
    }
    return false;
}

static bool count_rows(const struct field *field, const uint8_t *values, size_t count,
                       struct arena *arena, struct tally *tally)
{
    const size_t width = shape_elements(&field->shape);
    const size_t size = field_size(field);
    tally->rows += count;
    if (width > 1) {
        for (size_t i = 0; i < count; i++) {
            const struct numbers row = {field->dtype, values + i * size, width};
            tally->counts[field->shape.rank == 1 ? is_one_hot(row) : has_negative(row)]++;
        }
        return true;
    }
    const struct numbers all = {field->dtype, values, count};
    /* Whether integers are above 1 tells nothing about their role, so most are counted at once. */
    if (!dtype_is_float(field->dtype) &&
        numeric_find_outside(all, (struct bounds){0, MAX_CLASS}) == count) {
        tally->counts[kind_of_number(0)] += count;
        return true;
    }
    double *numbers = arena_allocate(arena, count * sizeof *numbers);
    if (!numbers)
        return false;
    numeric_to_doubles(all, numbers);
    for (size_t i = 0; i < count; i++) {
        const size_t kind = kind_of_number(numbers[i]);
        tally->counts[kind]++;
        tally->examples[kind] = numbers[i];
    }
    return true;
}

/* True if the rows that are left cannot outweigh those that were counted. */
static bool is_settled(const struct field *field, const struct tally *tally, uint64_t rows)
{
    if (shape_elements(&field->shape) > 1)
        return tally->counts[0] > rows / 2 ||
               (field->shape.rank > 1 && tally->counts[1] > rows / 2);
    uint64_t fractions = 0;
    for (size_t kind = 1; kind < NAN_KIND; kind += 2)
        fractions += tally->counts[kind];
    return fractions / 3 > rows / 5; /* This leaves a margin for the rounding of shares. */
}

/* Counts the rows up to the first damage, which is reported when the records are read. They come
 * from `stream` unless that is NULL. */
static bool count_array(const struct column_reader *reader, const struct column_source *source,
                        const struct field *field, struct stream *stream, struct tally *tally,
                        struct error *err)
{
    const struct array *array = array_at(reader, source->array);
    const uint64_t whole = array_whole_rows(array);
    struct arena arena = {0};
    bool ok = true;
    for (bool has_more = true; ok && has_more && tally->rows < whole &&
                               !is_settled(field, tally, array->rows) &&
                               !atomic_load(reader->dataset->cancelled);) {
        /* In Fortran order, each chunk costs a read for each element of a row. */
        const size_t step = array->is_fortran ? 64 * CHUNK_SIZE : CHUNK_SIZE;
        const size_t wanted = min_u64(whole - tally->rows, max_u64(step / array->row_size, 1));
        arena_reset(&arena);
        uint8_t *rows = arena_allocate(&arena, wanted * array->row_size);
        size_t count = 0;
        if (rows && stream)
            count = stream_read(stream, rows, wanted * array->row_size) / array->row_size;
        else if (rows && array_read(array, tally->rows, wanted, rows))
            count = wanted;
        else if (rows && is_process_failure(errno))
            ok = fail_errno(err, "cannot read");
        struct column column = {0};
        ok = ok &&
             ((rows && decode_column_source(array, source, field, rows, count, &arena, &column) &&
               count_rows(field, column.values, count, &arena, tally)) ||
              fail_memory(err));
        has_more = count == wanted &&
                   !(stream && is_bomb(stream->offset, source_stored_position(&stream->source)));
    }
    arena_free(&arena);
    return ok && (!stream || stream_is_usable(stream, err));
}

static bool tally_array(struct column_reader *reader, const struct column_source *source,
                        const struct field *field, struct tally *tally, struct error *err)
{
    struct array *array = array_at(reader, source->array);
    struct damage damage = {0};
    struct stream *stream = NULL;
    if (!array_prepare(array, &reader->spool, reader->dataset->cancelled, &damage, err) ||
        !array_open_again(array, &reader->spool, &stream, &damage, err))
        return false;
    if (damage.records)
        add_whole_finding(&reader->base.notices, damage.rule, "%s: %s", array->name,
                          damage.message);
    const bool ok = count_array(reader, source, field, stream, tally, err);
    stream_close(stream);
    return ok;
}

/* Shares are rounded up, so that a rare kind is still present. */
static struct numbers summarize_numbers(const struct tally *tally, struct arena *arena)
{
    double *values = arena_allocate(arena, (SUMMARY_VALUES + KINDS) * sizeof *values);
    const double scale = fmin(1, SUMMARY_VALUES / (double)tally->rows);
    size_t count = 0;
    for (size_t kind = 0; values && kind < KINDS; kind++) {
        for (size_t left = (size_t)ceil(scale * (double)tally->counts[kind]); left > 0; left--)
            values[count++] = tally->examples[kind];
    }
    return (struct numbers){DTYPE_F64, (const uint8_t *)values, count};
}

/* Gives as many one-hot rows in ten as the array has, or one other row if most are not one-hot. */
static struct numbers summarize_lists(const struct tally *tally, size_t width, struct arena *arena)
{
    const size_t one_hot = 2 * tally->counts[1] < tally->rows
                               ? 0
                               : (size_t)(SUMMARY_ROWS * tally->counts[1] / tally->rows);
    const size_t count = (one_hot ? SUMMARY_ROWS : 1) * width;
    uint8_t *values = arena_zeros(arena, count);
    for (size_t row = 0; values && row < one_hot; row++)
        values[row * width] = 1;
    return (struct numbers){DTYPE_U8, values, count};
}

static struct numbers negative_picture(size_t width, struct arena *arena)
{
    int8_t *values = arena_zeros(arena, width);
    if (values)
        values[0] = -1;
    return (struct numbers){DTYPE_I8, (const uint8_t *)values, width};
}

bool summarize_labels(struct column_reader *reader, const struct column_source *source,
                      const struct field *field, struct arena *arena, struct numbers *summary,
                      struct error *err)
{
    const size_t width = shape_elements(&field->shape);
    struct tally tally = {0};
    if (!tally_array(reader, source, field, &tally, err))
        return false;
    if (tally.rows == 0)
        return true;
    if (width == 1)
        *summary = summarize_numbers(&tally, arena);
    else if (field->shape.rank == 1)
        *summary = summarize_lists(&tally, width, arena);
    else if (2 * tally.counts[1] > tally.rows) /* Fewer negative pictures are faulty masks. */
        *summary = negative_picture(width, arena);
    return !arena->failed || fail_memory(err);
}
