/* Leela Zero's records as fields, and the two forms in which its chunks store them. */
#ifndef FORMATS_GO_LEELAZERO_H
#define FORMATS_GO_LEELAZERO_H

#include "base/span.h"
#include "formats/go/go.h"
#include "formats/io/stream.h"
#include "kernels/go/leelazero.h"

/* No more than this is looked at to find a record's end. */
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

/* Complains of the table's record `index` if it is of the same game as the one before, and does not
 * follow from it. Shards are not held to this, as their order means nothing. */
void check_leela_sequence(struct table *table, size_t index, struct leela_slot before,
                          struct leela_slot slot);

/* Takes each record of a chunk once its faults are known, and may mark it as filtered. */
void leela_avoid_hole(struct table *table, size_t index, const struct leela_record *record);

/* Why a record cannot be decoded. */
struct leela_refusal {
    enum array_fault fault;
    uint32_t line; /* Within the record, from 0. */
    struct error why;
};

/* What the bytes at hand start with. */
struct leela_piece {
    enum {
        LEELA_RECORD, /* It may well be a bad one. */
        LEELA_TORN,   /* Part of one, and then a break. */
        LEELA_RUBBLE,
    } kind;
    size_t size;
    uint32_t lines;
};

struct leela_form {
    const char *name;
    bool has_lines;
    /* The view is not empty, and holds LEELA_MAX_LOOK bytes unless it is the last. Within
     * rubble, only a record that is plainly one counts. */
    struct leela_piece (*cut)(struct view view, bool is_in_rubble);
    bool (*decode)(struct span record, struct leela_slot slot, struct leela_refusal *refusal);
};

extern const struct leela_form leela_text_form, leela_binary_form;

/* These take a file's first bytes. */
enum probe_score probe_leela_text(const struct probe_data *probe_data);
bool starts_leela_binary(struct view head);
bool starts_sai(struct view head);
/* These two also take a damaged start, and prove less. */
bool may_be_leela_text(struct view head);
bool may_be_leela_binary(struct view head);

#endif
