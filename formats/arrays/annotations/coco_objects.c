/* Reads the annotations of one image of a COCO file. */
#include <errno.h>
#include <math.h>

#include "base/files.h"
#include "base/numbers.h"
#include "formats/arrays/annotations/coco.h"

#define MAX_GAP (4 * KIB) /* Annotations that lie no further apart are read together. */
#define MAX_READ (4 * MIB)

struct annotation_reader {
    const struct annotated_record *record;
    const struct coco_index *index;
    struct object *object;
    struct buffer *numbers;
};

bool scan_numbers(struct json_scan *scan, struct buffer *numbers)
{
    bool are_finite = true;
    for (size_t i = 0; scan_item(scan, i); i++) {
        double number = NAN;
        if (!scan_number(scan, &number)) {
            scan_value(scan);
            number = NAN;
        }
        are_finite &= isfinite(number);
        if (numbers->size + sizeof number <= numbers->capacity ||
            buffer_reserve(numbers, sizeof number)) {
            memcpy(numbers->data + numbers->size, &number, sizeof number);
            numbers->size += sizeof number;
        }
    }
    return are_finite;
}

/* Replaces the reader's numbers. Returns false unless the value is an array of finite numbers. */
static bool read_numbers(const struct annotation_reader *reader, struct span value)
{
    struct json_scan scan = json_scan_of(value);
    reader->numbers->size = 0;
    return span_size(value) > 0 && scan_take(&scan, '[') && scan_numbers(&scan, reader->numbers);
}

static int compare_with_category(const void *key, const void *category)
{
    const int64_t a = *(const int64_t *)key, b = ((const struct coco_category *)category)->key;
    return (a > b) - (a < b);
}

static const struct coco_category *read_category(const struct annotation_reader *reader,
                                                 struct span id)
{
    const struct coco_index *index = reader->index;
    const struct coco_category *category =
        id.at && index->category_count > 0
            ? bsearch(&(int64_t){key_of_id(id)}, index->categories, index->category_count,
                      sizeof *category, compare_with_category)
            : NULL;
    if (category) {
        reader->object->label = (int64_t)category->rank;
        reader->object->name = index->classes.names[category->rank];
    } else if (id.at) {
        record_fault(reader->record, reader->object, FAULT_NO_CLASS,
                     "\"categories\" has no entry with its \"category_id\", %.*s",
                     (int)min_u64(span_size(id), 60), id.at);
    } else {
        refuse_object(reader->record, reader->object, "it has no \"category_id\"");
    }
    return category;
}

static void read_box(const struct annotation_reader *reader, struct span value)
{
    if (!read_numbers(reader, value) || BUFFER_COUNT(reader->numbers, double) != BOX_SIDES) {
        refuse_object(reader->record, reader->object,
                      "its \"bbox\" must be four finite numbers, and is %.*s",
                      value.at ? (int)min_u64(span_size(value), 80) : INT_MAX,
                      value.at ? (const char *)value.at : "absent");
        return;
    }
    const double *numbers = BUFFER_ITEMS(reader->numbers, double);
    for (size_t axis = 0; axis < 2; axis++) {
        reader->object->box[axis] = numbers[axis];
        reader->object->box[BOX_RIGHT + axis] = numbers[axis] + numbers[2 + axis];
    }
}

static void read_keypoints(const struct annotation_reader *reader, struct span value,
                           size_t expected)
{
    struct object *object = reader->object;
    if (!value.at || span_is(value, "null"))
        return;
    const bool are_finite = read_numbers(reader, value);
    const size_t count = BUFFER_COUNT(reader->numbers, double);
    if (!are_finite)
        refuse_object(reader->record, object, "its \"keypoints\" must be a list of finite numbers");
    else if (expected && count != KEYPOINT_NUMBERS * expected)
        refuse_object(reader->record, object,
                      "its \"keypoints\" are %zu numbers, and its category needs 3 for each of %zu",
                      count, expected);
    else if (count % KEYPOINT_NUMBERS != 0 || count / KEYPOINT_NUMBERS > MAX_KEYPOINTS)
        refuse_object(reader->record, object,
                      "its \"keypoints\" are %zu numbers, and must be up to %d triples", count,
                      MAX_KEYPOINTS);
    else
        object->keypoints = (double *)(void *)arena_copy(
            &reader->record->table->arena, reader->numbers->data, reader->numbers->size);
    object->keypoint_count = object->keypoints ? count / KEYPOINT_NUMBERS : 0;
    check_visibility(reader->record, object);
}

/* Conversions make new ids, so there a bad one does no harm. */
static void check_id(const struct annotation_reader *reader, bool is_repeated)
{
    const struct dataset *dataset = reader->record->table->dataset;
    struct span id = reader->object->id;
    const bool is_text = span_take(&id, "\"");
    const bool is_number = is_text ? span_size(id) > 1 && strspn((const char *)id.at,
                                                                 "0123456789") == span_size(id) - 1
                                   : !isnan(number_of_value(id));
    const bool keeps_ids = dataset->purpose != PURPOSE_SHARDS && !converts_formats(dataset);
    const char *flaw =
        !id.at ? "it has no \"id\""
        : is_repeated
            ? "a later annotation has the same id, so pycocotools gives this image that one instead"
        : !is_number ? "its \"id\" is no number, so pycocotools' evaluation raises"
                     : NULL;
    if (flaw)
        record_fault(reader->record, reader->object,
                     keeps_ids ? FAULT_ANNOTATION_INVALID : FAULT_ANNOTATION_FLAW, "%s", flaw);
}

static void read_annotation(const struct annotation_reader *reader, struct span text,
                            const struct coco_annotation *annotation)
{
    enum {
        ID,
        CATEGORY,
        BOX,
        AREA,
        CROWD,
        KEYPOINTS,
        SEGMENTATION,
        KEYS
    };
    static const char *const keys[KEYS] = {"id",      "category_id", "bbox",        "area",
                                           "iscrowd", "keypoints",   "segmentation"};
    struct span values[KEYS] = {0}, key;
    struct object *object = reader->object;
    struct json_scan scan = json_scan_of(text);
    scan_take(&scan, '{');
    for (size_t i = 0; scan_member(&scan, i, &key); i++) {
        const size_t found = find_word(key, keys, KEYS, EXACT_CASE);
        const struct span value =
            found == SEGMENTATION ? scan_unchecked_value(&scan) : scan_value(&scan);
        if (found != NO_WORD)
            values[found] = value;
    }
    object->id = values[ID];
    const struct coco_category *category = read_category(reader, values[CATEGORY]);
    const double area = number_of_value(values[AREA]);
    object->area = isfinite(area) && area > 0 ? area : 0;
    object->flags =
        span_is(values[CROWD], "true") || number_of_value(values[CROWD]) > 0 ? OBJECT_IS_CROWD : 0;
    check_id(reader, annotation->is_id_repeated);
    read_box(reader, values[BOX]);
    read_keypoints(reader, values[KEYPOINTS], category ? category->keypoints : 0);
    if (values[SEGMENTATION].at)
        read_segmentation(reader->record, object, values[SEGMENTATION], reader->numbers);
}

/* Reads an annotation, and those of the same image that follow it closely. */
static struct span read_run(const struct annotation_reader *reader, const struct source *source,
                            const struct coco_annotation *first)
{
    const struct coco_annotation *all = reader->index->annotations, *last = first;
    while (last->next != NO_ANNOTATION &&
           all[last->next].offset < last->offset + last->size + MAX_GAP &&
           last->offset < first->offset + MAX_READ)
        last = &all[last->next];
    const size_t size = last->offset + last->size - first->offset;
    uint8_t *bytes = arena_allocate(&reader->record->table->arena, size);
    errno = ENOMEM;
    if (!bytes || read_at(source->fd, bytes, size, source->start + first->offset) < size)
        return (struct span){0};
    bytes[size] = '\0';
    return span_of(bytes, size);
}

bool read_coco_objects(const struct annotated_record *record, const struct source *source,
                       struct error *err)
{
    const struct coco_index *index = record->set->priv;
    const struct coco_image *image = &index->images[record->image->number];
    struct annotation_reader reader = {record, index, make_objects(record, image->annotation_count),
                                       &record->table->stored};
    record->list->traits |= HAS_ATTRIBUTES;
    record->list->width = isfinite(image->width) ? image->width : 0;
    record->list->height = isfinite(image->height) ? image->height : 0;
    struct span run = {0};
    uint64_t run_offset = 0;
    for (uint32_t i = image->first_annotation; reader.object && i != NO_ANNOTATION;
         reader.object++) {
        const struct coco_annotation *annotation = &index->annotations[i];
        if (annotation->offset >= run_offset + span_size(run)) {
            run = read_run(&reader, source, annotation);
            run_offset = annotation->offset;
        }
        if (!run.at)
            return errno ? fail_errno(err, "cannot read")
                         : fail(err, "it changed while it was being read");
        read_annotation(&reader,
                        span_of(run.at + (annotation->offset - run_offset), annotation->size),
                        annotation);
        i = annotation->next;
    }
    return !reader.numbers->failed || fail_memory(err);
}
