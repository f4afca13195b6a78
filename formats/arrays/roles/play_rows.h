/* Gives the self-play fields of some records as plain floats and bytes, with a row for each
 * position. A record of a rollout, shaped [batch, ...], has several positions. */
#ifndef FORMATS_ARRAYS_ROLES_PLAY_ROWS_H
#define FORMATS_ARRAYS_ROLES_PLAY_ROWS_H

#include "formats/arrays/roles/checks.h"

struct play_rows {
    const struct checked_field *fields[PLAY_ROLES]; /* NULL for a role that no field has. */
    size_t first, records;
    size_t positions; /* Each record has so many. */
    size_t moves;     /* The length of a policy and of a mask, or 0. */

    /* Each is NULL if the records lack it, or if its shape does not fit the others. */
    const float *policies;
    const double *sums;   /* One for each policy. */
    const uint8_t *masks; /* A value other than 0 and 1 is above 1. */
    const double *actions;
    const double *values;
    size_t values_per_record;
};

/* Returns false if the table has no self-play fields. */
bool play_rows_begin(struct play_rows *rows, const struct checker *checker);
/* Reads the next records. Returns false after the last, or without memory. */
bool play_rows_next(struct play_rows *rows, struct checker *checker);

/* play_measures.c adds to the checker's `play_stats`. `game` may be NULL. */
void measure_policies(struct checker *checker, const struct play_rows *rows);
void measure_known_policies(struct checker *checker);
void count_games(struct checker *checker, const struct checked_field *game);

#endif
