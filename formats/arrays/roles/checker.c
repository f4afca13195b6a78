#include "formats/arrays/known_schema.h"
#include "formats/arrays/roles/checks.h"

void checker_begin(struct checker *checker, struct table *table, struct compute *compute,
                   bool keeps_pixels)
{
    checker->table = table;
    checker->compute = compute;
    checker->keeps_pixels = keeps_pixels;
    checker->labels = NULL;
    checker->fields =
        arena_zeros(&table->arena, field_count(&table->schema) * sizeof *checker->fields);
    for (size_t i = 0; checker->fields && i < field_count(&table->schema); i++) {
        struct checked_field *checked = &checker->fields[i];
        checked->field = field_at(&table->schema, i);
        checked->column = table_column(table, i);
        checked->expected = field_expectation(checked->field, table->dataset->options);
    }
}

void check_columns(struct checker *checker)
{
    struct table *table = checker->table;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        struct checked_field *checked = &checker->fields[i];
        if (checked->column->values)
            check_column(checker, checked);
        if (checked->field->role == ROLE_LABEL)
            check_labels(checker, checked);
    }
    if (usable_known_schema(table) && !table->arena.failed)
        usable_known_schema(table)->check_whole(table);
}

void checker_begin_record(struct checker *checker)
{
    checker->image.height = 0;
    histogram_free(&checker->mask_values);
}

void checker_free(struct checker *checker)
{
    image_decoder_free(&checker->decoder);
    buffer_free(&checker->mask_bins);
    histogram_free(&checker->mask_values);
}
