/* Hashes records' values, so that equal ones agree whatever their dtype, layout or file format. */
#include "formats/arrays/known_schema.h"
#include "formats/arrays/table_check.h"

/* As bytes if they all fit, else as the widest of their kind. */
static struct numbers widened(struct inspection *inspection, struct numbers numbers)
{
    const enum dtype choices[] = {DTYPE_U8, dtype_is_float(numbers.dtype) ? DTYPE_F64 : DTYPE_I64};
    for (size_t i = 0; i < COUNT_OF(choices) && numbers.dtype != choices[i]; i++) {
        uint8_t *room =
            buffer_reuse(&inspection->pictures[0], numbers.count * dtype_size(choices[i]));
        if (room &&
            numeric_cast(inspection->compute, numbers, 1, choices[i], room) == numbers.count)
            return (struct numbers){choices[i], room, numbers.count};
    }
    return numbers;
}

static struct digest digest_value(struct inspection *inspection, const struct chore *chore,
                                  size_t index, const struct value *value)
{
    const struct field *field = chore->field;
    struct identity *identity = &inspection->identities[index];
    struct numbers numbers = widened(inspection, value->numbers);
    if (chore->is_input) {
        identity->values += (uint32_t)numbers.count;
        identity->has_fractions |= dtype_is_float(numbers.dtype);
    }
    const size_t width = dtype_size(numbers.dtype);
    const struct geometry geometry = shape_geometry(&value->shape);
    if (field->form != FORM_IMAGE && field_is_picture(field) && geometry.is_picture &&
        geometry.channels_first && geometry.channels > 1) {
        uint8_t *room = buffer_reuse(&inspection->pictures[1], numbers.count * width);
        if (room)
            transpose(numbers.bytes, geometry.channels, geometry.height * geometry.width, width,
                      room);
        numbers.bytes = room ? room : numbers.bytes;
    }
    inspection->table->arena.failed |=
        inspection->pictures[0].failed || inspection->pictures[1].failed;
    return digest_of(numbers.bytes, numbers.count * width,
                     width + 16 * dtype_is_float(numbers.dtype));
}

static bool is_input(const struct schema *schema, const struct field *field)
{
    for (const char *const *name = schema->domain ? schema->domain->inputs : NULL; name && *name;
         name++) {
        if (strcmp(*name, field->title) == 0)
            return true;
    }
    if (schema->domain)
        return false;
    return schema_find_role(schema, ROLE_DATA) == NO_FIELD ? field->role == ROLE_PLAIN
                                                           : field->role == ROLE_DATA;
}

/* Sums do not depend on the order of the fields. */
static void add_digest(struct digest *sum, struct digest digest)
{
    *sum = (struct digest){sum->low + digest.low, sum->high + digest.high};
}

static void add_field(struct inspection *inspection, const struct chore *chore, size_t index,
                      struct digest digest)
{
    const struct field *field = chore->field;
    struct identity *identity = &inspection->identities[index];
    digest = digest_join(chore->title_digest, digest);
    add_digest(&identity->whole, digest);
    if (chore->is_input)
        add_digest(&identity->input, digest);
    if (field->role == ROLE_LABEL && inspection->has_pictures)
        identity->label = digest.low | 1;
}

void identify_value(struct inspection *inspection, const struct chore *chore, size_t index,
                    const struct value *value)
{
    const struct cell *cell = chore->column->cells ? &chore->column->cells[index] : NULL;
    if (chore->field->role == ROLE_ID || chore->field->role == ROLE_SPLIT)
        return;
    /* An image that cannot be decoded here is known by its file. */
    if (value->numbers.bytes)
        add_field(inspection, chore, index, digest_value(inspection, chore, index, value));
    else if (cell)
        add_field(inspection, chore, index, digest_of(cell->bytes, cell->size, 0));
}

void begin_identities(struct inspection *inspection)
{
    struct table *table = inspection->table;
    const size_t data = schema_find_role(&table->schema, ROLE_DATA);
    const struct field *picture = data == NO_FIELD ? NULL : field_at(&table->schema, data);
    inspection->identities =
        arena_zeros(&table->arena, table->count * sizeof *inspection->identities);
    inspection->has_pictures =
        picture && (picture->form == FORM_IMAGE || field_is_picture(picture));
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        struct chore *chore = &inspection->chores[i];
        chore->is_input = is_input(&table->schema, chore->field);
        chore->title_digest = digest_of(chore->field->title, strlen(chore->field->title), 0);
    }
}

static void identify_label(struct inspection *inspection, const struct chore *chore, size_t index)
{
    const struct cell *name = chore->column->cells ? &chore->column->cells[index] : NULL;
    if (inspection->labels && !label_is_ignored(chore->field, inspection->labels[index]))
        add_field(inspection, chore, index,
                  digest_of(&inspection->labels[index], sizeof(int64_t), 0));
    else if (!inspection->labels && name && name->bytes)
        add_field(inspection, chore, index, digest_of(name->bytes, name->size, 1));
}

void identify_table(const struct conversion *conversion, struct identity *identities)
{
    const struct table *table = conversion->selection.records.decoded;
    const struct domain *domain = table->schema.domain;
    struct inspection *inspection = table->inspection;
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    for (size_t i = 0; i < conversion->selection.records.count; i++) {
        const bool is_kept = selection_keeps(&conversion->selection, i);
        for (const struct chore *chore = inspection->chores;
             is_kept && chore < inspection->chores + field_count(&table->schema); chore++) {
            if (chore->field->role == ROLE_LABEL) {
                identify_label(inspection, chore, i);
            } else if (chore->column->values) {
                const struct value value = dense_value(chore, i);
                identify_value(inspection, chore, i, &value);
            }
        }
        uint64_t game[2];
        identities[i] = inspection->identities[i];
        identities[i].is_picture = inspection->has_pictures;
        identities[i].split_rank =
            split_field == NO_FIELD ? RANK_UNKNOWN
                                    : (uint8_t)split_rank(table_split(table, split_field, i).text);
        identities[i].game = conversion->source->traits.keeps_games ? 0 : NO_GAME;
        identities[i].starts_game =
            is_kept && domain && domain->starts_game && domain->starts_game(table, i);
        if (is_kept && domain && domain->game_id && domain->game_id(table, i, game))
            identities[i].game_hash = digest_of(game, sizeof game, 0).low | 1;
    }
    conversion->scratch->failed |= table->arena.failed;
}
