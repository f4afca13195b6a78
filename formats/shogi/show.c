/* A record's values, for `show`. */
#include "formats/common/outcomes.h"
#include "formats/shogi/notation.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/move.h"

static void put_position(json_t **values, const struct shogi_sample *sample)
{
    struct buffer text = {0};
    shogi_print_diagram(&text, &sample->position);
    json_put_text(values, "picture", &text);
    shogi_print_sfen(&text, &sample->position, sample->targets.ply);
    json_put_text(values, "sfen", &text);
    json_put(values, "turn", json_string(shogi_side_name(sample->position.turn)));
}

static void put_move(json_t **values, const struct shogi_details *details)
{
    const uint16_t move = details->sample.targets.move;
    struct buffer text = {0};
    if (shogi_move_in_range(move))
        buffer_print(&text, shogi_move_word(move).text);
    else
        buffer_printf(&text, "0x%04x", details->stored_move);
    json_put_text(values, "move", &text);
    int label = shogi_label(shogi_label_tables(), details->sample.position.turn & 1, move);
    if (label != SHOGI_NO_LABEL)
        json_put(values, "label", json_integer(label));
}

static json_t *candidates_to_json(struct shogi_candidates candidates)
{
    json_t *list = json_array();
    for (size_t i = 0; i < candidates.count; i++) {
        const unsigned move = shogi_candidate_move(candidates, i);
        json_push(&list,
                  json_pack("[oi]",
                            shogi_move_in_range(move) ? json_string(shogi_move_word(move).text)
                                                      : json_sprintf("0x%04x", move),
                            (int)shogi_candidate_visits(candidates, i)));
    }
    return list;
}

json_t *shogi_show(const struct shogi_details *details)
{
    const struct shogi_targets *targets = &details->sample.targets;
    json_t *values = json_object();
    if (details->has_position)
        put_position(&values, &details->sample);
    if (details->fields & SHOGI_FIELD_TARGETS)
        put_move(&values, details);
    if (targets->known & SHOGI_KNOWS_SCORE)
        json_put(&values, "score", json_integer(targets->score));
    if (targets->known & SHOGI_KNOWS_RESULT)
        json_put(&values, "result", json_string(result_name(targets->result)));
    if (targets->ply)
        json_put(&values, "ply", json_integer(targets->ply));
    if (targets->ending)
        json_put(&values, "ending", json_integer(targets->ending));
    if (details->candidates.count > 0)
        json_put(&values, "candidates", candidates_to_json(details->candidates));
    return values;
}
