/* Hashes the values of records, so that equal records get equal hashes in any dtype, layout or
 * format. */
#include "base/words.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/steps/steps.h"

struct hashed_field {
    const struct field *field;
    const struct column *column;
    /* A network sees the field, so it counts in the search for leaks and conflicts. */
    bool is_input;
    struct digest title_digest;
};

/* Casts the numbers to bytes if they all fit, and otherwise to float64 or int64. */
static struct numbers in_common_dtype(struct hasher *hasher, struct numbers numbers)
{
    const enum dtype choices[] = {DTYPE_U8, dtype_is_float(numbers.dtype) ? DTYPE_F64 : DTYPE_I64};
    for (size_t i = 0; i < COUNT_OF(choices) && numbers.dtype != choices[i]; i++) {
        uint8_t *room = buffer_reuse(&hasher->widened, numbers.count * dtype_size(choices[i]));
        if (room && numeric_cast(hasher->compute, numbers, 1, choices[i], room) == numbers.count)
            return (struct numbers){choices[i], room, numbers.count};
    }
    return numbers;
}

static struct digest digest_value(struct hasher *hasher, const struct hashed_field *hashed,
                                  size_t index, const struct value *value)
{
    const struct field *field = hashed->field;
    struct record_hash *record_hash = &hasher->hashes[index];
    struct numbers numbers = in_common_dtype(hasher, value->numbers);
    if (hashed->is_input) {
        record_hash->values += (uint32_t)numbers.count;
        record_hash->has_fractions |= dtype_is_float(numbers.dtype);
    }
    const size_t width = dtype_size(numbers.dtype);
    const struct geometry geometry = shape_geometry(&value->shape);
    if (field->form != FORM_IMAGE && field_is_picture(field) && geometry.is_picture &&
        geometry.channels_first && geometry.channels > 1) {
        uint8_t *room = buffer_reuse(&hasher->transposed, numbers.count * width);
        if (room)
            transpose(numbers.bytes, geometry.channels, geometry.height * geometry.width, width,
                      room);
        numbers.bytes = room ? room : numbers.bytes;
    }
    const struct geometry seen = value_geometry(field, value);
    const struct picture picture = {seen.height, seen.width, max_u64(seen.channels, 1),
                                    numbers.dtype, numbers.bytes};
    if (hasher->looks && field->role == ROLE_DATA && seen.is_picture)
        look_of_picture(&picture, value->orientation, &hasher->rows, &hasher->looks[index].look);
    hasher->table->arena.failed |=
        hasher->widened.failed || hasher->transposed.failed || hasher->rows.failed;
    return digest_of(numbers.bytes, numbers.count * width,
                     width + 16 * dtype_is_float(numbers.dtype));
}

static bool is_input(const struct schema *schema, const struct field *field)
{
    if (schema->known_schema)
        return is_one_of(field->title, schema->known_schema->inputs);
    if (schema_find_play_role(schema, PLAY_POSITION) != NO_FIELD)
        return field->play_role == PLAY_POSITION;
    return schema_find_role(schema, ROLE_DATA) == NO_FIELD
               ? field->role == ROLE_PLAIN && !field->play_role
               : field->role == ROLE_DATA;
}

/* The fields' digests are added up, so that their order does not matter. */
static void add_digest(struct digest *sum, struct digest digest)
{
    *sum = (struct digest){sum->low + digest.low, sum->high + digest.high};
}

static void add_field(struct hasher *hasher, const struct hashed_field *hashed, size_t index,
                      struct digest digest)
{
    struct record_hash *record_hash = &hasher->hashes[index];
    digest = digest_join(hashed->title_digest, digest);
    add_digest(&record_hash->whole, digest);
    if (hashed->is_input)
        add_digest(&record_hash->input, digest);
    if (hashed->field->role == ROLE_LABEL && hasher->has_pictures)
        record_hash->label = digest.low | 1;
}

void hash_value(struct hasher *hasher, size_t field_index, size_t index, const struct value *value)
{
    const struct hashed_field *hashed = &hasher->fields[field_index];
    const struct cell *cell = hashed->column->cells ? &hashed->column->cells[index] : NULL;
    if (hashed->field->role == ROLE_ID || hashed->field->role == ROLE_SPLIT)
        return;
    /* An image that has not been decoded is hashed by the bytes of its file. */
    if (value->numbers.bytes)
        add_field(hasher, hashed, index, digest_value(hasher, hashed, index, value));
    else if (cell)
        add_field(hasher, hashed, index, digest_of(cell->bytes, cell->size, 0));
}

void hasher_begin(struct hasher *hasher, struct table *table, const struct compute *compute)
{
    const struct schema *schema = &table->schema;
    hasher->hashes = NULL;
    if (!needs_hashes(table->dataset))
        return;
    const size_t data = schema_find_role(schema, ROLE_DATA);
    hasher->table = table;
    hasher->compute = compute;
    hasher->has_pictures = data != NO_FIELD && field_is_picture(field_at(schema, data));
    hasher->hashes = arena_zeros(&table->arena, table->count * sizeof *hasher->hashes);
    hasher->looks = hasher->has_pictures && table->dataset->needs & NEED_LOOKS
                        ? arena_zeros(&table->arena, table->count * sizeof *hasher->looks)
                        : NULL;
    hasher->fields = arena_allocate(&table->arena, field_count(schema) * sizeof *hasher->fields);
    for (size_t i = 0; hasher->fields && i < field_count(schema); i++) {
        const struct field *field = field_at(schema, i);
        hasher->fields[i] =
            (struct hashed_field){.field = field,
                                  .column = table_column(table, i),
                                  .is_input = is_input(schema, field),
                                  .title_digest = digest_of(field->title, strlen(field->title), 0)};
    }
}

void hasher_free(struct hasher *hasher)
{
    buffer_free(&hasher->widened);
    buffer_free(&hasher->transposed);
    buffer_free(&hasher->rows);
}

/* Hashes a record's label and its dense fields. */
static void hash_columns(struct hasher *hasher, const int64_t *labels, size_t index)
{
    for (size_t i = 0; i < field_count(&hasher->table->schema); i++) {
        const struct hashed_field *hashed = &hasher->fields[i];
        const struct cell *cells = hashed->column->cells;
        if (hashed->field->role != ROLE_LABEL) {
            if (!hashed->column->values || field_is_mapped(hashed->field, hasher->table->dataset))
                continue;
            const struct value value = dense_value(hashed->field, hashed->column, index);
            hash_value(hasher, i, index, &value);
        } else if (labels && !label_is_ignored(hashed->field, labels[index])) {
            add_field(hasher, hashed, index, digest_of(&labels[index], sizeof *labels, 0));
        } else if (!labels && cells && cells[index].bytes) {
            add_field(hasher, hashed, index, digest_of(cells[index].bytes, cells[index].size, 1));
        }
    }
}

void hash_table_records(const struct conversion *conversion, struct record_hash *hashes)
{
    const struct table *table = conversion->selection.records.decoded;
    const struct known_schema *known_schema = table->schema.known_schema;
    struct hasher *hasher = &table->steps->hasher;
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    const size_t game_field = schema_find_play_role(&table->schema, PLAY_GAME);
    for (size_t i = 0; i < conversion->selection.records.count; i++) {
        const bool is_kept = selection_keeps(&conversion->selection, i);
        if (is_kept)
            hash_columns(hasher, table->steps->checker.labels, i);
        uint64_t game[2];
        hashes[i] = hasher->hashes[i];
        if (hasher->looks)
            hasher->looks[i].pixels = hashes[i].input.low;
        hashes[i].is_picture = hasher->has_pictures;
        hashes[i].split_rank = split_field == NO_FIELD
                                   ? RANK_UNKNOWN
                                   : (uint8_t)split_rank(table_split(table, split_field, i).text);
        hashes[i].game = conversion->source->traits.keeps_games ? 0 : NO_GAME;
        hashes[i].starts_game = is_kept && known_schema && known_schema->starts_game &&
                                known_schema->starts_game(table, i);
        if (is_kept && game_field != NO_FIELD)
            hashes[i].game_hash = game_hash_of(&table->steps->checker.fields[game_field], i);
        if (is_kept && known_schema && known_schema->game_id &&
            known_schema->game_id(table, i, game))
            hashes[i].game_hash = digest_of(game, sizeof game, 0).low | 1;
    }
    if (hasher->looks)
        buffer_append(conversion->looks, hasher->looks,
                      conversion->selection.records.count * sizeof *hasher->looks);
    conversion->scratch->failed |= table->arena.failed || conversion->looks->failed;
}
