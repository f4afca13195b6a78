#include "formats/arrays/webdataset/webdataset.h"

#include "formats/arrays/schema/role_names.h"

#define KEY_FIELD "__key__"

/* Counts the images whose field is just an extension, and gives the last. */
static size_t count_bare_images(const struct sample *sample, struct item **last)
{
    size_t count = 0;
    for (size_t i = 0; i < item_count(sample); i++) {
        struct item *item = item_at(sample, i);
        if (item->form == FORM_IMAGE && !strchr(item->name, '.')) {
            *last = item;
            count++;
        }
    }
    return count;
}

static struct item_name find_image_field(const struct sample *samples, size_t count)
{
    struct item_name leader = {""};
    size_t lead = 0;
    size_t with_one = 0;
    size_t with_more = 0;
    for (size_t i = 0; i < count; i++) {
        struct item *image = NULL;
        const size_t images = count_bare_images(&samples[i], &image);
        with_more += images > 1;
        if (images != 1)
            continue;
        with_one++;
        leader = lead ? leader : item_name(image);
        lead = item_is_named(image, leader.text) ? lead + 1 : lead - 1;
    }
    return with_one > with_more ? leader : (struct item_name){""};
}

void choose_conventions(struct sample_reader *base, const struct sample *samples, size_t count)
{
    struct webdataset_reader *reader = (struct webdataset_reader *)base;
    reader->image_field = find_image_field(samples, count);
    reader->json_dtypes.label = choose_json_dtype(samples, count, ROLE_LABEL);
    reader->json_dtypes.id = choose_json_dtype(samples, count, ROLE_ID);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < item_count(&samples[i]); j++) {
            if (!item_at(&samples[i], j)->is_unchecked)
                continue;
            add_whole_finding(&base->base.notices, RULE_UNCHECKED,
                              "\"%s\" is no array of plain numbers, so its values are not checked",
                              item_name(item_at(&samples[i], j)).text);
            return;
        }
    }
}

static const char *hint_of(struct sample *sample, const char *field, struct field_type type)
{
    if (type.prefix_length > 0)
        return arena_copy(sample->arena, field, type.prefix_length);
    return type.content == CONTENT_IMAGE ? "image" : type.content == CONTENT_NPY ? "data" : NULL;
}

static void add_member(struct sample *sample, const struct sample_member *member)
{
    const char *written = member->name + key_length(member->name) + 1;
    char *field = arena_copy(sample->arena, written, strlen(written));
    if (!field)
        return;
    for (char *at = field; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    struct item item = {
        .name = field,
        .name_size = strlen(field),
        .hint = hint_of(sample, field, type_of_field(field)),
        .form = FORM_TEXT,
        .cell = {.bytes = member->data, .size = member->size, .name = member->name}};
    if (is_resource_fork(member->name))
        refuse_item(sample, &item, RULE_LITTER,
                    "%.200s is macOS metadata; loaders take it for a sample, which separates the "
                    "members around it",
                    member->name);
    else if (member->problem)
        refuse_item(sample, &item, member->rule, "%.200s: %s", member->name, member->problem);
    if (sample_find(sample, field))
        sample_report(sample, RULE_REPEATED_NAME, "the field \"%.200s\" comes twice", field);
    else
        sample_add(sample, &item);
}

static bool is_label(const struct sample *sample, const struct item *item)
{
    const char *choice = sample->dataset->options->label;
    return choice ? item_is_named(item, choice)
                  : label_hint(item->hint ? item->hint : item->name) == CLEAR_LABEL;
}

static void decode(struct sample *sample, size_t index, struct json_dtypes json_dtypes)
{
    struct item *item = item_at(sample, index);
    const struct field_type type = type_of_field(item->name);
    if (type.is_gzipped && !item->is_refused)
        inflate_item(sample, item);
    item->form = type.content == CONTENT_IMAGE ? FORM_IMAGE : FORM_TEXT;
    if (item->is_refused || type.content == CONTENT_IMAGE || type.content == CONTENT_PICKLE)
        return;
    if (type.content == CONTENT_NUMBER)
        decode_number(sample, item);
    else if (type.content == CONTENT_JSON)
        decode_json(sample, item, json_dtypes);
    else if (type.content == CONTENT_NPY)
        decode_npy(sample, item);
    else if (!(is_label(sample, item) && try_number(sample, item)) && type.content == CONTENT_TEXT)
        decode_text(sample, item);
}

void parse_members(const struct sample_reader *base, struct framed record, struct sample *sample)
{
    const struct webdataset_reader *reader = (const struct webdataset_reader *)base;
    const char *image_field = reader->image_field.text;
    for (struct sample_member member; take_member(&record, &member);) {
        if (!sample->key)
            sample->key = arena_copy(sample->arena, member.name, key_length(member.name));
        add_member(sample, &member);
    }
    const size_t count = item_count(sample);
    for (size_t i = 0; i < count && !sample->is_discarded && !sample->arena->failed; i++)
        decode(sample, i, reader->json_dtypes);
    if (sample->is_discarded || sample->arena->failed)
        return;

    struct item *image = NULL;
    if (*image_field && count_bare_images(sample, &image) == 1) {
        image->name = image_field;
        image->name_size = strlen(image_field);
    }
    /* If a tar has all its labels first, the inferred schema has no other field to miss. */
    if (count == 1 && item_is_named(item_at(sample, 0), "cls") &&
        is_label(sample, item_at(sample, 0)))
        sample_report(sample, RULE_MISSING_PART,
                      "it has nothing but its label; a sample's members must be adjacent");
    const char *id = sample->dataset->options->id;
    if (id && strcmp(id, KEY_FIELD) == 0)
        sample_add(sample, &(struct item){KEY_FIELD, strlen(KEY_FIELD), .form = FORM_TEXT,
                                          .cell = {(const uint8_t *)sample->key,
                                                   .size = strlen(sample->key)}});
}
