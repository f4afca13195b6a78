/* Reads data.yaml, or Darknet's obj.data. The key `download` is a script, and is never run. */
#include <math.h>
#include <yaml.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/annotations/finder.h"
#include "formats/arrays/annotations/yolo.h"

#define MAX_CONFIG (8 * MIB)

enum {
    MAX_YAML_NESTING = 32,
};

const char *const yolo_split_keys[YOLO_SPLITS] = {"train", "val", "test"};

enum config_key {
    KEY_TRAIN,
    KEY_VAL,
    KEY_TEST,
    KEY_VALIDATION,
    KEY_PATH,
    KEY_NAMES,
    KEY_NC,
    KEY_KPT_SHAPE,
    KEY_FLIP_IDX,
    CONFIG_KEYS,
};

static const char *const key_names[CONFIG_KEYS] = {
    "train", "val", "test", "validation", "path", "names", "nc", "kpt_shape", "flip_idx"};

struct scalar {
    struct yolo_path base;
    bool is_plain; /* It has no quotes, so YAML may take it for a number or a truth value. */
};

/* The scalars of a value: itself, the items of a list, or the keys and values of a map in turn. */
struct config_value {
    struct buffer scalars;
    bool is_present, is_map, is_list;
    bool is_nested; /* It has a deeper list or map, or an alias. */
};

struct config_reader {
    struct finder *finder;
    struct yolo_config *config;
    struct config_value values[CONFIG_KEYS];
    struct buffer notices;
    struct span unread; /* The text from the character `position` on. libyaml counts characters. */
    size_t position;
};

#define report(reader, rule, format, ...)                                                          \
    add_whole_finding(&(reader)->notices, rule, "%s: " format,                                     \
                      finder_title((reader)->finder, (reader)->config->entry), __VA_ARGS__)

static size_t scalar_count(const struct config_value *value)
{
    return BUFFER_COUNT(&value->scalars, struct scalar);
}

static const struct scalar *scalar_at(const struct config_value *value, size_t index)
{
    return &BUFFER_ITEMS(&value->scalars, struct scalar)[index];
}

static const uint8_t *byte_at_mark(struct config_reader *reader, yaml_mark_t mark)
{
    struct span *text = &reader->unread;
    for (; reader->position < mark.index && text->at < text->end; reader->position++) {
        do
            text->at++;
        while (text->at < text->end && (*text->at & 0xc0) == 0x80);
    }
    return text->at;
}

static void add_scalar(struct config_reader *reader, struct config_value *value,
                       const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    const bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && !value->is_list && !value->is_map &&
        is_one_of(text, WORDS("", "~", "null", "None")))
        return;
    const uint8_t *start = byte_at_mark(reader, event->start_mark);
    const struct scalar scalar = {
        {finder_text(reader->finder, "%s", text), {start, byte_at_mark(reader, event->end_mark)}},
        is_plain};
    buffer_append(&value->scalars, &scalar, sizeof scalar);
    value->is_present = true;
}

static struct config_value *begin_value(struct config_reader *reader, const yaml_event_t *key)
{
    const size_t found = key->type == YAML_SCALAR_EVENT
                             ? find_word(span_of(key->data.scalar.value, key->data.scalar.length),
                                         key_names, CONFIG_KEYS, EXACT_CASE)
                             : NO_WORD;
    if (found == NO_WORD)
        return NULL;
    struct config_value *value = &reader->values[found];
    if (value->is_present)
        report(reader, RULE_ANNOTATION_FLAW,
               "line %zu repeats the key `%s`, and replaces its value", key->start_mark.line + 1,
               key_names[found]);
    buffer_free(&value->scalars);
    *value = (struct config_value){0};
    return value;
}

/* Returns false if the text is no YAML. Aliases are not followed. */
static bool parse_yaml(struct config_reader *reader)
{
    yaml_parser_t parser;
    const struct span text = reader->config->text;
    if (!yaml_parser_initialize(&parser))
        return !(reader->finder->search.failed = true);
    yaml_parser_set_input_string(&parser, reader->unread.at,
                                 (size_t)(text.end - reader->unread.at));
    yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
    struct config_value *value = NULL;
    yaml_event_t event;
    bool is_key = true, is_done = false;
    int depth = 0;
    while (!is_done && depth <= MAX_YAML_NESTING && yaml_parser_parse(&parser, &event)) {
        const bool opens =
            event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        const bool is_node =
            opens || event.type == YAML_SCALAR_EVENT || event.type == YAML_ALIAS_EVENT;
        if (is_node && depth == 1 && is_key) {
            value = begin_value(reader, &event);
        } else if (value && event.type == YAML_SCALAR_EVENT && depth <= 2) {
            add_scalar(reader, value, &event);
        } else if (value && is_node) {
            value->is_present = true;
            value->is_nested |= depth > 1 || !opens;
            value->is_map |= depth == 1 && event.type == YAML_MAPPING_START_EVENT;
            value->is_list |= depth == 1 && event.type == YAML_SEQUENCE_START_EVENT;
        }
        is_key ^= is_node && depth == 1;
        depth +=
            opens - (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT);
        is_done = event.type == YAML_DOCUMENT_END_EVENT || event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    reader->finder->search.failed |= parser.error == YAML_MEMORY_ERROR;
    if (parser.error == YAML_READER_ERROR)
        report(reader, RULE_SYNTAX, "byte %zu is no UTF-8 text: %s", parser.problem_offset,
               parser.problem);
    else if (!is_done)
        report(reader, RULE_SYNTAX, "the YAML is invalid in line %zu: %s",
               (parser.problem ? parser.problem_mark : parser.mark).line + 1,
               parser.problem ? parser.problem : "it has more than the limit of 32 levels");
    yaml_parser_delete(&parser);
    return is_done;
}

/* Each line is `key = value`. */
static void parse_darknet(struct config_reader *reader)
{
    for (struct span text = reader->unread, line; span_size(text) > 0;) {
        take_text_line(&text, &line);
        const uint8_t *equals = memchr(line.at, '=', span_size(line));
        if (!equals)
            continue;
        const struct span key = span_trimmed((struct span){line.at, equals});
        const struct span value = span_trimmed((struct span){equals + 1, line.end});
        const struct scalar scalar = {
            .base = {finder_text(reader->finder, "%.*s", (int)span_size(value), value.at), value}};
        const size_t found = span_is(key, "classes") ? KEY_NC
                             : span_is(key, "valid")
                                 ? KEY_VAL
                                 : find_word(key, key_names, KEY_VALIDATION, EXACT_CASE);
        if (span_is(key, "names"))
            reader->config->names_file = scalar.base.text;
        if (found == NO_WORD)
            continue;
        buffer_append(&reader->values[found].scalars, &scalar, sizeof scalar);
        reader->values[found].is_present = true;
    }
}

/* Returns UINT64_MAX unless the scalar is a whole number. */
static uint64_t count_in(const struct config_value *value, size_t index)
{
    uint64_t count;
    return index < scalar_count(value) && parse_count(scalar_at(value, index)->base.text, &count)
               ? count
               : UINT64_MAX;
}

static bool is_taken_for_other_type(const struct scalar *name)
{
    const char *text = name->base.text;
    return name->is_plain &&
           (is_one_of_any_case(text, WORDS("yes", "no", "on", "off", "null", "~", "")) ||
            (text[0] == '0' && text[1] && !text[strspn(text, "01234567")]));
}

/* A map's names are put in the order of its keys. Returns false after an error. */
static bool order_names(struct config_reader *reader, const struct scalar **ordered, size_t *count)
{
    const struct config_value *value = &reader->values[KEY_NAMES];
    const size_t step = 1 + value->is_map, listed = *count;
    for (size_t i = 0; i < listed; i++) {
        const uint64_t number = value->is_map ? count_in(value, 2 * i) : i;
        if (number < listed && ordered[number]) {
            report(reader, RULE_ANNOTATION_FLAW,
                   "`names` has class %zu twice, and the last name counts", (size_t)number);
            --*count;
        }
        if (number < listed)
            ordered[number] = scalar_at(value, step * i + step - 1);
    }
    for (size_t i = 0; i < *count; i++) {
        if (!ordered[i]) {
            report(reader, RULE_ANNOTATION_INVALID,
                   "`names` has %zu classes, and none with the number %zu", *count, i);
            return false;
        }
    }
    return true;
}

static void read_names(struct config_reader *reader)
{
    const struct config_value *value = &reader->values[KEY_NAMES];
    size_t count = scalar_count(value) / (1 + value->is_map);
    if (value->is_nested || !(value->is_list || value->is_map) || count == 0 ||
        count > MAX_CLASSES) {
        report(reader, RULE_ANNOTATION_INVALID, "`names` must be a list or a map of 1 to %s names",
               grouped(MAX_CLASSES).text);
        return;
    }
    const struct scalar **ordered = (const struct scalar **)calloc(count, sizeof(void *));
    struct buffer names = {.failed = !ordered};
    count = ordered && order_names(reader, ordered, &count) ? count : 0;
    for (size_t i = 0; i < count; i++) {
        strings_add(&names, ordered[i]->base.text);
        if (is_taken_for_other_type(ordered[i]))
            report(reader, RULE_ANNOTATION_FLAW,
                   "the name `%s` of class %zu needs quotes, or Python reads it as another value",
                   ordered[i]->base.text, i);
    }
    reader->config->classes = finder_classes(reader->finder, &names, NULL);
    strings_free(&names);
    free((void *)ordered);
}

static void read_classes(struct config_reader *reader)
{
    struct class_list *classes = &reader->config->classes;
    const uint64_t stated = count_in(&reader->values[KEY_NC], 0);
    if (reader->values[KEY_NAMES].is_present)
        read_names(reader);
    else if (!reader->values[KEY_NC].is_present)
        report(reader, RULE_ANNOTATION_INVALID, "%s", "it has neither `names` nor `nc`");
    if (!reader->values[KEY_NC].is_present)
        return;
    if (stated == 0 || stated > MAX_CLASSES)
        report(reader, RULE_ANNOTATION_INVALID, "the number of classes must be from 1 to %s",
               grouped(MAX_CLASSES).text);
    else if (classes->names && classes->count != stated)
        report(reader, RULE_ANNOTATION_INVALID, "`nc` is %zu, and `names` has %zu classes",
               (size_t)stated, classes->count);
    else
        classes->count = stated;
}

static void read_pose(struct config_reader *reader)
{
    const struct config_value *shape = &reader->values[KEY_KPT_SHAPE],
                              *flips = &reader->values[KEY_FLIP_IDX];
    const uint64_t keypoints = count_in(shape, 0), numbers = count_in(shape, 1);
    if (!shape->is_present)
        return;
    if (scalar_count(shape) != 2 || keypoints == 0 || keypoints > MAX_KEYPOINTS ||
        (numbers != 2 && numbers != 3)) {
        report(reader, RULE_ANNOTATION_INVALID,
               "`kpt_shape` must be [K, 2] or [K, 3], with K from 1 to %d", MAX_KEYPOINTS);
        return;
    }
    reader->config->task = (struct yolo_task){.keypoints = keypoints, .keypoint_numbers = numbers};
    if (scalar_count(flips) > 0 && scalar_count(flips) != keypoints)
        report(reader, RULE_ANNOTATION_INVALID,
               "`flip_idx` has %zu entries, and there are %zu keypoints", scalar_count(flips),
               (size_t)keypoints);
}

static void read_paths(struct config_reader *reader)
{
    struct yolo_config *config = reader->config;
    if (scalar_count(&reader->values[KEY_PATH]) > 0)
        config->root = scalar_at(&reader->values[KEY_PATH], 0)->base;
    for (size_t split = 0; split < YOLO_SPLITS; split++) {
        const size_t key =
            split == KEY_VAL && !reader->values[KEY_VAL].is_present ? KEY_VALIDATION : split;
        const struct config_value *value = &reader->values[key];
        for (size_t i = 0; !value->is_map && i < scalar_count(value); i++)
            buffer_append(&config->splits[split], &scalar_at(value, i)->base,
                          sizeof(struct yolo_path));
        reader->finder->search.failed |= config->splits[split].failed;
        if (value->is_nested || value->is_map)
            report(reader, RULE_ANNOTATION_INVALID,
                   "`%s` must be a path or a list of paths, and no alias", key_names[key]);
        else if (!value->is_present && split != KEY_TEST && !config->is_darknet)
            report(reader, RULE_ANNOTATION_FLAW,
                   "it has no `%s`, without which Ultralytics does not train", key_names[split]);
    }
}

bool read_yolo_config(struct finder *finder, struct entry *entry, struct yolo_config *config)
{
    const bool is_named_so = is_one_of_any_case(path_last_part(entry->name),
                                                WORDS("data.yaml", "data.yml", "dataset.yaml"));
    struct config_reader reader = {.finder = finder, .config = config};
    *config =
        (struct yolo_config){.entry = entry, .is_darknet = text_ends_with(entry->name, ".data")};
    if (!is_named_so && (entry->place.size > MAX_CONFIG || entry->damage))
        return false;
    reader.unread = config->text = finder_read(finder, entry, MAX_CONFIG);
    skip_byte_order_mark(&reader.unread);
    if (config->is_darknet)
        parse_darknet(&reader);
    const bool is_parsed = config->is_darknet || parse_yaml(&reader);
    const struct config_value *values = reader.values;
    const bool has_classes = values[KEY_NAMES].is_present || values[KEY_NC].is_present;
    const bool has_splits =
        values[KEY_TRAIN].is_present || values[KEY_VAL].is_present || values[KEY_TEST].is_present;
    const bool is_config = is_parsed ? has_classes + has_splits + is_named_so > 1
                                     : is_named_so || (has_classes && has_splits);
    if (is_config && is_parsed) {
        read_classes(&reader);
        read_pose(&reader);
        read_paths(&reader);
    }
    config->notices = reader.notices;
    for (size_t i = 0; i < CONFIG_KEYS; i++) {
        finder->search.failed |= reader.values[i].scalars.failed;
        buffer_free(&reader.values[i].scalars);
    }
    return is_config;
}

void yolo_config_free(struct yolo_config *config)
{
    notices_free(&config->notices);
    for (size_t i = 0; i < YOLO_SPLITS; i++)
        buffer_free(&config->splits[i]);
}
