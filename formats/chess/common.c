#include "formats/chess/common.h"

const struct severity_override stockfish_severities[] = {
    {RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING},
    {RULE_FIELD_MISSING, SEVERITY_ERROR},
    {RULE_MOVE_MISSING, SEVERITY_ERROR},
    {RULE_SCORE_RANGE, SEVERITY_ERROR},
};

/* Its scores come from many engines, and may use all 16 bits. */
const struct severity_override bullet_severities[] = {
    {RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING},
    {RULE_FIELD_MISSING, SEVERITY_ERROR},
    {RULE_SCORE_RANGE, SEVERITY_OFF},
};

struct chess_tally chess_tally_begin(const struct check_request *request)
{
    struct chess_stats *stats = request->stats;
    return (struct chess_tally){
        stats,
        stats->outcomes.sums,
        .excused = chess_excused(request->fields),
        .uncounted = request->uncounted,
        .filters = filters_positions(request->filters) ? request->filters : NULL,
        .drops_skips = request->target && !(request->target->fields & CHESS_FIELD_SKIPS),
    };
}

void chess_tally_end(const struct chess_tally *tally)
{
    struct chess_stats *stats = tally->stats;
    stats->outcomes.sums = tally->sums;
    stats->moves += tally->moves;
    stats->unforeseen_moves += tally->excused & CHESS_MOVE_MISSING ? tally->moves : 0;
    stats->has_long_clocks |= (tally->seen & CHESS_CLOCK_RANGE) != 0;
}

void chess_check_briefs(const struct check_request *request, const struct chess_brief *briefs)
{
    struct chess_tally tally = chess_tally_begin(request);
    for (size_t i = 0; i < request->records.count; i++)
        request->faults[i] =
            chess_tally_add(&tally, briefs[i].faults, briefs[i].turn, briefs[i].targets);
    chess_tally_end(&tally);
}

void chess_tidy(struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    if (position->en_passant != CHESS_NO_SQUARE && !chess_layout_faults(position) &&
        chess_en_passant_is_sound(position))
        chess_settle_en_passant(position);
}

struct chess_sample chess_sample_at(const struct format *format, const struct records *records,
                                    size_t index)
{
    struct chess_sample sample;
    format->decode(&(struct compute){.simd = SIMD_PORTABLE}, records, index, 1, &sample);
    return sample;
}
