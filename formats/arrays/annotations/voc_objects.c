/* Reads one XML file of Pascal VOC. Only direct children count, because a `part` of an object has
 * a name and a box of its own. A file that declares an entity is refused. */
#include <expat.h>
#include <math.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/annotations/voc.h"
#include "formats/arrays/csv/decimals.h"

enum {
    MAX_XML_NESTING = 64,
    MAX_VALUE_SIZE = 1024,
    TRACKED_DEPTH = 4,
};

/* The first four are in the order of enum box_side. */
enum element {
    ELEMENT_XMIN,
    ELEMENT_YMIN,
    ELEMENT_XMAX,
    ELEMENT_YMAX,
    ELEMENT_WIDTH,
    ELEMENT_HEIGHT,
    ELEMENT_NAME,
    ELEMENT_DIFFICULT,
    ELEMENT_FILENAME,
    ELEMENT_BNDBOX,
    ELEMENT_SIZE,
    ELEMENT_OBJECT,
    ELEMENT_ANNOTATION,
    ELEMENT_OTHER,
    NO_ELEMENT,
};

static const struct {
    const char *name;
    enum element parent;
} elements[ELEMENT_OTHER] = {
    {"xmin", ELEMENT_BNDBOX},   {"ymin", ELEMENT_BNDBOX},      {"xmax", ELEMENT_BNDBOX},
    {"ymax", ELEMENT_BNDBOX},   {"width", ELEMENT_SIZE},       {"height", ELEMENT_SIZE},
    {"name", ELEMENT_OBJECT},   {"difficult", ELEMENT_OBJECT}, {"filename", ELEMENT_ANNOTATION},
    {"bndbox", ELEMENT_OBJECT}, {"size", ELEMENT_ANNOTATION},  {"object", ELEMENT_ANNOTATION},
    {"annotation", NO_ELEMENT},
};

struct xml_reader {
    const struct annotated_record *record;
    XML_Parser parser;
    const char *refusal;
    enum element open[TRACKED_DEPTH + 1]; /* The first stands for the outside of the root. */
    int depth;
    char value[MAX_VALUE_SIZE];
    size_t value_size;
    struct object object;
    struct buffer *objects;
    bool has_root, has_fractional_size;
};

static enum element current(const struct xml_reader *reader)
{
    return reader->depth <= TRACKED_DEPTH ? reader->open[reader->depth] : ELEMENT_OTHER;
}

static void stop(struct xml_reader *reader, const char *refusal)
{
    reader->refusal = refusal;
    XML_StopParser(reader->parser, XML_FALSE);
}

static const uint8_t *position(const struct xml_reader *reader)
{
    return reader->record->list->text.at + XML_GetCurrentByteIndex(reader->parser);
}

static void begin_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct xml_reader *reader = context;
    enum element element = 0;
    while (element < ELEMENT_OTHER && (elements[element].parent != current(reader) ||
                                       strcmp(elements[element].name, name) != 0))
        element++;
    if (++reader->depth > MAX_XML_NESTING)
        stop(reader, "it has more than the limit of 64 levels");
    if (reader->depth <= TRACKED_DEPTH)
        reader->open[reader->depth] = element;
    reader->value_size = 0;
    reader->has_root |= element == ELEMENT_ANNOTATION;
    if (element == ELEMENT_OBJECT)
        reader->object = (struct object){.box = {NAN, NAN, NAN, NAN},
                                         .label = NO_CLASS,
                                         .line = XML_GetCurrentLineNumber(reader->parser),
                                         .stored.at = position(reader)};
}

static void add_text(void *context, const char *text, int size)
{
    struct xml_reader *reader = context;
    if (current(reader) >= ELEMENT_BNDBOX)
        return;
    if ((size_t)size > sizeof reader->value - reader->value_size) {
        stop(reader, "a value has more than the limit of 1,024 bytes");
        return;
    }
    memcpy(reader->value + reader->value_size, text, (size_t)size);
    reader->value_size += (size_t)size;
}

static void end_object(struct xml_reader *reader)
{
    reader->object.stored.end = position(reader) + XML_GetCurrentByteCount(reader->parser);
    if (BUFFER_COUNT(reader->objects, struct object) <= MAX_OBJECTS)
        buffer_append(reader->objects, &reader->object, sizeof reader->object);
}

static void end_element(void *context, const char *name)
{
    (void)name;
    struct xml_reader *reader = context;
    struct object_list *list = reader->record->list;
    struct arena *arena = &reader->record->table->arena;
    const enum element element = current(reader);
    const struct span value = span_trimmed(span_of(reader->value, reader->value_size));
    double number = NAN;
    if (element < ELEMENT_BNDBOX &&
        !read_decimal_between((const char *)value.at, (const char *)value.end, &number))
        number = NAN;
    reader->depth--;
    if (element <= ELEMENT_YMAX)
        reader->object.box[element] = number;
    if (element == ELEMENT_WIDTH || element == ELEMENT_HEIGHT) {
        *(element == ELEMENT_WIDTH ? &list->width : &list->height) = isfinite(number) ? number : 0;
        reader->has_fractional_size |= memchr(value.at, '.', span_size(value)) != NULL;
    }
    if (element == ELEMENT_NAME && !reader->object.name && span_size(value) > 0)
        reader->object.name = arena_copy(arena, value.at, span_size(value));
    if (element == ELEMENT_FILENAME)
        list->image_name = arena_copy(arena, value.at, span_size(value));
    if (element == ELEMENT_DIFFICULT &&
        (number > 0 || find_word(value, WORDS("true"), 1, ANY_CASE) == 0))
        reader->object.flags |= OBJECT_IS_DIFFICULT;
    if (element == ELEMENT_OBJECT)
        end_object(reader);
}

static void refuse_entity(void *context, const char *name, int is_parameter, const char *value,
                          int size, const char *base, const char *system_id, const char *public_id,
                          const char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)size, (void)base, (void)system_id,
        (void)public_id, (void)notation;
    stop(context, "it declares an entity, which shardvet never expands");
}

/* VOC counts pixels from 1, and includes both ends. */
static void check_object(const struct annotated_record *record, struct object *object)
{
    double *box = object->box;
    if (!object->name)
        refuse_object(record, object, "it has no <name>");
    for (size_t side = 0; side < BOX_SIDES; side++) {
        if (!isfinite(box[side]))
            refuse_object(record, object, "its <bndbox> has no <%s> that is a finite number",
                          elements[side].name);
        else if (box[side] < 0)
            warn_of_object(record, object,
                           "its <%s> is %g, and a negative one makes the loss NaN in some trainers",
                           elements[side].name, box[side]);
    }
    record->list->traits |= box[BOX_LEFT] == 0 || box[BOX_TOP] == 0 ? COUNTS_FROM_ZERO : 0;
    box[BOX_LEFT]--;
    box[BOX_TOP]--;
}

static void take_objects(const struct xml_reader *reader)
{
    const struct annotated_record *record = reader->record;
    struct object_list *list = record->list;
    struct object *objects = make_objects(record, BUFFER_COUNT(reader->objects, struct object));
    if (!(list->width > 0 && list->height > 0))
        refuse_object(record, NULL, "it has no <size> with a <width> and a <height> above 0");
    else if (reader->has_fractional_size)
        warn_of_object(record, NULL, "its <size> has a decimal point, which detectron2 refuses");
    for (size_t i = 0; objects && i < list->count; i++) {
        objects[i] = BUFFER_ITEMS(reader->objects, struct object)[i];
        check_object(record, &objects[i]);
    }
}

bool read_voc_objects(const struct annotated_record *record, const struct source *source,
                      struct error *err)
{
    (void)source;
    struct object_list *list = record->list;
    struct xml_reader reader = {.record = record,
                                .parser = XML_ParserCreate(NULL),
                                .open = {NO_ELEMENT},
                                .objects = &record->table->stored};
    if (!reader.parser)
        return fail_memory(err);
    list->are_named = true;
    list->least_size = 1;
    list->traits |= HAS_ATTRIBUTES;
    reader.objects->size = 0;
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(reader.parser, add_text);
    XML_SetEntityDeclHandler(reader.parser, refuse_entity);
    XML_Parse(reader.parser, (const char *)list->text.at, (int)span_size(list->text), XML_TRUE);
    const enum XML_Error error = XML_GetErrorCode(reader.parser);
    if (error)
        refuse_object(record, NULL, "the XML is invalid in line %lu: %s%s",
                      (unsigned long)XML_GetCurrentLineNumber(reader.parser),
                      reader.refusal ? reader.refusal : XML_ErrorString(error),
                      error == XML_ERROR_INVALID_TOKEN
                          ? "; it may have a bare &, or text that is not UTF-8"
                          : "");
    else if (!reader.has_root)
        refuse_object(record, NULL, "its root element is not <annotation>");
    else
        take_objects(&reader);
    XML_ParserFree(reader.parser);
    return (error != XML_ERROR_NO_MEMORY && !reader.objects->failed) || fail_memory(err);
}
