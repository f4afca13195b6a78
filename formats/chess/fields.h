/* Tells from a file's first records whether it has moves and plies at all. A few damaged records
 * must not decide that for the rest. */
#ifndef FORMATS_CHESS_FIELDS_H
#define FORMATS_CHESS_FIELDS_H

#include "formats/chess/chess.h"
#include "kernels/chess/sample.h"

#define CHESS_FIELD_LOOK (256 * KIB)

enum {
    CHESS_OPTIONAL_FIELDS = CHESS_FIELD_MOVE | CHESS_FIELD_PLY,
};

/* Starts as zeros. One sound record proves a field, and faulty ones need a majority. */
struct field_counts {
    field_set proven;
    struct field_votes {
        size_t records, moves, plies;
        size_t false_plies; /* A ply of 0 or 1 that its position belies. */
    } tidy, untidy;         /* Bytes that are out of step give untidy records. */
};

static inline bool field_counts_are_settled(const struct field_counts *field_counts)
{
    return field_counts->proven == CHESS_OPTIONAL_FIELDS &&
           field_counts->tidy.plies >= field_counts->tidy.false_plies;
}

static inline bool counts_as_sound(fault_set faults)
{
    return faults <= CHESS_PREFILTERED_FAULTS && !(faults & CHESS_UNUSED_BITS);
}

static inline field_set chess_fields_shown(const struct chess_sample *sample)
{
    return (sample->move == CHESS_NO_MOVE ? 0 : CHESS_FIELD_MOVE) |
           (sample->targets.ply > 1 ? CHESS_FIELD_PLY : 0);
}

void field_counts_add(struct field_counts *field_counts, field_set shown, fault_set faults);
/* The format's fields, less those that the file lacks. */
field_set fields_from_counts(const struct field_counts *field_counts, const struct format *format);

#endif
