/* Leaves out the positions that a filter of boards excludes, or that the output cannot hold. */
#include "formats/chess/common.h"

enum {
    CHUNK = 256,
};

static bool loses_960(const struct check_request *request)
{
    const field_set kept = request->target ? request->target->fields : 0;
    return request->fields & CHESS_FIELD_960 && kept & CHESS_FIELD_STATE &&
           !(kept & CHESS_FIELD_960);
}

bool chess_looks_at_boards(const struct check_request *request)
{
    return filters_boards(request->filters) || loses_960(request);
}

static bool is_left_out(const struct check_request *request, const struct chess_sample *sample)
{
    const struct game_filters *filters = request->filters;
    const struct chess_position *position = &sample->position;
    if (chess_layout_faults(position))
        return false;
    const bool loses_rights = loses_960(request) && chess_nonstandard_rights(position);
    ((struct chess_stats *)request->stats)->loses_rights |= loses_rights;
    return (loses_rights && chess_move_kind(sample->move) == CHESS_CASTLING) ||
           (uint64_t)count_bits(chess_occupied(position)) < filters->min_pieces ||
           (filters->drops_tactical && chess_is_tactical(position, sample->move)) ||
           (filters->drops_in_check && chess_king_attack_info(position, position->turn).attackers);
}

void chess_filter_and_check(const struct check_request *request,
                            void (*check)(const struct check_request *request))
{
    const size_t count = request->records.count;
    struct check_request filtered = *request;
    fault_set *presets = NULL;
    ((struct chess_stats *)request->stats)->has_gaps |= (request->fields & CHESS_FIELD_GAPS) != 0;
    if (count > 0 && chess_looks_at_boards(request)) {
        filtered.presets = presets = malloc(count * sizeof *presets);
        request->notices->failed |= !presets;
    }
    for (size_t first = 0; presets && first < count; first += CHUNK) {
        struct chess_sample samples[CHUNK];
        const size_t size = min_u64(CHUNK, count - first);
        request->source->records->decode(request->compute, &request->records, first, size, samples);
        for (size_t i = 0; i < size; i++)
            presets[first + i] = preset_of(request, first + i) |
                                 (is_left_out(request, &samples[i]) ? CHESS_LEFT_OUT : 0);
    }
    check(&filtered);
    free(presets);
}
