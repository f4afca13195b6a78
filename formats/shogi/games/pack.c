/* YaneuraOu's .pack: a start, moves with scores, and an end coded as a move to its own square. */
#include "kernels/shogi/pack.h"

#include "formats/shogi/games/games.h"
#include "kernels/shogi/replay.h"

enum {
    FROM_HCP = 0,
    FROM_OPENING = 1,
    HCP_START_SIZE = 1 + SHOGI_PACKED_SIZE + sizeof(uint16_t),
    MOVE_SIZE = 4,
    END_SIZE = 3,
    END_UNIT = 0x81, /* The end's code is this times the winner. */
};

/* The index is the stored reason. */
static const enum ending reasons[] = {
    ENDING_RESIGNATION, ENDING_REPETITION,   ENDING_MOVE_LIMIT,      ENDING_INTERRUPTION,
    ENDING_TIME,        ENDING_ILLEGAL_MOVE, ENDING_PERPETUAL_CHECK, [10] = ENDING_DECLARATION,
    ENDING_DRAW,        ENDING_DECLARATION,  ENDING_DECLARATION};

static bool is_end(unsigned move)
{
    return shogi_move_from(move) == shogi_move_to(move);
}

static bool is_sound_end(const uint8_t *end)
{
    return load_le16(end) % END_UNIT == 0 && load_le16(end) / END_UNIT < WINNER_INVALID;
}

static size_t start_size(struct view view)
{
    return view.size > 0 && view.bytes[0] == FROM_HCP ? HCP_START_SIZE : 1;
}

/* Tells whether the ending can have this winner. */
static bool agree(enum ending ending, enum winner winner)
{
    const bool is_drawn =
        ending == ENDING_REPETITION || ending == ENDING_MOVE_LIMIT || ending == ENDING_DRAW;
    return ending == ENDING_INTERRUPTION || is_drawn == (winner == WINNER_NOBODY);
}

static void read_end(struct game_table *table, struct game *game, const uint8_t *end)
{
    const unsigned code = load_le16(end);
    const uint8_t reason = end[sizeof(uint16_t)];
    game->winner = is_sound_end(end) ? code / END_UNIT : WINNER_INVALID;
    game->ending = reason < COUNT_OF(reasons) ? reasons[reason] : ENDING_UNKNOWN;
    if (game->winner == WINNER_INVALID)
        game_error(table, SHOGI_RESULT_RANGE, SIZE_MAX, 0,
                   "the game ends with 0x%04x, but must end with 0x0000 (draw), 0x0081 (Black won) "
                   "or 0x0102 (White won)",
                   code);
    else if (game->ending == ENDING_UNKNOWN)
        game_error(table, SHOGI_RESULT_FLAGS, SIZE_MAX, 0,
                   "the reason for the end is %d, which is reserved", reason);
    else if (!agree(game->ending, game->winner))
        game_error(table, SHOGI_RESULT_FLAGS, SIZE_MAX, 0,
                   "the reason for the end is %d (%s), but the game %s", reason,
                   ending_names[game->ending], game->winner ? "has a winner" : "is drawn");
    /* If such a game were written out, a reader would take it for a gap. */
    if (game->ending == ENDING_UNKNOWN && game->ply_count == 0)
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, 0,
                   "the game has neither a move nor a known reason for its end");
}

static size_t parse(struct game_table *table, struct view view)
{
    const size_t first = start_size(view);
    size_t end = first;
    while (end + END_SIZE <= view.size && !is_end(load_le16(view.bytes + end)) &&
           end < first + (size_t)MAX_PLIES * MOVE_SIZE)
        end += MOVE_SIZE;
    struct game *game =
        end + END_SIZE <= view.size && is_end(load_le16(view.bytes + end)) ? game_add(table) : NULL;
    struct ply *plies = game ? game_add_plies(table, (end - first) / MOVE_SIZE) : NULL;
    if (!plies)
        return 0;
    for (size_t at = first; at < end; at += MOVE_SIZE)
        *plies++ = (struct ply){.move = load_le16(view.bytes + at),
                                .score = (int16_t)load_le16(view.bytes + at + sizeof(uint16_t)),
                                .has_score = true,
                                .offset = (uint32_t)at};
    game->start.shogi = *standard_opening();
    game->start_ply = 1;
    if (view.bytes[0] == FROM_HCP) {
        game_start_from_hcp(game, view.bytes + 1);
        game->start_ply = load_le16(view.bytes + 1 + SHOGI_PACKED_SIZE);
    } else if (view.bytes[0] != FROM_OPENING) {
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, 0,
                   "the game starts with the byte %d, but must start with 0 or 1", view.bytes[0]);
    }
    read_end(table, game, view.bytes + end);
    return end + END_SIZE;
}

static bool read_start(struct view view, struct shogi_position *position)
{
    struct shogi_unpack_notes notes;
    if (view.size < start_size(view) + END_SIZE || view.bytes[0] > FROM_OPENING)
        return false;
    if (view.bytes[0] == FROM_OPENING)
        *position = *standard_opening();
    return view.bytes[0] == FROM_OPENING ||
           !(shogi_unpack(&shogi_codebook(SHOGI_HCP)->decoder, view.bytes + 1, position, &notes) &
             SHOGI_UNDECODABLE);
}

/* A first byte of 1 proves little, so what follows it must be sound too. */
static bool starts_game(struct view view)
{
    struct shogi_position position;
    if (!read_start(view, &position))
        return false;
    const uint8_t *first = view.bytes + start_size(view);
    const bool is_empty =
        is_sound_end(first) && first[sizeof(uint16_t)] < COUNT_OF(reasons) &&
        (first + END_SIZE == view.bytes + view.size || first[END_SIZE] <= FROM_OPENING);
    return view.bytes[0] == FROM_HCP || is_empty || !shogi_move_faults(&position, load_le16(first));
}

static struct game_run measure(struct view view)
{
    const struct game_run cut = {0, view.is_last ? 0 : SIZE_MAX};
    struct shogi_position position;
    if (view.size < start_size(view) + END_SIZE)
        return cut;
    if (!read_start(view, &position))
        return (struct game_run){0};
    for (struct game_run game = {start_size(view), 0}; game.size + END_SIZE <= view.size;
         game.size += MOVE_SIZE, game.plies++) {
        const unsigned move = load_le16(view.bytes + game.size);
        if (is_sound_end(view.bytes + game.size))
            return (struct game_run){game.size + END_SIZE, game.plies};
        if (shogi_move_faults(&position, move) || game.plies == MAX_PLIES)
            return (struct game_run){0};
        shogi_play(&position, move);
    }
    return cut;
}

static uint8_t reason_for(const struct game *game)
{
    const enum ending plainest =
        game->winner == WINNER_NOBODY ? ENDING_INTERRUPTION : ENDING_RESIGNATION;
    const bool has_code = game->ending != ENDING_UNKNOWN && game->ending != ENDING_DRAW &&
                          agree(game->ending, game->winner);
    uint8_t reason = 0;
    while (reasons[reason] != (has_code ? game->ending : plainest))
        reason++;
    return reason;
}

static void write_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const bool is_standard = game->start_ply <= 1 && memcmp(&game->start.shogi, standard_opening(),
                                                            sizeof game->start.shogi) == 0;
    const size_t first = is_standard ? 1 : HCP_START_SIZE;
    uint8_t *bytes = buffer_extend(out, first + game->ply_count * MOVE_SIZE + END_SIZE);
    if (!bytes)
        return;
    bytes[0] = is_standard ? FROM_OPENING : FROM_HCP;
    if (!is_standard) {
        shogi_pack_position(SHOGI_HCP, &game->start.shogi, bytes + 1);
        store_le16(bytes + 1 + SHOGI_PACKED_SIZE, game->start_ply ? game->start_ply : 1);
    }
    bytes += first;
    for (size_t i = 0; i < game->ply_count; i++, bytes += MOVE_SIZE) {
        store_le16(bytes, plies[i].move);
        store_le16(bytes + sizeof(uint16_t), (uint16_t)plies[i].score);
    }
    store_le16(bytes, (uint16_t)(game->winner * END_UNIT));
    bytes[sizeof(uint16_t)] = reason_for(game);
}

static enum probe_score probe(const struct probe_data *data)
{
    return probe_games(&pack_format, data);
}

/* A missing move would read as the end of the game. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_MOVE_MISSING, SEVERITY_ERROR}, {RULE_FIELD_MISSING, SEVERITY_ERROR});

const struct format pack_format = {
    .name = "pack",
    .summary = "YaneuraOu's games",
    .extensions = (const char *const[]){".pack", NULL},
    .family = &shogi_family,
    .traits = {.is_of_games = true,
               .has_game_lengths = true,
               .needs_every_ply = true,
               .keeps_games = true},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_GAME | SHOGI_FIELD_REASON,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write = &(const struct write_ops){.unwritable = SHOGI_UNPLAYABLE | SHOGI_MOVE_MISSING |
                                                     SHOGI_ONE_KING | SHOGI_FIELD_MISSING,
                                       .needed_fields = SHOGI_FIELD_TARGETS},
    .severities = severities,
    .priv =
        &(const struct game_format){
            .parse = parse, .write = write_game, .starts_game = starts_game, .measure = measure},
};
