#include "formats/arrays/samples/guessing.h"

#include <stdlib.h>

enum {
    /* The conventions decide the fields, and the fields decide whose values are counted. */
    MAX_GUESSES = 3,
};

struct first_records {
    struct sample samples[MAX_SAMPLED_RECORDS];
    size_t count;
    struct arena arena;
};

struct sample *add_first_record(struct first_records *first, const struct dataset *dataset)
{
    struct sample *sample = &first->samples[first->count++];
    *sample = (struct sample){dataset, &first->arena, .items = sample->items};
    sample->items.size = 0;
    return sample;
}

bool choose_sample_schema(const struct pool *pool, const struct dataset *dataset,
                          struct schema_choice *choice, struct error *err)
{
    struct inferred_schema *inferred = calloc(1, sizeof *inferred);
    if (!inferred)
        return fail_memory(err);
    const bool is_chosen = infer_schema(inferred, pool, dataset->options, err);
    *choice = inferred->choice;
    inferred_schema_free(inferred);
    free(inferred);
    return is_chosen;
}

static bool guess_from(struct inferred_schema *inferred, const struct pool_key *key,
                       const struct dataset *dataset, const struct first_records *first,
                       struct error *err)
{
    struct pool pool = {.key = *key};
    struct sample_counter counter = {.evidence = &pool.evidence, .label = &inferred->label};
    for (size_t i = 0; i < first->count; i++)
        count_sample(&counter, &first->samples[i]);
    sample_counter_end(&counter);
    const bool is_chosen = infer_schema(inferred, &pool, dataset->options, err);
    evidence_free(&pool.evidence);
    return is_chosen;
}

bool find_schema(struct inferred_schema *inferred, const struct pool_key *key,
                 const struct dataset *dataset, first_parser *parse, const void *context,
                 struct error *err)
{
    const struct pool *settled = pools_find(&dataset->settled_pools, key);
    if (settled)
        return infer_schema(inferred, settled, dataset->options, err);
    struct first_records *first = calloc(1, sizeof *first);
    if (!first)
        return fail_memory(err);
    bool ok = guess_from(inferred, key, dataset, first, err);
    bool needs_parsing = true;
    for (size_t i = 0; ok && i < MAX_GUESSES; i++) {
        const struct conventions conventions = inferred->conventions;
        const bool counts_label = inferred->label.name.at;
        if (needs_parsing) {
            first->count = 0;
            arena_reset(&first->arena);
            parse(context, first);
        }
        ok =
            first->arena.failed ? fail_memory(err) : guess_from(inferred, key, dataset, first, err);
        const bool was_parsed_again = needs_parsing && i > 0;
        needs_parsing = memcmp(&conventions, &inferred->conventions, sizeof conventions) != 0;
        if (!needs_parsing && !was_parsed_again && (counts_label || !inferred->label.name.at))
            break;
    }
    for (size_t i = 0; i < MAX_SAMPLED_RECORDS; i++)
        buffer_free(&first->samples[i].items);
    arena_free(&first->arena);
    free(first);
    return ok;
}

void adopt_schema(struct reader *reader, const struct inferred_schema *inferred,
                  const struct dataset *dataset)
{
    if (inferred->conventions.unchecked[0])
        add_whole_finding(&reader->notices, RULE_UNCHECKED, "%s", inferred->conventions.unchecked);
    /* Shards need every field, and one may first appear in the last record. */
    reader->prescan_is_brief = dataset->purpose != PURPOSE_SHARDS &&
                               !prescan_needs_evidence(dataset, &inferred->choice) &&
                               !prescan_needs_records(dataset, &inferred->schema);
}
