/* Measures the policies and the games of self-play data, for the baseline. */
#include "base/digest.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/roles/play_rows.h"

static bool is_measured(const struct checker *checker, size_t index, struct numbers content)
{
    const size_t most = 2048;
    const size_t size = min_u64(content.count * dtype_size(content.dtype), most);
    return !(checker->table->faults[index] & checker->dropping_faults) &&
           policy_is_measured(digest_of(content.bytes, size, 0).low);
}

void measure_policies(struct checker *checker, const struct play_rows *rows)
{
    const size_t width = rows->positions * rows->moves;
    for (size_t i = 0; rows->policies && i < rows->records; i++) {
        const float *policy = rows->policies + i * width;
        /* Policies of one move or of equal shares repeat, so the position is a better choice. */
        const struct checked_field *position = rows->fields[PLAY_POSITION];
        const struct numbers content =
            position && position->column->values
                ? dense_value(position->field, position->column, rows->first + i).numbers
                : (struct numbers){DTYPE_F32, (const uint8_t *)policy, width};
        if (!is_measured(checker, rows->first + i, content))
            continue;
        for (const float *end = policy + width; policy < end; policy += rows->moves) {
            struct policy_measure measure = {0};
            for (size_t move = 0; move < rows->moves; move++)
                policy_add_weight(&measure, policy[move]);
            policy_stats_add(&checker->play_stats.policies, &measure);
        }
    }
}

uint64_t game_hash_of(const struct checked_field *game, size_t index)
{
    struct value value;
    if (!game || !stored_value(game->field, game->column, index, &value) || !value.numbers.bytes)
        return 0;
    return digest_of(value.numbers.bytes, value.numbers.count * dtype_size(value.numbers.dtype), 0)
               .low |
           1;
}

void count_games(struct checker *checker, const struct checked_field *game)
{
    const uint8_t *dense = game ? game->column->values : NULL;
    const size_t size = dense ? field_size(game->field) : 0;
    for (size_t i = 1; dense && i < checker->table->count; i++) {
        checker->play_stats.counts[PLAY_NEIGHBOURS]++;
        checker->play_stats.counts[PLAY_GAME_CHANGES] +=
            memcmp(dense + (i - 1) * size, dense + i * size, size) != 0;
    }
    for (uint64_t i = 0, last = 0; game && !dense && i < checker->table->count; i++) {
        const uint64_t hash = game_hash_of(game, i);
        checker->play_stats.counts[PLAY_NEIGHBOURS] += hash && last;
        checker->play_stats.counts[PLAY_GAME_CHANGES] += hash && last && hash != last;
        last = hash;
    }
}

/* A known schema has rules of its own, so its policies are only measured. */
void measure_known_policies(struct checker *checker)
{
    const struct table *table = checker->table;
    const size_t index = schema_find(&table->schema, table->schema.known_schema->policy);
    struct value value;
    for (size_t i = 0; index != NO_FIELD && i < table->count; i++) {
        if (!stored_value(field_at(&table->schema, index), table_column(table, index), i, &value) ||
            !is_measured(checker, i, value.numbers))
            continue;
        struct policy_measure measure = {0};
        for (size_t move = 0; move < value.shape.dims[value.shape.rank - 1]; move++)
            policy_add_weight(&measure, (float)numeric_value(value.numbers, move));
        policy_stats_add(&checker->play_stats.policies, &measure);
    }
}
