#include "formats/arrays/pools.h"

#include "base/digest.h"
#include "formats/format.h"

struct pool_key pool_key_of(const struct format *format, schema_chooser *choose, const void *priv,
                            json_t *header, const char *split)
{
    struct pool_key key = {format, choose, priv, header,
                           .split = split_named(split_may_lack_labels(split) ? split : NULL)};
    key.hash = digest_of(format->name, strlen(format->name), 0).low;
    key.hash = digest_of(key.split.text, strlen(key.split.text), key.hash).low;
    key.hash = digest_of(text_of(header), json_string_length(header), key.hash).low;
    return key;
}

void pool_begin(struct pool *pool, const struct pool_key *key, struct schema_digest used)
{
    pool_free(pool);
    pool->key = *key;
    pool->used = used;
    json_incref(key->header);
}

void pool_free(struct pool *pool)
{
    json_decref(pool->key.header);
    evidence_free(&pool->evidence);
    *pool = (struct pool){0};
}

struct pool *pools_find(const struct buffer *pools, const struct pool_key *key)
{
    for (size_t i = 0; i < pool_count(pools); i++) {
        if (pool_at(pools, i)->key.hash == key->hash)
            return pool_at(pools, i);
    }
    return NULL;
}

void pools_add(struct buffer *pools, const struct pool *pool)
{
    struct pool *sum = pools_find(pools, &pool->key);
    if (!sum) {
        sum = buffer_extend(pools, sizeof *sum);
        if (!sum)
            return;
        *sum = *pool;
        sum->evidence = (struct schema_evidence){0};
        json_incref(sum->key.header);
    }
    sum->schemas_differ |= pool->schemas_differ || pool->used.whole != sum->used.whole;
    sum->roles_differ |= pool->roles_differ || pool->used.roles != sum->used.roles;
    sum->has_misfits |= pool->has_misfits;
    sum->is_partial |= pool->is_partial;
    evidence_merge(&sum->evidence, &pool->evidence);
    pools->failed |= sum->evidence.failed;
}

void pools_free(struct buffer *pools)
{
    for (size_t i = 0; i < pool_count(pools); i++)
        pool_free(pool_at(pools, i));
    buffer_free(pools);
}

/* True if reading the records with the chosen schema would change nothing. What is required of the
 * plain fields matters only if a record falls short of it, or if shards store them. */
static bool guess_holds(const struct pool *pool, const struct schema_choice *choice,
                        const struct dataset *dataset)
{
    if (!pool->schemas_differ && pool->used.whole == choice->digest.whole)
        return true;
    return !pool->roles_differ && pool->used.roles == choice->digest.roles && !pool->has_misfits &&
           choice->plain_fields_fit && dataset->purpose != PURPOSE_SHARDS;
}

static bool keep_settled(struct dataset *dataset, const struct pool *pool,
                         struct schema_digest digest)
{
    struct pool *settled = pools_find(&dataset->settled_pools, &pool->key);
    if (settled)
        evidence_free(&settled->evidence);
    pools_add(&dataset->settled_pools, pool);
    if (dataset->settled_pools.failed)
        return false;
    settled = pools_find(&dataset->settled_pools, &pool->key);
    settled->used = digest;
    settled->is_partial = pool->is_partial;
    return true;
}

bool pools_settle(const struct buffer *pools, struct dataset *dataset, bool is_prescan,
                  struct schema_review *review, struct error *err)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < pool_count(pools); i++) {
        const struct pool *pool = pool_at(pools, i);
        const struct pool *settled = pools_find(&dataset->settled_pools, &pool->key);
        if (pool->is_partial && settled && !settled->is_partial) {
            digest += settled->used.whole;
            continue;
        }
        struct schema_choice choice = {0};
        if (!pool->key.choose(pool, dataset, &choice, err))
            return false;
        digest += choice.digest.whole;
        /* Only all of the records can justify a refusal. */
        const bool holds =
            guess_holds(pool, &choice, dataset) && !(choice.is_refused && pool->is_partial);
        if (choice.is_refused && (holds || review->is_last_pass))
            return fail(err, "%s: %s", pool->origin, choice.text.message);
        if (holds)
            continue;
        review->is_needed = true;
        error_set(&review->text,
                  "the first records suggest other fields or types than all of the records do, "
                  "and a pipe cannot be read again; save it as a file, or pass %s",
                  choice.text.message);
        if (!keep_settled(dataset, pool, choice.digest))
            return fail_memory(err);
    }
    dataset->schema_digest = is_prescan ? digest : dataset->schema_digest;
    return true;
}
