#include "formats/arrays/schema/play_roles.h"

#include "base/words.h"
#include "formats/arrays/schema/role_names.h"

enum {
    LARGEST_BOARD = 19,
};

const char *const play_role_names[PLAY_ROLES] = {"none",        "position", "policy", "value",
                                                 "legal_moves", "action",   "game"};

/* Of several fields that could have a role, the one whose name comes first here gets it. */
static const char *const *const names[PLAY_ROLES] = {
    [PLAY_POSITION] = WORDS("state", "states", "board", "boards", "planes", "obs", "observation",
                            "observations", "position", "positions", "canonical_board",
                            "board_state", "state_planes", "input_planes"),
    [PLAY_POLICY] = WORDS("policy_target", "policy_targets", "target_policy", "policy_tgt",
                          "policy", "policies", "pi", "pis", "target_pis", "mcts_probs",
                          "mcts_policy", "search_policy", "action_weights", "action_probs",
                          "move_probs", "probs", "child_visits", "visit_counts", "visits"),
    [PLAY_VALUE] = WORDS("value_target", "value_targets", "target_value", "value_tgt", "z", "zs",
                         "winner_z", "outcome", "outcomes", "value", "values", "target_vs", "v",
                         "vs", "winner", "winners", "result", "results"),
    [PLAY_LEGAL_MOVES] = WORDS(
        "legal_moves", "legal_mask", "legals_mask", "legal_masks", "legal_action_mask",
        "legal_actions_mask", "legal_moves_mask", "legal_move_mask", "action_mask", "action_masks",
        "valid_moves", "valid_actions", "legal_actions", "valids", "legals", "legal", "move_mask"),
    [PLAY_ACTION] = WORDS("action", "actions", "move", "moves", "act"),
    [PLAY_GAME] = WORDS("game_id", "game_ids", "game_idx", "game_index", "game_number", "game",
                        "episode_id", "episode_index", "episode"),
};

/* Other data has these names too, so they count only beside others. */
static bool is_vague(const char *name)
{
    return is_one_of_any_case(name, WORDS("position", "positions", "probs", "visits", "z", "zs",
                                          "v", "vs", "result", "results", "legal"));
}

static size_t rank_of(const char *name, enum play_role role)
{
    return find_word(span_of_text(name), names[role], SIZE_MAX, ANY_CASE);
}

bool name_suggests_self_play(const char *name)
{
    for (enum play_role role = PLAY_POSITION; role <= PLAY_LEGAL_MOVES; role++) {
        if (rank_of(name, role) != NO_WORD)
            return !is_vague(name);
    }
    return false;
}

bool name_has_play_role(const char *name)
{
    enum play_role role = PLAY_POSITION;
    while (role < PLAY_ROLES && rank_of(name, role) == NO_WORD)
        role++;
    return role < PLAY_ROLES;
}

static const char *name_of(const struct field *field)
{
    return field->alias[0] ? field->alias : field->name;
}

static bool can_have(const struct field *field, enum play_role role)
{
    const bool has_numbers = field->form == FORM_DENSE || field->form == FORM_LIST;
    const bool is_single = field->has_shape && shape_elements(&field->shape) <= 1;
    if (field_holds_classes(field) && role != PLAY_ACTION)
        return false;
    if (role == PLAY_POSITION || role == PLAY_GAME)
        return field->form != FORM_IMAGE &&
               (role == PLAY_POSITION || is_single || field->form != FORM_DENSE);
    return has_numbers && field->role != ROLE_DATA &&
           (role == PLAY_VALUE || role == PLAY_ACTION || !is_single);
}

static struct field *find_by_name(const struct schema *schema, enum play_role role)
{
    struct field *best = NULL;
    size_t best_rank = NO_WORD;
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        const size_t rank = rank_of(name_of(field), role);
        if (rank < best_rank && can_have(field, role)) {
            best = field;
            best_rank = rank;
        }
    }
    return best;
}

static bool is_clear(const struct field *field)
{
    return field && !is_vague(name_of(field));
}

bool schema_is_of_self_play(const struct schema *schema)
{
    const struct field *position = find_by_name(schema, PLAY_POSITION);
    const struct field *policy = find_by_name(schema, PLAY_POLICY);
    const struct field *value = find_by_name(schema, PLAY_VALUE);
    const bool has_board = is_clear(position) && position->form != FORM_TEXT &&
                           (!position->has_shape || shape_elements(&position->shape) > 1);
    return is_clear(policy) || is_clear(find_by_name(schema, PLAY_LEGAL_MOVES)) ||
           (has_board && (policy || value || find_by_name(schema, PLAY_GAME) ||
                          strcasestr(name_of(position), "board"))) ||
           (policy && is_clear(value));
}

size_t schema_find_play_role(const struct schema *schema, enum play_role role)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        if (field_at(schema, i)->play_role == role)
            return i;
    }
    return NO_FIELD;
}

static void give(struct schema *schema, struct field *field, enum play_role role)
{
    if (field && !field->play_role && schema_find_play_role(schema, role) == NO_FIELD)
        field->play_role = role;
}

/* mask= in --expect names the legal moves, and makes its own field the policy or the action. */
static void apply_stated_masks(struct schema *schema, const struct array_options *options)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        const char *mask_name = field_expectation(field, options)->mask;
        for (size_t j = 0; *mask_name && j < field_count(schema); j++) {
            struct field *mask = field_at(schema, j);
            if (!field_has_name(mask, mask_name) || !can_have(mask, PLAY_LEGAL_MOVES))
                continue;
            const bool is_index = !dtype_is_float(field->dtype) && field->has_shape &&
                                  shape_elements(&field->shape) < shape_elements(&mask->shape);
            give(schema, mask, PLAY_LEGAL_MOVES);
            give(schema, can_have(field, PLAY_ACTION) ? field : NULL,
                 is_index ? PLAY_ACTION : PLAY_POLICY);
        }
    }
}

/* Small grids of whole numbers, beside a whole number to predict, are boards and their outcomes. */
static bool has_unnamed_boards(const struct field *data, const struct field *target)
{
    const struct geometry geometry = data ? shape_geometry(&data->shape) : (struct geometry){0};
    return target && geometry.is_picture &&
           max_u64(geometry.height, geometry.width) <= LARGEST_BOARD &&
           !dtype_is_float(data->dtype) && !dtype_is_float(target->dtype) &&
           shape_elements(&target->shape) == 1;
}

static struct field *field_in_role(const struct schema *schema, enum role role)
{
    const size_t index = schema_find_role(schema, role);
    return index == NO_FIELD ? NULL : field_at(schema, index);
}

void schema_find_play_roles(struct schema *schema, const struct array_options *options)
{
    struct field *data = field_in_role(schema, ROLE_DATA);
    struct field *target = field_in_role(schema, ROLE_TARGET);
    if (schema->known_schema)
        return;
    apply_stated_masks(schema, options);
    if (!schema_is_of_self_play(schema) && !has_unnamed_boards(data, target))
        return;
    for (enum play_role role = PLAY_POLICY; role < PLAY_ROLES; role++)
        give(schema, find_by_name(schema, role), role);
    if (target && target->has_shape && shape_elements(&target->shape) == 1)
        give(schema, target, PLAY_VALUE);
    struct field *position = data ? data : find_by_name(schema, PLAY_POSITION);
    if (!position || position->form == FORM_IMAGE || options->resize.height)
        return;
    give(schema, position, PLAY_POSITION);
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        if (!field->play_role &&
            is_one_of_any_case(name_of(field), WORDS("player", "players", "current_player",
                                                     "to_play", "turn", "side_to_move", "stm")))
            field->play_role = PLAY_POSITION;
    }
}
