#include "formats/arrays/evidence.h"

#include "base/digest.h"

enum {
    MAX_KEYS = 65536,
};

static json_t *find(const struct schema_evidence *evidence, enum topic topic, struct span key)
{
    return json_object_getn(evidence->topics[topic], (const char *)key.at, span_size(key));
}

/* Returns NULL if the topic is full, and without memory. */
static json_t *find_or_add(struct schema_evidence *evidence, enum topic topic, struct span key)
{
    json_t **object = &evidence->topics[topic];
    json_t *count = find(evidence, topic, key);
    if (count || (topic != TOPIC_COUNTS && json_object_size(*object) >= MAX_KEYS))
        return count;
    *object = *object ? *object : json_object();
    count = json_integer(0);
    if (json_object_setn_new_nocheck(*object, (const char *)key.at, span_size(key), count) == 0)
        return count;
    evidence->failed = true;
    return NULL;
}

static void increase(json_t *count, uint64_t amount)
{
    json_integer_set(count, json_integer_value(count) + (json_int_t)amount);
}

void evidence_add(struct schema_evidence *evidence, enum topic topic, struct span key,
                  uint64_t count)
{
    if (count > 0)
        increase(find_or_add(evidence, topic, key), count);
}

uint64_t evidence_count(const struct schema_evidence *evidence, enum topic topic, struct span key)
{
    return count_of(find(evidence, topic, key));
}

bool evidence_next(const struct schema_evidence *evidence, enum topic topic,
                   struct evidence_entry *entry)
{
    json_t *object = evidence->topics[topic];
    void *position = entry->position =
        entry->position ? json_object_iter_next(object, entry->position) : json_object_iter(object);
    if (!position)
        return false;
    entry->key = span_of(json_object_iter_key(position), json_object_iter_key_len(position));
    entry->count = count_of(json_object_iter_value(position));
    return true;
}

void evidence_merge(struct schema_evidence *into, const struct schema_evidence *from)
{
    into->failed |= from->failed;
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        for (struct evidence_entry entry = {0}; evidence_next(from, topic, &entry);)
            evidence_add(into, topic, entry.key, entry.count);
    }
}

void evidence_free(struct schema_evidence *evidence)
{
    for (enum topic topic = 0; topic < TOPICS; topic++)
        json_decref(evidence->topics[topic]);
    *evidence = (struct schema_evidence){0};
}

void count_key(struct key_counter *counter, struct span key, uint64_t count)
{
    const uint64_t hash = XXH3_64bits(key.at, span_size(key));
    const size_t slot = hash % COUNT_OF(counter->recent);
    if (counter->recent[slot].hash != hash) {
        counter->recent[slot].hash = hash;
        counter->recent[slot].count = find_or_add(counter->evidence, counter->topic, key);
    }
    increase(counter->recent[slot].count, count);
}
