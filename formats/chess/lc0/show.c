#include <math.h>

#include "formats/chess/lc0/records.h"
#include "formats/chess/notation.h"

static void put_position(json_t **values, const struct lc0_sample *sample)
{
    struct chess_position position;
    struct buffer text = {0};
    lc0_real_position(sample, &position);
    chess_print_diagram(&text, &position);
    json_put_text(values, "picture", &text);
    chess_print_fen(&text, &position);
    json_put_text(values, "fen", &text);
    json_put(values, "turn", json_string(chess_side_name(position.turn)));
}

static json_t *move_to_json(const struct lc0_record *record, unsigned index)
{
    return index < LC0_MOVES ? json_string(chess_move_word(lc0_real_move(record, index)).text)
                             : json_null();
}

static void put_moves(json_t **values, const struct lc0_record *record)
{
    const struct lc0_sample *sample = &record->sample;
    uint16_t indices[LC0_MOVES];
    json_t *policy = json_array();
    const size_t count = lc0_moves_list(&record->findings.listed, indices);
    for (size_t i = 0; i < count; i++)
        json_push(&policy, json_pack("[oo]", move_to_json(record, indices[i]),
                                     json_from_real(lc0_probability(record->policy, indices[i]))));
    if (lc0_has_moves(sample)) {
        json_put(values, "played_move", move_to_json(record, sample->played_idx));
        json_put(values, "best_move", move_to_json(record, sample->best_idx));
    }
    json_put(values, "policy", policy);
}

json_t *lc0_show(const struct format *format, const struct records *records, size_t index)
{
    (void)format;
    struct lc0_record record;
    const struct lc0_sample *sample = &record.sample;
    json_t *values = json_object();
    lc0_analyse(records, index, &record);
    if (!(record.findings.faults & LC0_UNDECODABLE)) {
        put_position(&values, sample);
        put_moves(&values, &record);
    }
    json_put(&values, "version", json_integer(record.stored_version));
    json_put(&values, "input_format", json_integer(sample->input_format));
    if (sample->version >= 5)
        json_put(&values, "invariance_info", json_integer(sample->invariance_info));
    if (sample->version >= 6) {
        json_put(&values, "visits", json_integer(sample->visits));
        json_put(&values, "played_idx", json_integer(sample->played_idx));
        json_put(&values, "best_idx", json_integer(sample->best_idx));
        json_put(&values, "policy_kld", json_from_real(sample->policy_kld));
    }
    for (const struct lc0_target *target = lc0_targets; target < lc0_targets + LC0_TARGETS;
         target++) {
        if (sample->version >= target->since)
            json_put(&values, target->name, json_from_real(lc0_target_value(sample, target)));
    }
    return values;
}
