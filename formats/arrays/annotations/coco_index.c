/* Streams a COCO file once, and lists its images, annotations and categories. */
#include "formats/arrays/annotations/coco_listing.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#define WINDOW_STEP (256 * KIB)

enum {
    LONGEST_WORD = 16, /* A scan that fails so close to the window's end may only lack bytes. */
};

struct indexer {
    struct coco_listing listing;
    const struct source *source;
    struct buffer window;
    uint64_t window_offset;
    struct json_scan scan;
    bool has_failed, is_in_annotations;

    /* Each step sets some of these. */
    size_t position;
    bool has_more;
    char bracket;
    struct span key;
    struct coco_members members;
};

int64_t key_of_id(struct span id)
{
    const double number = number_of_value(id);
    return fabs(number) < 0x1p53 && number == floor(number)
               ? (int64_t)number
               : (int64_t)digest_of(id.at, span_size(id), 0).low;
}

static uint64_t offset_of(const struct indexer *indexer, const char *at)
{
    return indexer->window_offset + (uint64_t)(at - (const char *)indexer->window.data);
}

/* Drops what lies before `start`, and reads at least as much as is left. */
static bool move_window(struct indexer *indexer, const char *start)
{
    struct buffer *window = &indexer->window;
    struct search *search = &indexer->listing.finder->search;
    const size_t dropped = window->data ? (size_t)(start - (const char *)window->data) : 0;
    if (dropped > 0)
        memmove(window->data, start, window->size - dropped);
    window->size -= dropped;
    indexer->window_offset += dropped;
    const uint64_t end = indexer->window_offset + window->size;
    const size_t size = min_u64(max_u64(WINDOW_STEP, window->size), indexer->source->size - end);
    uint8_t *room = buffer_reserve(window, size + 1);
    search->failed |= !room;
    if (room && read_at(indexer->source->fd, room, size, indexer->source->start + end) < size)
        search_refuse(search, "cannot read %s: %s", indexer->listing.name,
                      errno ? errno_text(errno).text : "it has become shorter");
    if (search->failed || *search->gathering->dataset->cancelled)
        return false;
    window->size += size;
    room[size] = '\0';
    indexer->scan = json_scan_of(span_of(window->data, 0));
    return true;
}

static uint64_t line_at(const struct indexer *indexer, uint64_t offset)
{
    uint8_t bytes[16 * KIB];
    uint64_t line = 1;
    for (uint64_t at = 0; at < offset; at += sizeof bytes) {
        const size_t count = read_at(indexer->source->fd, bytes, min_u64(sizeof bytes, offset - at),
                                     indexer->source->start + at);
        for (size_t i = 0; i < count; i++)
            line += bytes[i] == '\n';
    }
    return line;
}

static void report_syntax(struct indexer *indexer)
{
    const uint64_t offset = offset_of(indexer, indexer->scan.at);
    const bool is_cut = offset == indexer->source->size;
    add_whole_finding(&indexer->listing.finder->set_notices, is_cut ? RULE_TRUNCATED : RULE_SYNTAX,
                      "the JSON %s in line %s, at byte %s, where it needs %s",
                      is_cut ? "ends" : "is invalid", grouped(line_at(indexer, offset)).text,
                      grouped(offset).text, indexer->scan.expected);
}

/* Runs a step again with more bytes for as long as it reaches the window's end. */
static bool take(struct indexer *indexer, void (*step)(struct indexer *), size_t position)
{
    indexer->position = position;
    while (!indexer->has_failed) {
        const char *start = indexer->scan.at;
        const uint64_t end = indexer->window_offset + indexer->window.size;
        step(indexer);
        if (end == indexer->source->size ||
            offset_of(indexer, indexer->scan.at) + LONGEST_WORD < end) {
            indexer->has_failed = indexer->scan.expected != NULL;
            if (indexer->has_failed)
                report_syntax(indexer);
            return !indexer->has_failed;
        }
        const bool is_too_large = end - offset_of(indexer, start) > MAX_COCO_ELEMENT;
        if (is_too_large)
            add_whole_finding(&indexer->listing.finder->set_notices, RULE_TOO_LARGE,
                              "the value at byte %s has more than the limit of 256 MiB",
                              grouped(offset_of(indexer, start)).text);
        indexer->has_failed = is_too_large || !move_window(indexer, start);
    }
    return false;
}

static void step_into(struct indexer *indexer)
{
    indexer->bracket = scan_peek(&indexer->scan);
    indexer->scan.at +=
        indexer->bracket == '[' || (indexer->bracket == '{' && indexer->position == 0);
}

static void step_to_member(struct indexer *indexer)
{
    indexer->has_more = scan_member(&indexer->scan, indexer->position, &indexer->key);
}

static void step_over_value(struct indexer *indexer)
{
    scan_value(&indexer->scan);
}

static void step_to_end(struct indexer *indexer)
{
    scan_peek(&indexer->scan);
    if (offset_of(indexer, indexer->scan.at) < indexer->source->size)
        scan_fail(&indexer->scan, "the end of the file");
}

static void step_over_element(struct indexer *indexer)
{
    static const char *const keys[COCO_KEYS] = {
        "id",      "image_id", "segmentation", "keypoints", "area",
        "iscrowd", "bbox",     "category_id",  "file_name", "width",
        "height",  "name",     "ignore",       "caption",   "segments_info"};
    struct json_scan *scan = &indexer->scan;
    struct coco_members *members = &indexer->members;
    indexer->has_more = scan_item(scan, indexer->position);
    if (!indexer->has_more)
        return;
    *members = (struct coco_members){.element.offset = offset_of(indexer, scan->at)};
    struct span key;
    const bool is_object = scan_take(scan, '{');
    for (size_t i = 0; is_object && scan_member(scan, i, &key); i++) {
        const size_t found = find_word(key, keys, COCO_KEYS, EXACT_CASE);
        /* The workers check what is skipped here. */
        const struct span value = found == KEY_SEGMENTATION && indexer->is_in_annotations
                                      ? scan_unchecked_value(scan)
                                      : scan_value(scan);
        if (found != NO_WORD)
            members->values[found] = value;
    }
    if (!is_object)
        scan_value(scan);
    members->element.size = (uint32_t)(offset_of(indexer, scan->at) - members->element.offset);
}

static void read_member(struct indexer *indexer)
{
    static void (*const adders[])(struct coco_listing *, const struct coco_members *) = {
        list_coco_image, list_coco_annotation, list_coco_category};
    const size_t array =
        find_word(indexer->key, WORDS("images", "annotations", "categories"), SIZE_MAX, EXACT_CASE);
    if (array != NO_WORD && indexer->listing.arrays & 1U << array) {
        scan_fail(&indexer->scan, "another key, as this one has come before");
        report_syntax(indexer);
        indexer->has_failed = true;
    }
    if (!take(indexer, step_into, 1))
        return;
    if (indexer->bracket != '[') {
        take(indexer, step_over_value, 0);
        return;
    }
    indexer->listing.arrays |= array == NO_WORD ? 0 : 1U << array;
    indexer->is_in_annotations = array == ARRAY_OF_ANNOTATIONS;
    for (size_t i = 0; take(indexer, step_over_element, i) && indexer->has_more; i++) {
        if (array != NO_WORD)
            adders[array](&indexer->listing, &indexer->members);
    }
}

void read_coco_index(struct finder *finder, const char *name, const struct source *source,
                     struct coco_index *index)
{
    struct indexer indexer = {.listing = {.finder = finder, .name = name}, .source = source};
    *index = (struct coco_index){0};
    indexer.has_failed = !move_window(&indexer, NULL);
    if (!indexer.has_failed && text_starts_with(indexer.scan.at, BYTE_ORDER_MARK)) {
        index->start = strlen(BYTE_ORDER_MARK);
        indexer.scan.at += index->start;
        add_whole_finding(&finder->set_notices,
                          finder->search.gathering->dataset->purpose == PURPOSE_CHECK
                              ? RULE_ANNOTATION_INVALID
                              : RULE_ANNOTATION_FLAW,
                          "the file starts with a byte-order mark, which Python's json refuses; "
                          "`shardvet clean` removes it");
    }
    if (!indexer.has_failed && text_starts_with(indexer.scan.at, UTF16LE_MARK)) {
        add_whole_finding(&finder->set_notices, RULE_SYNTAX,
                          "the file is UTF-16, and loaders read it as UTF-8");
        indexer.has_failed = true;
    }
    if (take(&indexer, step_into, 0) && indexer.bracket != '{')
        index->kind = indexer.bracket == '[' ? COCO_RESULTS : NOT_COCO;
    for (size_t i = 0; !index->kind && take(&indexer, step_to_member, i) && indexer.has_more; i++)
        read_member(&indexer);
    if (!index->kind && take(&indexer, step_to_end, 0))
        complete_coco_index(&indexer.listing, index);
    coco_listing_free(&indexer.listing);
    buffer_free(&indexer.window);
}
