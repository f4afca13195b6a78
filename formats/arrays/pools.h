/* A pool is the evidence of all inputs that must have one schema.
 *
 * A reader first guesses the schema from the evidence of its input's first records. The workers
 * collect the evidence of all records while they check them, and the schema is then chosen again
 * from each pool. If a guess turns out wrong, the dataset keeps that pool as settled, and the
 * inputs are read again. Their readers then choose from the settled pool and do not guess. */
#ifndef FORMATS_ARRAYS_POOLS_H
#define FORMATS_ARRAYS_POOLS_H

#include "formats/arrays/evidence.h"
#include "formats/common/dataset.h"
#include "formats/common/splits.h"
#include "formats/family.h"

/* Digests that tell two choices of a schema apart. */
struct schema_digest {
    uint64_t whole;
    uint64_t roles; /* It leaves out the plain fields. */
};

struct schema_choice {
    struct schema_digest digest;
    bool plain_fields_fit; /* No record lacks a plain field, or has it in another kind or shape. */
    /* The options or the command do not suit the schema. A reader reads on all the same, as its
     * guess may be at fault. */
    bool is_refused;
    struct error text; /* Why it is refused, or else the options that state this schema. */
};

/* True if a prescan must read all records for the sake of their evidence. */
static inline bool prescan_needs_evidence(const struct dataset *dataset,
                                          const struct schema_choice *choice)
{
    return dataset->settles_in_prescan || choice->is_refused;
}

struct pool;

/* Chooses a schema from nothing but a pool's key and evidence, and the options. Returns false if
 * the job cannot go on. */
typedef bool schema_chooser(const struct pool *pool, const struct dataset *dataset,
                            struct schema_choice *choice, struct error *err);

/* Says which inputs are in a pool. */
struct pool_key {
    const struct format *format;
    schema_chooser *choose;
    const void *priv;        /* Only `choose` reads this and `header`. */
    json_t *header;          /* A string of bytes that the inputs have in common, or NULL. */
    struct split_name split; /* Empty, except for a split that may lack labels. */
    uint64_t hash;
};

/* Takes over `header`, which the key's owner releases with json_decref. */
struct pool_key pool_key_of(const struct format *format, schema_chooser *choose, const void *priv,
                            json_t *header, const char *split);

/* Starts as zeros. */
struct pool {
    struct pool_key key;
    struct schema_evidence evidence;
    struct schema_digest used;         /* The schema with which the first records were read. */
    bool schemas_differ, roles_differ; /* Other records were read with another one. */
    bool has_misfits;           /* Some record lacks a field, or has it in another kind or shape. */
    bool is_partial;            /* A prescan has left records out. */
    char origin[2 * NAME_SIZE]; /* Names the first input, once that has been checked. */
};

/* Starts the pool of one batch, in place of what it held. */
void pool_begin(struct pool *pool, const struct pool_key *key, struct schema_digest used);
void pool_free(struct pool *pool);

/* The functions below take a buffer of pools. A lack of memory sets its `failed`. */

static inline size_t pool_count(const struct buffer *pools)
{
    return BUFFER_COUNT(pools, struct pool);
}

static inline struct pool *pool_at(const struct buffer *pools, size_t index)
{
    return &BUFFER_ITEMS(pools, struct pool)[index];
}

/* Returns NULL if there is none. */
struct pool *pools_find(const struct buffer *pools, const struct pool_key *key);
/* Adds a copy of the pool, or adds it to the one with its key. */
void pools_add(struct buffer *pools, const struct pool *pool);
void pools_free(struct buffer *pools);

/* Verifies the schemas with which a pass has read its pools; see struct prescan_ops. */
bool pools_settle(const struct buffer *pools, struct dataset *dataset, bool is_prescan,
                  struct schema_review *review, struct error *err);

#endif
