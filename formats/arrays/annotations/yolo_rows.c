/* Reads the rows of a YOLO label file. */
#include <math.h>

#include "base/text.h"
#include "formats/arrays/annotations/yolo.h"
#include "formats/arrays/csv/decimals.h"

#define TOLERANCE 0.01 /* Ultralytics lets a share lie this far outside 0..1. */

enum {
    MIN_POLYGON_ROW = 7,
};

struct row {
    const struct annotated_record *record;
    struct object *object;
    double *numbers;
    size_t count;
};

static bool take_token(struct span *line, struct span *token)
{
    while (line->at < line->end && (*line->at == ' ' || *line->at == '\t'))
        line->at++;
    token->at = line->at;
    while (line->at < line->end && *line->at != ' ' && *line->at != '\t')
        line->at++;
    token->end = line->at;
    return token->end > token->at;
}

static bool read_token(struct span token, double *number)
{
    span_take(&token, "+");
    return read_decimal_between((const char *)token.at, (const char *)token.end, number) &&
           isfinite(*number);
}

size_t count_first_row(const char *text)
{
    struct span rest = span_of_text(text), line = {0}, token;
    skip_byte_order_mark(&rest);
    while (span_size(rest) > 0 && span_size(line) == 0)
        take_text_line(&rest, &line);
    size_t count = 0;
    for (double number; take_token(&line, &token); count++) {
        if (!read_token(token, &number) || (count == 0 && number != floor(number)))
            return 0;
    }
    return count >= YOLO_BOX_NUMBERS ? count : 0;
}

static bool read_numbers(struct row *row, struct span line)
{
    struct span token;
    for (struct span rest = line; take_token(&rest, &token);)
        row->count++;
    row->numbers = arena_allocate(&row->record->table->arena, row->count * sizeof(double));
    for (size_t i = 0; row->numbers && take_token(&line, &token); i++) {
        if (read_token(token, &row->numbers[i]))
            continue;
        refuse_object(row->record, row->object, "\"%.*s\" is no finite number%s",
                      (int)min_u64(span_size(token), 60), token.at,
                      memchr(token.at, ',', span_size(token))
                          ? "; a row has spaces and decimal points, and no commas"
                      : *token.at == '#' ? "; a label file has no comments"
                      : i == 0           ? "; a row starts with the number of its class"
                                         : "");
        return false;
    }
    return row->numbers != NULL;
}

/* `values` are a centre and a size. */
static void check_shares(const struct row *row, const double *values, bool are_written)
{
    for (size_t i = 0; i < BOX_SIDES; i++) {
        const double excess = fmax(-values[i], values[i] - 1);
        const char *name = (const char *[]){"centre's x", "centre's y", "width", "height"}[i];
        if (excess > TOLERANCE || (i >= 2 && values[i] < 0))
            refuse_object(row->record, row->object,
                          "its %s is %g, and must be a share of the image from 0 to 1%s", name,
                          values[i], values[i] > 2 ? ", not pixels" : "");
        else if (excess > 0 && are_written)
            warn_of_object(row->record, row->object,
                           "its %s is %g, which older versions of Ultralytics refuse", name,
                           values[i]);
    }
}

static void read_box(const struct row *row)
{
    const double *values = row->numbers + 1;
    check_shares(row, values, true);
    for (size_t axis = 0; axis < 2; axis++) {
        row->object->box[axis] = values[axis] - values[2 + axis] / 2;
        row->object->box[BOX_RIGHT + axis] = values[axis] + values[2 + axis] / 2;
    }
}

static void read_polygon(const struct row *row)
{
    struct object *object = row->object;
    double *box = object->box;
    const uint32_t size = (uint32_t)(row->count / 2);
    object->polygon_sizes =
        (const void *)arena_copy(&row->record->table->arena, &size, sizeof size);
    if (!object->polygon_sizes)
        return;
    object->points = row->numbers + 1;
    object->point_count = size;
    object->polygon_count = 1;
    for (size_t i = 0; i < 2 * (size_t)size; i++) {
        box[i % 2] = i < 2 ? object->points[i] : fmin(box[i % 2], object->points[i]);
        box[BOX_RIGHT + i % 2] =
            i < 2 ? object->points[i] : fmax(box[BOX_RIGHT + i % 2], object->points[i]);
    }
    check_shares(row,
                 (double[]){(box[BOX_LEFT] + box[BOX_RIGHT]) / 2,
                            (box[BOX_TOP] + box[BOX_BOTTOM]) / 2, box[BOX_RIGHT] - box[BOX_LEFT],
                            box[BOX_BOTTOM] - box[BOX_TOP]},
                 false);
}

static void read_pose(const struct row *row, const struct yolo_task *task)
{
    struct object *object = row->object;
    object->keypoints = arena_allocate(&row->record->table->arena,
                                       task->keypoints * KEYPOINT_NUMBERS * sizeof(double));
    object->keypoint_count = object->keypoints ? task->keypoints : 0;
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const double *from = row->numbers + YOLO_BOX_NUMBERS + i * task->keypoint_numbers;
        const double visibility = task->keypoint_numbers == KEYPOINT_NUMBERS ? from[2]
                                  : from[0] || from[1]                       ? 2
                                                                             : 0;
        memcpy(&object->keypoints[KEYPOINT_NUMBERS * i], (double[]){from[0], from[1], visibility},
               KEYPOINT_NUMBERS * sizeof(double));
        if (fmin(from[0], from[1]) < -TOLERANCE || fmax(from[0], from[1]) > 1 + TOLERANCE)
            refuse_object(
                row->record, object,
                "its keypoint %zu lies at (%g, %g), outside 0..1; one that is absent must be 0 0",
                i, from[0], from[1]);
    }
    check_visibility(row->record, object);
}

static void read_class(const struct row *row)
{
    const struct class_list *classes = &row->record->set->classes;
    const double number = row->numbers[0];
    const size_t count = classes->count ? classes->count : MAX_CLASSES;
    if (number != floor(number)) {
        refuse_object(row->record, row->object, "its class, %g, is no whole number", number);
    } else if (number < 0 || number >= (double)count) {
        record_fault(row->record, row->object, FAULT_NO_CLASS, "class %.15g is outside 0..%zu",
                     number, count - 1);
    } else {
        row->object->label = (int64_t)number;
        row->object->name = classes->names ? classes->names[(size_t)number] : NULL;
    }
}

static void read_row(const struct annotated_record *record, struct object *object, struct span line)
{
    const struct yolo_task *task = record->set->priv;
    const size_t box_row = YOLO_BOX_NUMBERS + task->keypoints * task->keypoint_numbers;
    struct row row = {record, object, NULL, 0};
    if (!read_numbers(&row, line))
        return;
    read_class(&row);
    if (row.count == box_row) {
        read_box(&row);
        record->list->traits |= task->keypoints ? 0 : HAS_PLAIN_ROWS;
        if (task->keypoints)
            read_pose(&row, task);
    } else if (task->keypoints) {
        refuse_object(record, object, "the row has %zu numbers, and `kpt_shape` asks for %zu",
                      row.count, box_row);
    } else if (row.count >= MIN_POLYGON_ROW && row.count % 2 == 1) {
        read_polygon(&row);
    } else {
        refuse_object(record, object,
                      "the row has %zu number%s; a box has 5, and a polygon an odd count from 7%s",
                      row.count, plural(row.count),
                      row.count == YOLO_BOX_NUMBERS + 1
                          ? ". The sixth may be a prediction's confidence"
                          : "");
    }
}

static void check_kinds_of_rows(const struct annotated_record *record)
{
    const struct object_list *list = record->list;
    size_t first = 0;
    while (first < list->count && !list->items[first].polygon_count)
        first++;
    if (first == list->count)
        return;
    struct object *polygon = &list->items[first];
    if (list->traits & HAS_PLAIN_ROWS)
        refuse_object(record, polygon,
                      "the row is a polygon, and other rows of the file are boxes; a line end may "
                      "be missing");
    else if (((const struct yolo_task *)record->set->priv)->has_boxes)
        warn_of_object(
            record, polygon,
            "the row is a polygon, and most files have boxes; a line end may be missing");
}

bool read_yolo_objects(const struct annotated_record *record, const struct source *source,
                       struct error *err)
{
    (void)source, (void)err;
    struct object_list *list = record->list;
    struct span text = list->text, line;
    list->are_shares = true;
    if (memchr(text.at, 0, span_size(text))) {
        refuse_object(record, NULL,
                      "the file has zero bytes in it, as UTF-16 text does, and must be UTF-8");
        return true;
    }
    if (span_take(&text, BYTE_ORDER_MARK))
        warn_of_object(
            record, NULL,
            "the file starts with a byte-order mark, which older versions of Ultralytics refuse");
    size_t count = 0;
    for (struct span rest = text; span_size(rest) > 0; count += span_size(line) > 0)
        take_text_line(&rest, &line);
    struct object *object = make_objects(record, count);
    for (uint64_t number = 1; object && span_size(text) > 0; number++) {
        const struct span stored = take_text_line(&text, &line);
        if (span_size(line) == 0)
            continue;
        object->line = number;
        object->stored = stored;
        read_row(record, object++, line);
    }
    if (object)
        check_kinds_of_rows(record);
    return true;
}
