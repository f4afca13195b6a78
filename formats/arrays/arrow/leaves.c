#include "formats/arrays/arrow/leaves.h"

#include <stdio.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/hub/conventions.h"

#define FEATURES_KEY "huggingface"

/* The metadata is a count, and then keys and values that each follow their length. */
static json_t *read_features(const char *metadata, struct buffer *notices)
{
    const uint8_t *at = (const uint8_t *)metadata + (metadata ? sizeof(uint32_t) : 0);
    for (uint32_t i = 0; metadata && i < load_le32((const uint8_t *)metadata); i++) {
        const struct span key = span_of(at + sizeof(uint32_t), load_le32(at));
        const struct span value = span_of(key.end + sizeof(uint32_t), load_le32(key.end));
        at = value.end;
        if (!span_is(key, FEATURES_KEY))
            continue;
        json_t *root = json_loadb((const char *)value.at, span_size(value), 0, NULL);
        if (!root)
            add_whole_finding(notices, RULE_BAD_HEADER,
                              "its Hugging Face features are no valid JSON");
        return root;
    }
    return NULL;
}

static struct storage storage_of(const struct ArrowSchema *type)
{
    static const char codes[] = "CcSsIiLlb  e fg"; /* They are in the order of enum dtype. */
    struct storage storage = {STORED_UNKNOWN, DTYPE_U8, .index_dtype = DTYPE_COUNT};
    const char *format = type->format, *code = strchr(codes, format[0]);
    if (type->dictionary) {
        storage = type->dictionary->dictionary ? storage : storage_of(type->dictionary);
        storage.index_dtype = code ? (enum dtype)(code - codes) : DTYPE_I32;
    } else if (code && format[0] && !format[1]) {
        storage.kind = *code == 'b' ? STORED_BITS : STORED_NUMBERS;
        storage.dtype = (enum dtype)(code - codes);
    } else if (format[0] == 't' && format[1] != 'i') {
        storage.kind = STORED_NUMBERS;
        storage.dtype = is_one_of(format, WORDS("tdD", "tts", "ttm")) ? DTYPE_I32 : DTYPE_I64;
    } else if (is_one_of(format, WORDS("u", "U", "vu", "z", "Z", "vz"))) {
        storage.kind = format[0] == 'v'   ? STORED_VIEWS
                       : format[0] >= 'a' ? STORED_BYTES
                                          : STORED_LARGE_BYTES;
        storage.is_text = strpbrk(format, "uU") != NULL;
    } else if (text_starts_with(format, "w:")) {
        storage.size = (uint32_t)strtoul(format + strlen("w:"), NULL, 10);
        storage.kind = storage.size ? STORED_FIXED_BYTES : STORED_UNKNOWN;
    }
    return storage;
}

/* Passes over the lists around a feature. */
static json_t *inner_feature(json_t *feature)
{
    while (json_is_array(feature) ||
           is_one_of(text_at(feature, "_type"), WORDS("List", "LargeList", "Sequence")))
        feature = json_is_array(feature) ? json_array_get(feature, 0)
                                         : json_object_get(feature, "feature");
    return feature;
}

static bool find_file_members(const struct ArrowSchema *type, struct leaf *leaf)
{
    if (type->n_children != 2)
        return false;
    leaf->path_member = strcmp(type->children[1]->name, "path") == 0;
    leaf->bytes_member = !leaf->path_member;
    const struct ArrowSchema *bytes = type->children[leaf->bytes_member];
    const struct ArrowSchema *path = type->children[leaf->path_member];
    leaf->storage = storage_of(bytes);
    leaf->path_storage = storage_of(path);
    /* pandas gives a member that is always null the type of nulls. */
    return strcmp(bytes->name, "bytes") == 0 && strcmp(path->name, "path") == 0 &&
           leaf->storage.kind >= STORED_BYTES && leaf->path_storage.kind >= STORED_BYTES;
}

static void apply_feature(struct leaf *leaf, const json_t *feature)
{
    const char *type = text_at(feature, "_type");
    const json_t *shape = json_object_get(feature, "shape");
    leaf->has_feature = *type != '\0';
    leaf->is_image = leaf->is_file && strcmp(type, "Image") == 0;
    if (strcmp(type, "ClassLabel") == 0 && leaf->storage.kind == STORED_NUMBERS &&
        json_array_size(json_object_get(feature, "names")) > 0)
        leaf->class_names = json_object_get(feature, "names");
    leaf->has_stated_shape =
        text_starts_with(type, "Array") && leaf->rank > 0 && json_array_size(shape) == leaf->rank;
    for (size_t i = 0; leaf->has_stated_shape && i < leaf->rank; i++) {
        const json_t *size = json_array_get(shape, i);
        leaf->shape.dims[leaf->shape.rank++] = json_is_null(size) ? ANY_SIZE : count_of(size);
    }
}

static void add_leaves(struct leaves *leaves, const struct ArrowSchema *type, json_t *feature,
                       const struct leaf *outer)
{
    struct leaf leaf = *outer;
    const char *format = type->format;
    const bool has_room = leaf.step_count < MAX_STEPS && leaf.rank + 1 < MAX_RANK;
    const bool is_struct = strcmp(format, "+s") == 0;
    const bool is_fixed = text_starts_with(format, "+w:");
    feature = inner_feature(feature);
    if (leaf_count(leaves) > MAX_FIELDS || strcmp(format, "n") == 0)
        return;
    leaf.is_file = is_struct && find_file_members(type, &leaf);
    if (has_room && is_struct && !leaf.is_file) {
        leaf.step_count++;
        for (int64_t i = 0; i < type->n_children; i++) {
            const char *member = type->children[i]->name;
            char name[2 * NAME_SIZE];
            snprintf(name, sizeof name, "%s.%s", outer->name, member);
            copy_name(leaf.name, name);
            leaf.steps[outer->step_count] = (struct step){STEP_MEMBER, (uint32_t)i};
            add_leaves(leaves, type->children[i], json_object_get(feature, member), &leaf);
        }
    } else if (has_room && (is_fixed || is_one_of(format, WORDS("+l", "+L", "+m")))) {
        leaf.steps[leaf.step_count++] =
            is_fixed ? (struct step){STEP_FIXED_LIST,
                                     (uint32_t)strtoul(format + strlen("+w:"), NULL, 10)}
                     : (struct step){format[1] == 'L' ? STEP_LARGE_LIST : STEP_LIST, 0};
        leaf.rank++;
        add_leaves(leaves, type->children[0], feature, &leaf);
    } else {
        leaf.storage = leaf.is_file ? leaf.storage : storage_of(type);
        apply_feature(&leaf, feature);
        buffer_append(&leaves->items, &leaf, sizeof leaf);
    }
}

static void report_repeated_class(const struct leaf *leaf, struct buffer *notices)
{
    json_t *seen = json_object();
    for (size_t i = 0; seen && i < json_array_size(leaf->class_names); i++) {
        const json_t *name = json_array_get(leaf->class_names, i);
        if (json_is_string(name) && json_object_get(seen, text_of(name))) {
            add_whole_finding(notices, RULE_REPEATED_NAME,
                              "\"%s\" has the class \"%.200s\" twice, which `datasets` refuses",
                              leaf->name, text_of(name));
            break;
        }
        json_object_set_new_nocheck(seen, text_of(name), json_true());
    }
    json_decref(seen);
}

void find_leaves(struct leaves *leaves, const struct ArrowSchema *schema, struct buffer *notices)
{
    leaves->features = read_features(schema->metadata, notices);
    const json_t *features = json_object_get(json_object_get(leaves->features, "info"), "features");
    for (int64_t i = 0; i < schema->n_children; i++) {
        const struct ArrowSchema *column = schema->children[i];
        struct leaf leaf = {.column = (size_t)i};
        copy_name(leaf.name, column->name);
        add_leaves(leaves, column, json_object_get(features, column->name), &leaf);
    }
    json_t *names = json_object();
    for (size_t i = 0; i < leaf_count(leaves); i++) {
        struct leaf *leaf = leaf_at(leaves, i);
        /* Two columns may have one name, and both must be checked. */
        if (json_object_get(names, leaf->name))
            snprintf(leaf->name + strnlen(leaf->name, NAME_SIZE / 2), NAME_SIZE / 2, "#%zu", i);
        leaves->items.failed |= json_object_set_new_nocheck(names, leaf->name, json_true()) != 0;
        leaves->has_bytes |=
            leaf->is_file || (leaf->storage.kind >= STORED_BYTES &&
                              leaf->storage.kind < STORED_UNKNOWN && !leaf->storage.is_text);
        leaves->may_have_boxes |= is_name_of_boxes(span_of_text(leaf->name));
        if (leaf->class_names)
            report_repeated_class(leaf, notices);
    }
    json_decref(names);
}

void leaves_free(struct leaves *leaves)
{
    buffer_free(&leaves->items);
    json_decref(leaves->features);
}
