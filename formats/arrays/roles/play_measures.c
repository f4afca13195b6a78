/* Measures the policies and the games of self-play data, for the baseline. */
#include "base/digest.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/roles/play_rows.h"

static bool is_measured(const struct checker *checker, size_t index, const uint8_t *content,
                        size_t size)
{
    const size_t most = 2048;
    return !(checker->table->faults[index] & checker->dropping_faults) &&
           policy_is_measured(digest_of(content, min_u64(size, most), 0).low);
}

/* Legal and illegal moves alternate at random, so the weights are gathered without a branch. */
static void add_weights(struct policy_measure *measure, const float *policy, size_t moves)
{
    float weights[64] = {0};
    for (size_t move = 0; move < moves;) {
        size_t count = 0;
        for (const size_t end = min_u64(move + COUNT_OF(weights), moves); move < end; move++) {
            weights[count] = policy[move];
            count += policy[move] > 0;
        }
        for (size_t i = 0; i < count; i++)
            policy_add_weight(measure, weights[i]);
    }
}

void measure_policies(struct checker *checker, const struct play_rows *rows)
{
    const size_t width = rows->positions * rows->moves;
    /* Policies of one move or of equal shares repeat, so the position is a better choice. */
    const struct checked_field *position = rows->fields[PLAY_POSITION];
    const bool has_position = position && position->column->values;
    const size_t size = has_position ? field_size(position->field) : width * sizeof(float);
    const uint8_t *contents = has_position ? position->column->values + rows->first * size
                                           : (const uint8_t *)rows->policies;
    for (size_t i = 0; rows->policies && i < rows->records; i++) {
        const float *policy = rows->policies + i * width;
        if (!is_measured(checker, rows->first + i, contents + i * size, size))
            continue;
        for (const float *end = policy + width; policy < end; policy += rows->moves) {
            struct policy_measure measure = {0};
            add_weights(&measure, policy, rows->moves);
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
            !is_measured(checker, i, value.numbers.bytes,
                         value.numbers.count * dtype_size(value.numbers.dtype)))
            continue;
        struct policy_measure measure = {0};
        for (size_t move = 0; move < value.shape.dims[value.shape.rank - 1]; move++)
            policy_add_weight(&measure, (float)numeric_value(value.numbers, move));
        policy_stats_add(&checker->play_stats.policies, &measure);
    }
}
