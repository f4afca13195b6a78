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

/* It starts as zeros. A file has a field if one sound record shows it, or half of the others do. */
struct field_counts {
    field_set proven;
    struct field_totals {
        size_t records, moves, plies;
        size_t false_plies; /* Counts plies of 0 or 1 that their position contradicts. */
    } aligned, misaligned;  /* Records with stray bits or material may be misaligned. */
};

static inline bool field_counts_are_settled(const struct field_counts *counts)
{
    return counts->proven == CHESS_OPTIONAL_FIELDS &&
           counts->aligned.plies >= counts->aligned.false_plies;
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

void field_counts_add(struct field_counts *counts, field_set shown, fault_set faults);
/* Returns the format's fields, less those that the file lacks. */
field_set fields_from_counts(const struct field_counts *counts, const struct format *format);

#endif
