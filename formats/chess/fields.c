#include "formats/chess/fields.h"

enum {
    /* Any damaged ply looks sound, so a few among so many false ones prove nothing. */
    FALSE_PLIES_TO_ONE = 16,
};

void field_counts_add(struct field_counts *field_counts, field_set shown, fault_set faults)
{
    if (faults & CHESS_UNDECODABLE)
        return;
    struct field_votes *votes =
        faults & (CHESS_UNUSED_BITS | CHESS_MATERIAL) ? &field_counts->untidy : &field_counts->tidy;
    field_counts->proven |= counts_as_sound(faults) ? shown : 0;
    votes->records++;
    votes->moves += (shown & CHESS_FIELD_MOVE) != 0;
    votes->plies += (shown & CHESS_FIELD_PLY) != 0;
    votes->false_plies += !(shown & CHESS_FIELD_PLY) && faults & CHESS_PLY_MISMATCH;
}

field_set fields_from_counts(const struct field_counts *field_counts, const struct format *format)
{
    const struct field_votes *votes =
        field_counts->tidy.records ? &field_counts->tidy : &field_counts->untidy;
    const field_set outvoted = (2 * votes->moves < votes->records ? CHESS_FIELD_MOVE : 0) |
                               (2 * votes->plies < votes->records ? CHESS_FIELD_PLY : 0);
    const field_set disproven =
        votes->false_plies > FALSE_PLIES_TO_ONE * votes->plies ? CHESS_FIELD_PLY : 0;
    return format->fields & ~(outvoted & (disproven | ~field_counts->proven));
}
