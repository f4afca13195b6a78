#include "formats/arrays/webdataset/webdataset.h"

#include "formats/arrays/npy/sample_item.h"
#include "formats/arrays/schema/role_names.h"

#define KEY_FIELD "__key__"

void choose_conventions(const struct item_counts *counts, const struct array_options *options,
                        struct conventions *conventions)
{
    (void)options;
    conventions->label_dtype = choose_json_dtype(counts, ROLE_LABEL);
    conventions->id_dtype = choose_json_dtype(counts, ROLE_ID);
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

static bool may_be_numbered_label(const struct sample *sample, const struct item *item)
{
    if (!is_label(sample, item))
        return false;
    const struct expectation *expected =
        field_expectation_named(item->name, sample->dataset->options);
    return !expected || !expected->is_text;
}

static void decode(struct sample *sample, size_t index, const struct conventions *conventions)
{
    struct item *item = item_at(sample, index);
    const struct field_type type = type_of_field(item->name);
    if (type.is_gzipped && !item->is_refused)
        inflate_item(sample, item);
    item->form = type.content == CONTENT_IMAGE ? FORM_IMAGE : FORM_TEXT;
    item->is_bare_image = item->form == FORM_IMAGE && !strchr(item->name, '.');
    sample->bare_images += item->is_bare_image;
    if (item->is_refused || type.content == CONTENT_IMAGE || type.content == CONTENT_PICKLE)
        return;
    if (type.content == CONTENT_NUMBER)
        decode_number(sample, item);
    else if (type.content == CONTENT_JSON)
        decode_json(sample, item, conventions);
    else if (type.content == CONTENT_NPY)
        decode_npy(sample, item);
    else if (!(may_be_numbered_label(sample, item) && try_number(sample, item)) &&
             type.content == CONTENT_TEXT)
        decode_text(sample, item);
}

void parse_members(const struct sample_reader *base, struct framed record, struct sample *sample)
{
    for (struct sample_member member; take_member(&record, &member);) {
        if (!sample->key)
            sample->key = arena_copy(sample->arena, member.name, key_length(member.name));
        add_member(sample, &member);
    }
    const size_t count = item_count(sample);
    for (size_t i = 0; i < count && !sample->is_discarded && !sample->arena->failed; i++)
        decode(sample, i, &base->inferred.conventions);
    if (sample->is_discarded || sample->arena->failed)
        return;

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
