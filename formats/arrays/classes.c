#include "formats/arrays/classes.h"

#include <stdlib.h>

#include "base/text.h"

bool dataset_name_classes(struct dataset *dataset, const struct buffer *names)
{
    dataset->class_numbers = json_object();
    bool has_memory = dataset->class_numbers && !names->failed;
    for (size_t i = 0; has_memory && i < strings_count(names); i++) {
        const char *name = strings_get(names, i);
        strings_add(&dataset->class_names, name);
        has_memory =
            json_object_get(dataset->class_numbers, name) ||
            json_object_set_new_nocheck(dataset->class_numbers, name, json_from_count(i)) == 0;
    }
    return has_memory && !dataset->class_names.failed;
}

/* Returns the text as a UTF-8 string to be freed, or NULL with the cause in `err`. */
static char *decode_class_list(struct span text, const struct text_encoding *given,
                               struct error *err)
{
    size_t mark_size;
    struct text_encoding encoding = encoding_of_text(text, given, &mark_size);
    if (!encoding_is_named(&encoding))
        encoding = UTF8_ENCODING;
    text.at += mark_size;
    struct text_decoder decoder = {0};
    const bool is_valid = decode_to_utf8(&decoder, &encoding, &text);
    char *copy = decoder.text.failed ? NULL : strndup((const char *)text.at, span_size(text));
    text_decoder_free(&decoder);
    if (copy && is_valid && strlen(copy) == span_size(text))
        return copy;
    size_t line = 1;
    for (const char *at = copy; at && *at; at++)
        line += *at == '\n';
    if (copy)
        error_set(err,
                  "line %zu is not %s text; save the file as UTF-8 with a byte-order mark, or name "
                  "its encoding with --encoding",
                  line, encoding.name);
    else
        (void)fail_memory(err);
    free(copy);
    return NULL;
}

bool read_class_names(const uint8_t *text, size_t size, const struct text_encoding *encoding,
                      struct buffer *names, struct error *err)
{
    char *copy = decode_class_list(size ? span_of(text, size) : span_of_text(""), encoding, err);
    if (!copy)
        return false;
    char *rest = NULL;
    for (char *line = strtok_r(copy, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, " \t");
        size_t length = strlen(line);
        while (length > 0 && strchr(" \t", line[length - 1]))
            line[--length] = '\0';
        if (length > 0)
            strings_add(names, line);
    }
    free(copy);
    if (names->failed)
        return fail_memory(err);
    return strings_count(names) > 0 || fail(err, "it names no class");
}

bool class_names_can_be_stored(const struct buffer *names, struct error *err)
{
    for (size_t i = 0; i < strings_count(names); i++) {
        if (!text_is_utf8(strings_get(names, i)))
            return fail(err,
                        "the class name \"%.200s\" is not UTF-8, so shards cannot hold it; rename "
                        "that folder or label in UTF-8, as --encoding does not decode it",
                        strings_get(names, i));
    }
    return true;
}

int64_t dataset_class_number(const struct dataset *dataset, const char *name)
{
    const json_t *number = json_object_get(dataset->class_numbers, name);
    return number ? json_integer_value(number) : -1;
}

uint64_t dataset_classes(const struct dataset *dataset, const struct field *field)
{
    if (dataset->options->classes)
        return dataset->options->classes;
    /* Class folders say nothing about the numbers in a file beside them. */
    const bool map_applies =
        dataset->classes_are_named_by_option ||
        (field->form == FORM_TEXT && !field->lists_numbers) ||
        (field->role >= ROLE_BOX_LABELS && dataset->classes_are_named_by_labels);
    return map_applies && dataset->class_numbers ? strings_count(&dataset->class_names)
                                                 : field->classes;
}

bool prescan_needs_field(const struct dataset *dataset, const struct field *field)
{
    if (field->role == ROLE_BOXES || field->role == ROLE_LABELS)
        return dataset->purpose == PURPOSE_SHARDS || converts_formats(dataset) ||
               (dataset->options->classes && !dataset->trusts_labels);
    if (field->role != ROLE_LABEL)
        return dataset->purpose == PURPOSE_SHARDS && field->form != FORM_DENSE;
    if (dataset->trusts_labels)
        return false;
    return field->form == FORM_TEXT ? !dataset->class_numbers : !dataset_classes(dataset, field);
}

bool prescan_needs_records(const struct dataset *dataset, const struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        if (prescan_needs_field(dataset, field_at(schema, i)))
            return true;
    }
    return false;
}

bool label_is_ignored(const struct field *field, int64_t label)
{
    for (size_t i = 0; i < field->ignored.count; i++) {
        if (field->ignored.values[i] == label)
            return true;
    }
    return false;
}
