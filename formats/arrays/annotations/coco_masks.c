/* Reads the "segmentation" of a COCO annotation: polygons, or a mask in run-length encoding. */
#include <math.h>

#include "formats/arrays/annotations/coco.h"

enum {
    MIN_POLYGON_NUMBERS = 6,
    MAX_RUN_DIGITS = 12,
};

static void read_polygons(const struct annotated_record *record, struct object *object,
                          struct json_scan *scan, struct buffer *numbers)
{
    struct arena *arena = &record->table->arena;
    struct buffer *sizes = &record->table->starts;
    sizes->size = 0;
    for (size_t i = 0; scan_item(scan, i); i++) {
        const size_t before = numbers->size;
        const bool is_list = scan_take(scan, '[');
        const bool are_finite = is_list && scan_numbers(scan, numbers);
        const size_t count = (numbers->size - before) / sizeof(double);
        if (scan->expected)
            return;
        if (!are_finite) {
            refuse_object(record, object,
                          "its \"segmentation\" must be a list of flat lists of finite numbers");
            return;
        }
        if (count % 2 != 0 || (i == 0 && count < MIN_POLYGON_NUMBERS)) {
            refuse_object(
                record, object,
                "its polygon %zu has %zu numbers, and needs x and y for at least 3 points", i,
                count);
            return;
        }
        if (count < MIN_POLYGON_NUMBERS) {
            warn_of_object(record, object, "its polygon %zu has only %zu points", i, count / 2);
            numbers->size = before;
        } else {
            buffer_append(sizes, &(uint32_t){(uint32_t)(count / 2)}, sizeof(uint32_t));
        }
    }
    object->points = (double *)(void *)arena_copy(arena, numbers->data, numbers->size);
    object->polygon_sizes = (const void *)arena_copy(arena, sizes->data, sizes->size);
    arena->failed |= sizes->failed || numbers->failed;
    object->point_count = arena->failed ? 0 : BUFFER_COUNT(numbers, double) / 2;
    object->polygon_count = arena->failed ? 0 : BUFFER_COUNT(sizes, uint32_t);
}

/* Each character holds five bits, and says whether more follow. From the fourth on, a number is the
 * difference from the run two places back. */
static bool decode_runs(const char *text, struct buffer *runs)
{
    double recent[2] = {0};
    for (size_t count = 0; *text; count++) {
        int64_t run = 0;
        int digit = 0x20;
        for (int place = 0; digit & 0x20; place++) {
            digit = *text++ - '0';
            if (digit < 0 || digit > 0x3f || place == MAX_RUN_DIGITS)
                return false;
            run +=
                ((digit & 0x1f) - ((digit & 0x30) == 0x10 ? 0x20 : 0)) * ((int64_t)1 << 5 * place);
        }
        recent[count % 2] = (double)run + (count > 2 ? recent[count % 2] : 0);
        buffer_append(runs, &recent[count % 2], sizeof(double));
    }
    return true;
}

static void read_run_lengths(const struct annotated_record *record, struct object *object,
                             struct json_scan *scan, struct buffer *runs)
{
    double size[2] = {NAN, NAN};
    bool has_runs = false;
    struct span key;
    for (size_t i = 0; scan_member(scan, i, &key); i++) {
        const size_t before = runs->size;
        if (span_is(key, "size") && scan_take(scan, '[')) {
            if (scan_numbers(scan, runs) && runs->size - before == sizeof size)
                memcpy(size, runs->data + before, sizeof size);
            runs->size = before;
        } else if (span_is(key, "counts") && scan_take(scan, '[')) {
            has_runs = scan_numbers(scan, runs);
        } else {
            const struct span value = scan_value(scan);
            const char *text =
                span_is(key, "counts") ? string_of_value(value, &record->table->arena) : NULL;
            has_runs |= text && decode_runs(text, runs);
        }
    }
    double total = 0;
    for (size_t i = 0; i < BUFFER_COUNT(runs, double); i++) {
        const double run = BUFFER_ITEMS(runs, double)[i];
        has_runs &= run >= 0 && run == floor(run);
        total += run;
    }
    const struct object_list *list = record->list;
    if (scan->expected)
        return;
    if (!has_runs || isnan(size[0]))
        refuse_object(
            record, object,
            "its mask needs a \"size\", and \"counts\" that give runs of 0 or more pixels");
    else if (list->width > 0 && (size[0] != list->height || size[1] != list->width))
        refuse_object(
            record, object,
            "its mask is %g wide and %g high, and the image is declared %g wide and %g high",
            size[1], size[0], list->width, list->height);
    else if (total != size[0] * size[1])
        refuse_object(record, object,
                      "the runs of its mask add up to %.0f pixels, and the mask has %.0f", total,
                      size[0] * size[1]);
    else if (total > 0 && size[0] > 0 && size[0] == floor(size[0]) && size[1] == floor(size[1]))
        object->runs = (const void *)arena_copy(&record->table->arena, runs->data, runs->size);
    object->run_count = BUFFER_COUNT(runs, double);
    object->run_height = size[0];
}

void read_segmentation(const struct annotated_record *record, struct object *object,
                       struct span value, struct buffer *numbers)
{
    struct json_scan scan = json_scan_of(value);
    numbers->size = 0;
    if (scan_take(&scan, '[')) {
        read_polygons(record, object, &scan, numbers);
    } else if (scan_take(&scan, '{')) {
        object->run_lengths = value;
        read_run_lengths(record, object, &scan, numbers);
    } else if (!span_is(value, "null")) {
        refuse_object(record, object,
                      "its \"segmentation\" is neither a list of polygons nor a mask");
    }
    if (scan.expected)
        refuse_object(record, object, "the JSON of its \"segmentation\" is invalid, and needs %s",
                      scan.expected);
}
