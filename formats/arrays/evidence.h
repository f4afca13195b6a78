/* Evidence is what a schema is chosen from, in a format that states none. It consists of counts,
 * each under a key of bytes, and so it adds up to the same in any order of the records. */
#ifndef FORMATS_ARRAYS_EVIDENCE_H
#define FORMATS_ARRAYS_EVIDENCE_H

#include "base/json.h"
#include "base/span.h"

/* Keys that come from the data could be endless, so all topics but the first have a limit. */
enum topic {
    TOPIC_COUNTS,
    TOPIC_NAMES,
    TOPIC_SHAPES,
    TOPICS,
};

/* Starts as zeros. A lack of memory sets `failed`. */
struct schema_evidence {
    json_t *topics[TOPICS];
    bool failed;
};

/* Adds to a key's count. A count of 0 adds no key. */
void evidence_add(struct schema_evidence *evidence, enum topic topic, struct span key,
                  uint64_t count);
uint64_t evidence_count(const struct schema_evidence *evidence, enum topic topic, struct span key);
void evidence_merge(struct schema_evidence *into, const struct schema_evidence *from);
void evidence_free(struct schema_evidence *evidence);

struct evidence_entry {
    struct span key;
    uint64_t count;
    void *position;
};

/* Moves `entry`, which starts as zeros, to the topic's next key. Returns false at the end. */
bool evidence_next(const struct schema_evidence *evidence, enum topic topic,
                   struct evidence_entry *entry);

/* Remembers where some keys of one topic are, which makes it quick to count them in each record.
 * Set `evidence` and `topic`, and zero the rest. */
struct key_counter {
    struct schema_evidence *evidence;
    enum topic topic;
    struct {
        uint64_t hash;
        json_t *count;
    } recent[128];
};

void count_key(struct key_counter *counter, struct span key, uint64_t count);

#endif
