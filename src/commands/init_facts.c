/* Spells what a check has understood as options. It knows the data only from the JSON report. */
#include "src/commands/init.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/words.h"

struct finder {
    struct facts *facts;
    const struct array_options *given;
    const json_t *dataset, *stats;
};

static bool was_guessed(const struct finder *finder, const char *name)
{
    const json_t *guessed = json_object_get(finder->dataset, "guessed");
    size_t i = 0;
    while (i < json_array_size(guessed) && strcmp(text_of(json_array_get(guessed, i)), name) != 0)
        i++;
    return i < json_array_size(guessed);
}

/* Returns the first field that has one of the roles, or NULL. */
static const json_t *field_in_role(const struct finder *finder, const char *const *roles)
{
    const json_t *fields = json_object_get(finder->dataset, "fields");
    size_t i = 0;
    while (i < json_array_size(fields) &&
           !is_one_of(text_at(json_array_get(fields, i), "role"), roles))
        i++;
    return json_array_get(fields, i);
}

static void state(struct fact *fact, const char *option, const char *value, const char *meaning)
{
    fact->option = option;
    fact->meaning = meaning;
    strings_add(&fact->values, value);
}

static void find_layouts(const struct finder *finder)
{
    const json_t *layouts = json_object_get(finder->dataset, "layouts");
    for (size_t i = 0; finder->stats && i < json_array_size(layouts); i++) {
        for (enum dataset_layout layout = 0; layout < LAYOUT_MEMORY; layout++) {
            const char *name = layout_texts[layout].name;
            if (strcmp(text_of(json_array_get(layouts, i)), name) == 0 &&
                !(finder->given->dataset_layouts & LAYOUT_BIT(layout)))
                state(&finder->facts->all[FACT_LAYOUT], "dataset-layout", name,
                      was_guessed(finder, "layout")
                          ? "How the files are laid out. This was guessed, so make sure that it is "
                            "right."
                          : "How the files are laid out, as found in the data.");
        }
    }
}

static void find_roles(const struct finder *finder)
{
    const json_t *label = field_in_role(finder, WORDS("label", "target", "mask"));
    const json_t *data = field_in_role(finder, WORDS("data"));
    if (was_guessed(finder, "labels") && !finder->given->label &&
        strcmp(text_at(label, "source"), "field") == 0)
        state(&finder->facts->all[FACT_LABEL], "label", text_at(label, "name"),
              "The column, array or field that holds the labels, by name or index. This was "
              "guessed, so make sure that it is right.");
    if (was_guessed(finder, "data") && data)
        state(&finder->facts->all[FACT_DATA], "data", text_at(data, "name"),
              "The column, array or field that the network reads. This was guessed, so make sure "
              "that it is right.");
}

/* If there are many numbers, of which some are unused and others occur only once, they are like
 * moves or tokens, and more data will bring more of them. */
static bool seems_complete(const json_t *counts)
{
    const size_t few = 32;
    bool has_gap = false, has_single = false;
    for (size_t i = 0; i < json_array_size(counts); i++) {
        has_gap |= count_of(json_array_get(counts, i)) == 0;
        has_single |= count_of(json_array_get(counts, i)) == 1;
    }
    return json_array_size(counts) > 0 && !(json_array_size(counts) > few && has_gap && has_single);
}

static void list_classes(const struct finder *finder, const char *class_list)
{
    const json_t *names = json_object_get(finder->stats, "class_names");
    struct buffer *text = &finder->facts->class_list;
    /* --encoding applies to a list that has no byte-order mark. */
    buffer_print(text, encoding_is_named(&finder->given->encoding) ? BYTE_ORDER_MARK : "");
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(text, "%s\n", text_of(json_array_get(names, i)));
    state(&finder->facts->all[FACT_CLASSES], "class-names", class_list,
          "The classes, one a line, in the order of their numbers. They were guessed from the "
          "data. Add a new class at the end, so that the others keep their numbers.");
}

static void find_classes(const struct finder *finder, const char *class_list)
{
    const json_t *label = field_in_role(finder, WORDS("label"));
    const json_t *counts =
        json_object_get(json_object_get(finder->stats, label ? "label" : "mask"), "counts");
    const bool are_named = strcmp(text_at(label, "type"), "text") == 0;
    finder->facts->has_all_classes = are_named || seems_complete(counts);
    if (are_named && !finder->given->class_names) {
        list_classes(finder, class_list);
    } else if (was_guessed(finder, "classes") && finder->facts->has_all_classes) {
        char count[24];
        snprintf(count, sizeof count, "%" PRIu64,
                 count_at(json_object_get(finder->dataset, "classes"), "count"));
        state(&finder->facts->all[FACT_CLASSES], "classes", count,
              "Labels and mask values must be below this number. It was guessed from the highest "
              "one in the data.");
    }
}

static bool is_expected(const struct array_options *given, const char *name)
{
    size_t i = 0;
    while (i < expectation_count(&given->expectations) &&
           strcmp(expectation_at(&given->expectations, i)->name, name) != 0)
        i++;
    return i < expectation_count(&given->expectations);
}

static void print_expectation(struct buffer *out, const json_t *field, const char *name,
                              bool with_shape)
{
    const json_t *shape = json_object_get(field, "shape");
    const char *type = text_at(field, "type");
    struct buffer rules = {0};
    if (with_shape && json_is_array(shape)) {
        buffer_print(&rules, json_array_size(shape) ? ",shape=" : ",shape=scalar");
        for (size_t i = 0; i < json_array_size(shape); i++)
            buffer_printf(&rules, "%s%" PRIu64, i ? "x" : "", count_of(json_array_get(shape, i)));
    }
    if (!is_one_of(type, WORDS("image", "text")))
        buffer_printf(&rules, ",dtype=%s", type);
    if (strcmp(text_at(field, "role"), "target") == 0)
        buffer_print(&rules, ",range=-inf..inf");
    const char *text = buffer_text(&rules);
    buffer_printf(out, "%s%s%s", name, *text || strpbrk(name, ":=") ? ":" : "", text + !!*text);
    out->failed |= rules.failed;
    buffer_free(&rules);
}

/* A field is named by its role where it has one, so that the config suits other formats too. The
 * baseline covers the fields that are passed over here. */
static void find_field(const struct finder *finder, const json_t *field)
{
    const char *role = text_at(field, "role"), *own_name = text_at(field, "name");
    const bool is_plain = strcmp(role, "plain") == 0;
    const char *name = is_plain ? own_name : role;
    const json_t *tensor = json_object_get(json_object_get(finder->stats, "tensors"), name);
    if (is_one_of(role, WORDS("id", "split", "mask")) ||
        strcmp(text_at(field, "source"), "folder names") == 0 ||
        (is_plain && count_at(tensor, "records") != count_at(finder->stats, "records")) ||
        is_expected(finder->given, name) || is_expected(finder->given, own_name))
        return;
    const bool has_given_shape = finder->given->has_shape && strcmp(role, "data") == 0;
    struct fact *fact = &finder->facts->all[FACT_FIELDS];
    struct buffer text = {0};
    print_expectation(&text, field, name,
                      !has_given_shape && !json_is_null(json_object_get(tensor, "shape")));
    if (config_can_hold("expect", buffer_text(&text)))
        state(fact, "expect", buffer_text(&text),
              "The fields that each record must have, with their shapes and types, as found in the "
              "data. An image's shape is its height and width.");
    fact->values.failed |= text.failed;
    buffer_free(&text);
}

bool facts_from_report(struct facts *facts, const json_t *report, const struct sv_options *given,
                       const char *class_list)
{
    const struct finder finder = {.facts = facts,
                                  .given = &given->arrays,
                                  .dataset = json_object_get(report, "dataset"),
                                  .stats =
                                      json_object_get(json_object_get(report, "stats"), "arrays")};
    const json_t *fields = json_object_get(finder.dataset, "fields");
    find_layouts(&finder);
    find_roles(&finder);
    find_classes(&finder, class_list);
    for (size_t i = 0; i < json_array_size(fields); i++)
        find_field(&finder, json_array_get(fields, i));

    bool has_memory = !facts->class_list.failed;
    for (struct fact *fact = facts->all; fact < facts->all + FACTS; fact++) {
        has_memory &= !fact->values.failed;
        for (size_t i = 0; i < strings_count(&fact->values); i++)
            fact->is_left_out |= !config_can_hold(fact->option, strings_get(&fact->values, i));
    }
    return has_memory;
}

void facts_free(struct facts *facts)
{
    for (size_t i = 0; i < FACTS; i++)
        strings_free(&facts->all[i].values);
    buffer_free(&facts->class_list);
}
