/* Hashes records' values, so that equal ones agree whatever their dtype, layout or file format. */
#include "base/words.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/table_check.h"

/* As bytes if they all fit, else as the widest of their kind. */
static struct numbers widened(struct table_check *table_check, struct numbers numbers)
{
    const enum dtype choices[] = {DTYPE_U8, dtype_is_float(numbers.dtype) ? DTYPE_F64 : DTYPE_I64};
    for (size_t i = 0; i < COUNT_OF(choices) && numbers.dtype != choices[i]; i++) {
        uint8_t *room =
            buffer_reuse(&table_check->pictures[0], numbers.count * dtype_size(choices[i]));
        if (room &&
            numeric_cast(table_check->compute, numbers, 1, choices[i], room) == numbers.count)
            return (struct numbers){choices[i], room, numbers.count};
    }
    return numbers;
}

static struct digest digest_value(struct table_check *table_check,
                                  const struct field_state *field_state, size_t index,
                                  const struct value *value)
{
    const struct field *field = field_state->field;
    struct record_hash *record_hash = &table_check->hashes[index];
    struct numbers numbers = widened(table_check, value->numbers);
    if (field_state->is_input) {
        record_hash->values += (uint32_t)numbers.count;
        record_hash->has_fractions |= dtype_is_float(numbers.dtype);
    }
    const size_t width = dtype_size(numbers.dtype);
    const struct geometry geometry = shape_geometry(&value->shape);
    if (field->form != FORM_IMAGE && field_is_picture(field) && geometry.is_picture &&
        geometry.channels_first && geometry.channels > 1) {
        uint8_t *room = buffer_reuse(&table_check->pictures[1], numbers.count * width);
        if (room)
            transpose(numbers.bytes, geometry.channels, geometry.height * geometry.width, width,
                      room);
        numbers.bytes = room ? room : numbers.bytes;
    }
    table_check->table->arena.failed |=
        table_check->pictures[0].failed || table_check->pictures[1].failed;
    return digest_of(numbers.bytes, numbers.count * width,
                     width + 16 * dtype_is_float(numbers.dtype));
}

static bool is_input(const struct schema *schema, const struct field *field)
{
    if (schema->known_schema)
        return schema->known_schema->inputs &&
               is_one_of(field->title, schema->known_schema->inputs);
    return schema_find_role(schema, ROLE_DATA) == NO_FIELD ? field->role == ROLE_PLAIN
                                                           : field->role == ROLE_DATA;
}

/* Sums do not depend on the order of the fields. */
static void add_digest(struct digest *sum, struct digest digest)
{
    *sum = (struct digest){sum->low + digest.low, sum->high + digest.high};
}

static void add_field(struct table_check *table_check, const struct field_state *field_state,
                      size_t index, struct digest digest)
{
    const struct field *field = field_state->field;
    struct record_hash *record_hash = &table_check->hashes[index];
    digest = digest_join(field_state->title_digest, digest);
    add_digest(&record_hash->whole, digest);
    if (field_state->is_input)
        add_digest(&record_hash->input, digest);
    if (field->role == ROLE_LABEL && table_check->has_pictures)
        record_hash->label = digest.low | 1;
}

void identify_value(struct table_check *table_check, const struct field_state *field_state,
                    size_t index, const struct value *value)
{
    const struct cell *cell =
        field_state->column->cells ? &field_state->column->cells[index] : NULL;
    if (field_state->field->role == ROLE_ID || field_state->field->role == ROLE_SPLIT)
        return;
    /* An image that cannot be decoded here is known by its file. */
    if (value->numbers.bytes)
        add_field(table_check, field_state, index,
                  digest_value(table_check, field_state, index, value));
    else if (cell)
        add_field(table_check, field_state, index, digest_of(cell->bytes, cell->size, 0));
}

void begin_hashes(struct table_check *table_check)
{
    struct table *table = table_check->table;
    const size_t data = schema_find_role(&table->schema, ROLE_DATA);
    const struct field *picture = data == NO_FIELD ? NULL : field_at(&table->schema, data);
    table_check->hashes = arena_zeros(&table->arena, table->count * sizeof *table_check->hashes);
    table_check->has_pictures =
        picture && (picture->form == FORM_IMAGE || field_is_picture(picture));
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        struct field_state *field_state = &table_check->field_states[i];
        field_state->is_input = is_input(&table->schema, field_state->field);
        field_state->title_digest =
            digest_of(field_state->field->title, strlen(field_state->field->title), 0);
    }
}

static void identify_label(struct table_check *table_check, const struct field_state *field_state,
                           size_t index)
{
    const struct cell *name =
        field_state->column->cells ? &field_state->column->cells[index] : NULL;
    if (table_check->labels && !label_is_ignored(field_state->field, table_check->labels[index]))
        add_field(table_check, field_state, index,
                  digest_of(&table_check->labels[index], sizeof(int64_t), 0));
    else if (!table_check->labels && name && name->bytes)
        add_field(table_check, field_state, index, digest_of(name->bytes, name->size, 1));
}

void identify_table(const struct conversion *conversion, struct record_hash *hashes)
{
    const struct table *table = conversion->selection.records.decoded;
    const struct known_schema *known_schema = table->schema.known_schema;
    struct table_check *table_check = table->table_check;
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    for (size_t i = 0; i < conversion->selection.records.count; i++) {
        const bool is_kept = selection_keeps(&conversion->selection, i);
        for (const struct field_state *field_state = table_check->field_states;
             is_kept && field_state < table_check->field_states + field_count(&table->schema);
             field_state++) {
            if (field_state->field->role == ROLE_LABEL) {
                identify_label(table_check, field_state, i);
            } else if (field_state->column->values) {
                const struct value value = dense_value(field_state, i);
                identify_value(table_check, field_state, i, &value);
            }
        }
        uint64_t game[2];
        hashes[i] = table_check->hashes[i];
        hashes[i].is_picture = table_check->has_pictures;
        hashes[i].split_rank = split_field == NO_FIELD
                                   ? RANK_UNKNOWN
                                   : (uint8_t)split_rank(table_split(table, split_field, i).text);
        hashes[i].game = conversion->source->traits.keeps_games ? 0 : NO_GAME;
        hashes[i].starts_game = is_kept && known_schema && known_schema->starts_game &&
                                known_schema->starts_game(table, i);
        if (is_kept && known_schema && known_schema->game_id &&
            known_schema->game_id(table, i, game))
            hashes[i].game_hash = digest_of(game, sizeof game, 0).low | 1;
    }
    conversion->scratch->failed |= table->arena.failed;
}
