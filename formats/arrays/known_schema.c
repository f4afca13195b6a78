#include "formats/arrays/known_schema.h"

const uint8_t *table_numbers(const struct table *table, const char *name, size_t index)
{
    const size_t field = schema_find(&table->schema, name);
    return field == NO_FIELD ? NULL
                             : table_column(table, field)->values +
                                   index * field_size(field_at(&table->schema, field));
}

bool schema_has_only(const struct schema *schema, const struct known_field *known, size_t count,
                     struct error *problem)
{
    size_t present = 0;
    for (const struct known_field *wanted = known; wanted < known + count; wanted++) {
        const size_t index = schema_find(schema, wanted->name);
        if (index == NO_FIELD && wanted->is_optional)
            continue;
        if (index == NO_FIELD)
            return fail(problem, "\"%s\" is missing", wanted->name);
        const struct field *field = field_at(schema, index);
        bool fits = field->form == FORM_DENSE && field->dtype == wanted->dtype &&
                    field->shape.rank == wanted->shape.rank;
        for (size_t i = 0; fits && i < wanted->shape.rank; i++)
            fits =
                wanted->shape.dims[i] == field->shape.dims[i] || wanted->shape.dims[i] == ANY_SIZE;
        if (!fits)
            return fail(problem, "\"%s\" is %s %s, not %s %s", field->name,
                        field->form == FORM_DENSE ? dtype_name(field->dtype) : "a ragged or opaque",
                        shape_text(&field->shape).text, dtype_name(wanted->dtype),
                        shape_text(&wanted->shape).text);
        present++;
    }
    for (size_t i = 0; present < field_count(schema); i++) {
        const char *name = field_at(schema, i)->name;
        size_t at = 0;
        while (at < count && strcmp(known[at].name, name) != 0)
            at++;
        if (at == count || schema_find(schema, name) != i)
            return fail(problem, "\"%s\" does not belong to the format", name);
    }
    return true;
}
