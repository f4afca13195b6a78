/* The rules about a record's list of labels. It is a list of numbers, a text such as "3 7" or
 * "haze|road", or a row that has 0 or 1 for each class. */
#include <math.h>

#include "base/numbers.h"
#include "formats/arrays/roles/checks.h"

struct list_check {
    struct checker *checker;
    struct table *table;
    const struct field *field;
    size_t index;
};

static void add_number(const struct list_check *check, int64_t label)
{
    check_class_number(check->table, check->index, check->field, "label", label);
    buffer_append(&check->checker->listed_labels, &label, sizeof label);
}

static void add_word(const struct list_check *check, struct span word)
{
    struct table *table = check->table;
    const char *name = arena_copy(&table->arena, word.at, span_size(word));
    double number;
    if (!name)
        return;
    if (check->field->lists_numbers && parse_real(name, &number) && is_whole_label(number))
        add_number(check, (int64_t)number);
    else if (check->field->lists_numbers)
        table_fault(table, check->index, FAULT_NO_CLASS,
                    "the list of labels has \"%.100s\", and the others have whole numbers", name);
    else if (!table->dataset->class_numbers)
        buffer_append(&check->checker->listed_names, (const void *)&name, sizeof name);
    else if (dataset_class_number(table->dataset, name) >= 0)
        add_number(check, dataset_class_number(table->dataset, name));
    else
        table_fault(table, check->index, FAULT_NO_CLASS, "\"%.200s\" is not among the class names",
                    name);
}

static void add_from_row(const struct list_check *check, struct numbers row)
{
    for (size_t i = 0; i < row.count; i++) {
        const double number = numeric_value(row, i);
        if (number == 1)
            add_number(check, (int64_t)i);
        else if (number != 0 && isfinite(number))
            table_fault(check->table, check->index, FAULT_NO_CLASS,
                        "the class \"%.200s\" has %g, and must have 0 or 1",
                        text_of(json_array_get(check->table->schema.class_names, i)), number);
    }
}

void check_label_list(struct checker *checker, const struct checked_field *checked, size_t index,
                      struct value *value)
{
    const struct list_check check = {checker, checker->table, checked->field, index};
    const struct numbers numbers = value->numbers;
    if (checked->field->form == FORM_DENSE)
        add_from_row(&check, numbers);
    for (size_t i = 0; checked->field->form == FORM_LIST && i < numbers.count; i++) {
        const double number = numeric_value(numbers, i);
        add_number(&check, is_whole_label(number) ? (int64_t)number : -1);
    }
    struct span text = span_of(numbers.bytes, numbers.count), word;
    while (checked->field->form == FORM_TEXT &&
           take_listed_label(&text, checked->field->list_separator, &word))
        add_word(&check, word);
    const struct buffer *labels = &checker->listed_labels;
    checker->table->arena.failed |= labels->failed || checker->listed_names.failed;
    const size_t count = BUFFER_COUNT(labels, int64_t);
    if (checker->listed_names.size == 0)
        *value = (struct value){
            .numbers = {DTYPE_I64, count ? labels->data : (const uint8_t *)"", count},
            .shape = {1, {count}}};
}
