#include "formats/chess/common.h"

enum {
    /* A damaged ply looks sound, so a few of them among this many false ones prove nothing. */
    FALSE_PLIES_TO_ONE = 16,
};

const struct severity_override stockfish_severities[] =
    SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}, {RULE_FIELD_MISSING, SEVERITY_ERROR},
                  {RULE_MOVE_MISSING, SEVERITY_ERROR}, {RULE_SCORE_RANGE, SEVERITY_ERROR});

/* bullet's scores come from many engines, and may use all 16 bits. */
const struct severity_override bullet_severities[] =
    SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}, {RULE_FIELD_MISSING, SEVERITY_ERROR},
                  {RULE_SCORE_RANGE, SEVERITY_OFF});

void chess_check_results(const struct check_request *request,
                         const struct chess_entry_result *results)
{
    struct chess_counter counter = chess_counter_begin(request);
    fault_set *const end = request->faults + request->records.count;
    for (fault_set *faults = request->faults; faults < end; faults++, results++)
        *faults = chess_counter_add(&counter, results->faults, results->turn, results->targets);
    chess_counter_end(&counter);
}

void chess_normalise(struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    if (position->en_passant != CHESS_NO_SQUARE && !chess_layout_faults(position) &&
        chess_en_passant_is_sound(position))
        chess_normalise_en_passant(position);
}

struct chess_sample chess_sample_at(const struct format *format, const struct records *records,
                                    size_t index)
{
    struct chess_sample sample;
    format->records->decode(&(struct compute){.simd = SIMD_PORTABLE}, records, index, 1, &sample);
    return sample;
}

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
