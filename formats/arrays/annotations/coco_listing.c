#include "formats/arrays/annotations/coco_listing.h"

#include <inttypes.h>
#include <math.h>

#include "base/digest.h"
#include "base/text.h"

#define ABSENT_KEY INT64_MIN

enum {
    MAX_ID_SIZE = 60, /* Messages show no more of an id. */
    MAX_STRAYS = 100, /* So many annotations without an image get a finding each. */
};

struct listed_category {
    struct coco_category base;
    const char *id, *name;
    bool is_numbered;
};

static int64_t key_or_absent(struct span id)
{
    return span_size(id) > 0 ? key_of_id(id) : ABSENT_KEY;
}

static const char *keep_id(const struct coco_listing *listing, struct span id)
{
    return span_size(id) > 0 ? arena_copy(&listing->finder->search.catalog->texts, id.at,
                                          min_u64(span_size(id), MAX_ID_SIZE))
                             : NULL;
}

static void add_key(struct buffer *keys, struct span id)
{
    buffer_append(keys, &(int64_t){key_or_absent(id)}, sizeof(int64_t));
}

void list_coco_image(struct coco_listing *listing, const struct coco_members *members)
{
    const struct span *values = members->values;
    const struct coco_image image = {
        .element = members->element,
        .width = values[KEY_WIDTH].at ? number_of_value(values[KEY_WIDTH]) : 0,
        .height = values[KEY_HEIGHT].at ? number_of_value(values[KEY_HEIGHT]) : 0,
        .first_annotation = NO_ANNOTATION,
        .file_name =
            string_of_value(values[KEY_FILE_NAME], &listing->finder->search.catalog->texts),
        .id = keep_id(listing, values[KEY_ID])};
    buffer_append(&listing->images, &image, sizeof image);
    add_key(&listing->image_keys, values[KEY_ID]);
}

static bool is_true(struct span value)
{
    return span_is(value, "true") || fabs(number_of_value(value)) > 0;
}

static bool is_filled(struct span value)
{
    struct json_scan scan = json_scan_of(value);
    return span_size(value) > 0 &&
           (scan_take(&scan, '{') || (scan_take(&scan, '[') && scan_peek(&scan) != ']'));
}

void list_coco_annotation(struct coco_listing *listing, const struct coco_members *members)
{
    const struct span *values = members->values;
    buffer_append(&listing->annotations,
                  &(struct coco_annotation){members->element.offset, members->element.size, false,
                                            NO_ANNOTATION},
                  sizeof(struct coco_annotation));
    add_key(&listing->annotation_keys, values[KEY_ID]);
    add_key(&listing->owner_keys, values[KEY_IMAGE_ID]);
    for (size_t i = 0; i < COCO_KEYS; i++)
        listing->with_key[i] += values[i].at != NULL;
    listing->with_id_zero += span_is(values[KEY_ID], "0");
    listing->crowds += is_true(values[KEY_ISCROWD]);
    listing->ignored += is_true(values[KEY_IGNORE]);
    listing->with_outline += is_filled(values[KEY_SEGMENTATION]);
}

static size_t count_items(struct span array)
{
    struct json_scan scan = json_scan_of(array);
    size_t count = 0;
    if (span_size(array) > 0 && scan_take(&scan, '[')) {
        for (; scan_item(&scan, count); count++)
            scan_value(&scan);
    }
    return count;
}

void list_coco_category(struct coco_listing *listing, const struct coco_members *members)
{
    const struct span id = members->values[KEY_ID];
    const size_t count = BUFFER_COUNT(&listing->categories, struct listed_category);
    if (count > MAX_CLASSES)
        return;
    const struct listed_category category = {
        .base = {key_or_absent(id), count, count_items(members->values[KEY_KEYPOINTS])},
        .id = keep_id(listing, id),
        .name = string_of_value(members->values[KEY_NAME], &listing->finder->search.catalog->texts),
        .is_numbered = (double)key_or_absent(id) == number_of_value(id)};
    buffer_append(&listing->categories, &category, sizeof category);
}

/* A hash table of places in an array of keys. Each slot has a place plus one, or 0. */
struct key_table {
    const int64_t *keys;
    uint32_t *slots;
    size_t mask;
    uint64_t seed; /* It varies, so that no file can be made whose keys all collide. */
};

static struct key_table key_table_of(const struct buffer *keys)
{
    size_t size = 2;
    while (size < 2 * BUFFER_COUNT(keys, int64_t))
        size *= 2;
    return (struct key_table){BUFFER_ITEMS(keys, int64_t), calloc(size, sizeof(uint32_t)), size - 1,
                              (uintptr_t)keys->data};
}

static uint32_t *slot_of(const struct key_table *table, int64_t key)
{
    size_t at = scramble((uint64_t)key ^ table->seed) & table->mask;
    while (table->slots[at] && table->keys[table->slots[at] - 1] != key)
        at = (at + 1) & table->mask;
    return &table->slots[at];
}

/* Returns the place, plus one, of the earlier key that this one replaces, or 0. */
static uint32_t put_key(const struct key_table *table, size_t place)
{
    uint32_t *slot = slot_of(table, table->keys[place]);
    const uint32_t earlier = *slot;
    if (table->keys[place] != ABSENT_KEY)
        *slot = (uint32_t)place + 1;
    return earlier;
}

static void report_stray(struct coco_listing *listing, size_t place, size_t others)
{
    const int64_t key = BUFFER_ITEMS(&listing->owner_keys, int64_t)[place];
    const struct coco_annotation *annotation =
        &BUFFER_ITEMS(&listing->annotations, struct coco_annotation)[place];
    struct buffer text = {0};
    if (key == ABSENT_KEY)
        buffer_print(&text, "has no \"image_id\"");
    else if (fabs((double)key) < 0x1p53)
        buffer_printf(&text, "has the \"image_id\" %" PRId64 ", which no image has as a number",
                      key);
    else
        buffer_print(&text, "has an \"image_id\" that no image has; a text never equals a number");
    if (others > 0)
        buffer_printf(&text, ", and %s later ones have no image either", grouped(others).text);
    const int64_t id = BUFFER_ITEMS(&listing->annotation_keys, int64_t)[place];
    if (fabs((double)id) < 0x1p53)
        add_notice(&listing->finder->set_notices, SCOPE_STRAY, RULE_ANNOTATION_INVALID,
                   listing->name, "annotation %" PRId64 " %s", id, buffer_text(&text));
    else
        add_notice(&listing->finder->set_notices, SCOPE_STRAY, RULE_ANNOTATION_INVALID,
                   listing->name, "the annotation at byte %s %s", grouped(annotation->offset).text,
                   buffer_text(&text));
    listing->finder->search.failed |= text.failed;
    buffer_free(&text);
}

static void link_annotations(struct coco_listing *listing, const struct coco_index *index)
{
    struct coco_image *images = BUFFER_ITEMS(&listing->images, struct coco_image);
    struct coco_annotation *annotations =
        BUFFER_ITEMS(&listing->annotations, struct coco_annotation);
    const int64_t *owners = BUFFER_ITEMS(&listing->owner_keys, int64_t);
    const struct key_table by_image = key_table_of(&listing->image_keys);
    const struct key_table by_id = key_table_of(&listing->annotation_keys);
    const bool has_memory = by_image.slots && by_id.slots;
    size_t strays = 0;
    for (size_t i = 0; has_memory && i < index->image_count; i++) {
        const uint32_t earlier = put_key(&by_image, i);
        if (earlier)
            images[i].is_id_repeated = images[earlier - 1].is_id_repeated = true;
    }
    for (size_t i = has_memory ? index->annotation_count : 0; i-- > 0;) {
        const uint32_t owner = *slot_of(&by_image, owners[i]);
        annotations[i].is_id_repeated = put_key(&by_id, i) != 0;
        strays += !owner;
        if (!owner)
            continue;
        annotations[i].next = images[owner - 1].first_annotation;
        images[owner - 1].first_annotation = (uint32_t)i;
        images[owner - 1].annotation_count++;
    }
    for (size_t i = 0, shown = 0; shown < min_u64(strays, MAX_STRAYS); i++) {
        if (!*slot_of(&by_image, owners[i]))
            report_stray(listing, i, ++shown == MAX_STRAYS ? strays - MAX_STRAYS : 0);
    }
    listing->finder->search.failed |= !has_memory;
    free(by_image.slots);
    free(by_id.slots);
}

static int compare_by_key(const void *left, const void *right)
{
    const struct coco_category *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Ids that are text keep the file's order. */
static int compare_by_id(const void *left, const void *right)
{
    const struct listed_category *a = left, *b = right;
    return a->is_numbered != b->is_numbered ? b->is_numbered - a->is_numbered
           : a->is_numbered && a->base.key != b->base.key
               ? compare_by_key(left, right)
               : (a->base.rank > b->base.rank) - (a->base.rank < b->base.rank);
}

static void rank_categories(struct coco_listing *listing, struct coco_index *index)
{
    struct finder *finder = listing->finder;
    struct listed_category *listed = BUFFER_ITEMS(&listing->categories, struct listed_category);
    const size_t count = BUFFER_COUNT(&listing->categories, struct listed_category);
    struct buffer names = {0}, ids = {0}, ranked = {0};
    if (count == 0)
        return;
    qsort(listed, count, sizeof *listed, compare_by_id);
    for (size_t i = 0; i < count; i++) {
        if (!listed[i].id || !listed[i].name)
            add_notice(&finder->set_notices, SCOPE_WHOLE_ONCE, RULE_ANNOTATION_INVALID, NULL,
                       "entry %zu of \"categories\" has no %s", listed[i].base.rank,
                       listed[i].id ? "\"name\" that is text" : "\"id\"");
        listed[i].base.rank = i;
        strings_add(&names, listed[i].name ? listed[i].name : "");
        strings_add(&ids, listed[i].id ? listed[i].id : "");
        buffer_append(&ranked, &listed[i].base, sizeof listed[i].base);
    }
    index->classes = finder_classes(finder, &names, &ids);
    strings_free(&names);
    strings_free(&ids);
    const struct listed_category *last = &listed[count - 1];
    if (last->is_numbered && last->base.key >= (int64_t)count)
        add_note(&finder->set_notices,
                 "The highest category id is %s, and the number of categories %s, so a loader must "
                 "not use the ids as indices. "
                 "shardvet numbers the classes from 0, in the order of their ids.",
                 last->id, grouped(count).text);
    struct coco_category *sorted = (void *)move_to_arena(&finder->search, &ranked);
    if (finder->search.failed || !sorted || !index->classes.count)
        return;
    qsort(sorted, count, sizeof *sorted, compare_by_key);
    for (size_t i = 1, shown = 0; i < count && shown < MAX_STRAYS; i++) {
        if (sorted[i].key == sorted[i - 1].key && sorted[i].key != ABSENT_KEY && ++shown)
            add_whole_finding(&finder->set_notices, RULE_ANNOTATION_INVALID,
                              "the categories \"%.100s\" and \"%.100s\" both have the id %s",
                              index->classes.names[min_u64(sorted[i - 1].rank, sorted[i].rank)],
                              index->classes.names[max_u64(sorted[i - 1].rank, sorted[i].rank)],
                              index->classes.ids[sorted[i].rank]);
    }
    index->categories = sorted;
    index->category_count = count;
}

static void report_habits(const struct coco_listing *listing, uint64_t total)
{
    const uint64_t *with_key = listing->with_key;
    const struct {
        uint64_t count;
        const char *text;
    } habits[] = {
        {listing->with_id_zero, "the id 0, so pycocotools scores a correct detection as a miss"},
        {total - with_key[KEY_AREA], "no \"area\", without which pycocotools' evaluation raises"},
        {total - with_key[KEY_ISCROWD],
         "no \"iscrowd\", without which pycocotools' evaluation raises"},
        {listing->ignored, "\"ignore\" set, so detectron2 refuses the file"},
        {listing->with_outline ? total - listing->with_outline : 0,
         "no \"segmentation\" although others do, so making all masks raises"},
        {10 * listing->crowds > 9 * total && total > 1 ? listing->crowds : 0,
         "\"iscrowd\" set, so trainers skip nearly all objects"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        if (habits[i].count > 0)
            add_whole_finding(&listing->finder->set_notices, RULE_ANNOTATION_FLAW,
                              "%s of the %s annotations %s %s", grouped(habits[i].count).text,
                              grouped(total).text, habits[i].count == 1 ? "has" : "have",
                              habits[i].text);
    }
}

void complete_coco_index(struct coco_listing *listing, struct coco_index *index)
{
    struct search *search = &listing->finder->search;
    const uint64_t *with_key = listing->with_key;
    const size_t images = BUFFER_COUNT(&listing->images, struct coco_image);
    const size_t annotations = BUFFER_COUNT(&listing->annotations, struct coco_annotation);
    const bool has_objects = with_key[KEY_BBOX] || with_key[KEY_SEGMENTATION];
    index->kind = with_key[KEY_SEGMENTS_INFO]                       ? COCO_PANOPTIC
                  : has_objects                                     ? COCO_OBJECTS
                  : !(listing->arrays & 1U << ARRAY_OF_IMAGES)      ? NOT_COCO
                  : with_key[KEY_CAPTION]                           ? COCO_CAPTIONS
                  : !(listing->arrays & 1U << ARRAY_OF_ANNOTATIONS) ? COCO_IMAGES_ALONE
                  : annotations > 0                                 ? COCO_WITHOUT_BOXES
                                                                    : COCO_OBJECTS;
    search->failed |= listing->images.failed || listing->annotations.failed ||
                      listing->categories.failed || listing->image_keys.failed ||
                      listing->annotation_keys.failed || listing->owner_keys.failed;
    if (search->failed || index->kind > COCO_IMAGES_ALONE)
        return;
    if (max_u64(images, annotations) >= INT32_MAX ||
        BUFFER_COUNT(&listing->categories, struct listed_category) > MAX_CLASSES) {
        add_whole_finding(
            &listing->finder->set_notices, RULE_TOO_LARGE,
            "the file has more than the limit of %s categories, or of 2 billion annotations",
            grouped(MAX_CLASSES).text);
        return;
    }
    if (images == 0)
        add_whole_finding(&listing->finder->set_notices, RULE_MISSING_PART,
                          "the file lists no \"images\"");
    index->image_count = images;
    index->annotation_count = images ? annotations : 0;
    link_annotations(listing, index);
    buffer_free(&listing->annotation_keys);
    buffer_free(&listing->owner_keys);
    rank_categories(listing, index);
    if (index->kind == COCO_OBJECTS)
        report_habits(listing, annotations);
    index->images = move_to_arena(search, &listing->images);
    index->annotations = move_to_arena(search, &listing->annotations);
    search->failed |= search->catalog->texts.failed;
}

void coco_listing_free(struct coco_listing *listing)
{
    buffer_free(&listing->images);
    buffer_free(&listing->annotations);
    buffer_free(&listing->categories);
    buffer_free(&listing->image_keys);
    buffer_free(&listing->annotation_keys);
    buffer_free(&listing->owner_keys);
}
