/* Leela Zero's records as fields, and the two forms in which its chunks store them. */
#ifndef FORMATS_GO_LEELAZERO_H
#define FORMATS_GO_LEELAZERO_H

#include "formats/go/go.h"
#include "formats/io/stream.h"
#include "kernels/go/leelazero.h"

/* Finding a record's end looks at no more than this many bytes. */
#define LEELA_MAX_LOOK (128 * KIB)

enum leela_field {
    LEELA_FIELD_PLANES,
    LEELA_FIELD_POLICY,
    LEELA_FIELD_TURN,
    LEELA_FIELD_RESULT,
    LEELA_FIELDS,
};

extern const struct known_field leela_fields[LEELA_FIELDS];

/* Where a record is decoded to. */
struct leela_slot {
    uint8_t *planes, *policy, *turn, *result;
};

/* Gives record `index` a fault if it is in the same game as the one before, but does not follow
 * from it. Shards are exempt, because their order means nothing. */
void check_leela_sequence(struct table *table, size_t index, struct leela_slot before,
                          struct leela_slot slot);

/* Filters out the rest of a game that has lost a record. Call it once a record's faults are
 * known. */
void leela_cut_game(struct table *table, size_t index, const struct leela_record *record);

/* Why a record cannot be decoded. */
struct leela_error {
    enum array_fault fault;
    uint32_t line; /* Counted from 0 within the record. */
    struct error why;
};

/* What a view starts with. */
struct leela_piece {
    enum {
        LEELA_RECORD, /* A record, which may be a bad one. */
        LEELA_TORN,   /* Part of a record, and then a break. */
        LEELA_GARBAGE,
    } kind;
    size_t size;
    uint32_t lines;
};

struct leela_form {
    const char *name;
    bool has_lines;
    /* The view is not empty, and holds LEELA_MAX_LOOK bytes unless it is the last. Within garbage,
     * only a clearly sound record counts. */
    struct leela_piece (*cut)(struct view view, bool is_in_garbage);
    bool (*decode)(struct span record, struct leela_slot slot, struct leela_error *error);
};

extern const struct leela_form leela_text_form, leela_binary_form;

/* These take a file's first bytes. */
enum probe_score probe_leela_text(const struct probe_data *data);
bool starts_leela_binary(struct view head);
bool starts_sai(struct view head);
/* These two also accept a damaged start, so they prove less. */
bool may_be_leela_text(struct view head);
bool may_be_leela_binary(struct view head);

#endif
