/* Describes a chess record's faults, and shows its values. */
#include "formats/chess/common.h"
#include "formats/chess/notation.h"
#include "formats/common/outcomes.h"

static void describe_ply(const struct chess_sample *sample, struct buffer *out)
{
    const struct chess_position *position = &sample->position;
    if ((sample->targets.ply ^ position->turn) & 1)
        buffer_printf(out, "%s is to move at ply %u, counted from 0",
                      chess_side_name(position->turn), sample->targets.ply);
    else
        buffer_printf(out, "the halfmove clock is %u at ply %u", position->clock,
                      sample->targets.ply);
}

void chess_describe_sample(const struct chess_sample *sample, fault_set fault, struct buffer *out)
{
    if (fault == CHESS_MOVE_MISSING)
        buffer_print(out, "there is no move, and other records have one");
    else if (fault == CHESS_MOVE_ILLEGAL)
        chess_describe_move(&sample->position, sample->move, out);
    else if (fault == CHESS_SCORE_RANGE)
        buffer_printf(out, "the score is %d, outside -32000..32000", sample->targets.score);
    else if (fault == CHESS_RESULT_RANGE)
        buffer_printf(out, "the result is %d, and must be 1, 0 or -1", sample->targets.result);
    else if (fault == CHESS_PLY_RANGE)
        buffer_printf(out, "the ply is %u", sample->targets.ply);
    else if (fault == CHESS_PLY_MISMATCH)
        describe_ply(sample, out);
    else if (fault == CHESS_UNUSED_BITS)
        buffer_print(out, "bits after the position's end are set");
    else if (fault == CHESS_POSITION_CODE)
        buffer_print(out, "a square holds a code that is no piece");
    else
        chess_describe_position(&sample->position, fault, out);
}

/* Tells whether every piece has one colour and one type. */
static bool can_be_drawn(const struct chess_position *position)
{
    uint64_t typed = 0;
    for (int type = 0; type < CHESS_TYPES; type++)
        typed |= position->by_type[type];
    return typed && typed == chess_occupied(position) &&
           !(position->by_side[CHESS_WHITE] & position->by_side[CHESS_BLACK]);
}

json_t *chess_show_sample(const struct format *format, const struct chess_sample *sample)
{
    json_t *values = json_object();
    struct buffer text = {0};
    if (!chess_occupied(&sample->position) && !format->record_size)
        return values;
    if (can_be_drawn(&sample->position)) {
        chess_print_diagram(&text, &sample->position);
        json_put_text(&values, "picture", &text);
        chess_print_fen(&text, &sample->position);
        buffer_printf(&text, " %u", sample->fullmove);
        json_put_text(&values, "fen", &text);
    }
    if (format->fields & CHESS_FIELD_STATE)
        json_put(&values, "turn", json_string(chess_side_name(sample->position.turn)));
    if (sample->move != CHESS_NO_MOVE)
        json_put(&values, "move", json_string(chess_move_word(sample->move).text));
    const bool has_gaps = format->fields & CHESS_FIELD_GAPS;
    if (!has_gaps || !sample->targets.is_skipped)
        json_put(&values, "score", json_integer(sample->targets.score));
    if (!has_gaps || sample->targets.result != CHESS_NO_RESULT)
        json_put(&values, "result", json_string(result_name(sample->targets.result)));
    if (format->fields & CHESS_FIELD_PLY)
        json_put(&values, "ply", json_integer(sample->targets.ply));
    return values;
}

void chess_describe(const struct format *format, const struct records *records, size_t index,
                    fault_set fault, struct buffer *out)
{
    const struct chess_sample sample = chess_sample_at(format, records, index);
    chess_describe_sample(&sample, fault, out);
}

json_t *chess_show(const struct format *format, const struct records *records, size_t index)
{
    const struct chess_sample sample = chess_sample_at(format, records, index);
    return chess_show_sample(format, &sample);
}
