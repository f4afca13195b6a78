#include "formats/chess/fields.h"

enum {
    /* Any damaged ply looks sound, so a few among so many false ones prove nothing. */
    FALSE_PLIES_TO_ONE = 16,
};

void poll_add(struct field_poll *poll, field_set shown, fault_set faults)
{
    if (faults & CHESS_UNDECODABLE)
        return;
    struct field_votes *votes =
        faults & (CHESS_UNUSED_BITS | CHESS_MATERIAL) ? &poll->untidy : &poll->tidy;
    poll->proven |= poll_takes_as_sound(faults) ? shown : 0;
    votes->records++;
    votes->moves += (shown & CHESS_FIELD_MOVE) != 0;
    votes->plies += (shown & CHESS_FIELD_PLY) != 0;
    votes->false_plies += !(shown & CHESS_FIELD_PLY) && faults & CHESS_PLY_MISMATCH;
}

field_set poll_result(const struct field_poll *poll, const struct format *format)
{
    const struct field_votes *votes = poll->tidy.records ? &poll->tidy : &poll->untidy;
    const field_set outvoted = (2 * votes->moves < votes->records ? CHESS_FIELD_MOVE : 0) |
                               (2 * votes->plies < votes->records ? CHESS_FIELD_PLY : 0);
    const field_set disproven =
        votes->false_plies > FALSE_PLIES_TO_ONE * votes->plies ? CHESS_FIELD_PLY : 0;
    return format->fields & ~(outvoted & (disproven | ~poll->proven));
}
