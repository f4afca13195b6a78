#include "formats/chess/fields.h"

enum {
    /* A damaged ply looks sound, so a few of them among this many false ones prove nothing. */
    FALSE_PLIES_TO_ONE = 16,
};

void field_counts_add(struct field_counts *counts, field_set shown, fault_set faults)
{
    if (faults & CHESS_UNDECODABLE)
        return;
    struct field_totals *totals =
        faults & (CHESS_UNUSED_BITS | CHESS_MATERIAL) ? &counts->misaligned : &counts->aligned;
    counts->proven |= counts_as_sound(faults) ? shown : 0;
    totals->records++;
    totals->moves += (shown & CHESS_FIELD_MOVE) != 0;
    totals->plies += (shown & CHESS_FIELD_PLY) != 0;
    totals->false_plies += !(shown & CHESS_FIELD_PLY) && faults & CHESS_PLY_MISMATCH;
}

field_set fields_from_counts(const struct field_counts *counts, const struct format *format)
{
    const struct field_totals *totals =
        counts->aligned.records ? &counts->aligned : &counts->misaligned;
    const field_set rare = (2 * totals->moves < totals->records ? CHESS_FIELD_MOVE : 0) |
                           (2 * totals->plies < totals->records ? CHESS_FIELD_PLY : 0);
    const field_set disproven =
        totals->false_plies > FALSE_PLIES_TO_ONE * totals->plies ? CHESS_FIELD_PLY : 0;
    return format->fields & ~(rare & (disproven | ~counts->proven));
}
