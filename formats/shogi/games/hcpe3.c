/* dlshogi's hcpe3: a start position, and then each move with its score and searched candidates. */
#include "formats/shogi/games/games.h"
#include "kernels/shogi/pack.h"
#include "kernels/shogi/replay.h"

enum {
    COUNT_OFFSET = 32,
    RESULT_OFFSET = 34,
    OPPONENT_OFFSET = 35,
    HEADER_SIZE = 36,
    MOVE_SIZE = 6,
    WINNER_BITS = 3,
    OPPONENT_BITS = 3,
    MAX_USUAL_PLIES = 1024,
};

static size_t candidate_count(const uint8_t *move)
{
    return load_le16(move + 2 * sizeof(uint16_t));
}

static size_t parse(struct game_table *table, struct view view)
{
    const size_t count = view.size >= HEADER_SIZE ? load_le16(view.bytes + COUNT_OFFSET) : 0;
    struct game *game = view.size >= HEADER_SIZE + count * MOVE_SIZE ? game_add(table) : NULL;
    struct ply *plies = game ? game_add_plies(table, count) : NULL;
    size_t at = HEADER_SIZE;
    size_t index = 0;
    for (; plies && index < count && at + MOVE_SIZE <= view.size; index++) {
        const uint8_t *move = view.bytes + at;
        const size_t candidates = candidate_count(move);
        plies[index] = (struct ply){.move = load_le16(move),
                                    .score = (int16_t)load_le16(move + sizeof(uint16_t)),
                                    .has_score = true,
                                    .is_no_sample = candidates == 0,
                                    .candidate_count = (uint16_t)candidates,
                                    .offset = (uint32_t)at,
                                    .candidates = move + MOVE_SIZE};
        at += MOVE_SIZE + candidates * SHOGI_CANDIDATE_SIZE;
    }
    if (!plies || index < count || at > view.size) {
        if (game)
            game_retract(table);
        return 0;
    }
    game_start_from_hcp(game, view.bytes);
    game->start_ply = 1;
    game->winner = view.bytes[RESULT_OFFSET] & WINNER_BITS;
    game->flags = view.bytes[RESULT_OFFSET] & (uint8_t)~WINNER_BITS;
    game->opponent = view.bytes[OPPONENT_OFFSET];
    game->ending = ending_of_flags(game->flags, game->winner);
    game->faults |= count == 0 ? SHOGI_GAME_EMPTY : 0;
    if (game->winner == WINNER_INVALID)
        game->faults |= SHOGI_RESULT_RANGE;
    else if (game->flags && shogi_ending_is_odd(game->flags, result_for(game->winner, SHOGI_BLACK)))
        game->faults |= SHOGI_RESULT_FLAGS;
    else if ((game->opponent & OPPONENT_BITS) == OPPONENT_BITS)
        game_error(table, SHOGI_RESULT_FLAGS, SIZE_MAX, 0,
                   "the opponent is 3, and must be 0 (none), 1 (Black) or 2 (White)");
    return at;
}

static bool read_start(struct view view, struct shogi_position *position)
{
    struct shogi_unpack_notes notes;
    return view.size >= HEADER_SIZE &&
           !(shogi_unpack(&shogi_codebook(SHOGI_HCP)->decoder, view.bytes, position, &notes) &
             SHOGI_UNDECODABLE);
}

/* The tests before the decoding keep a search through garbage quick. */
static bool starts_game(struct view view)
{
    struct shogi_position position;
    if (view.size >= HEADER_SIZE + MOVE_SIZE && load_le16(view.bytes + COUNT_OFFSET) > 0 &&
        candidate_count(view.bytes + HEADER_SIZE) > SHOGI_MAX_MOVES &&
        !shogi_move_in_range(load_le16(view.bytes + HEADER_SIZE)))
        return false;
    return read_start(view, &position);
}

static bool starts_usual_game(struct view view)
{
    const uint8_t *move = view.bytes + HEADER_SIZE;
    return view.size >= HEADER_SIZE + MOVE_SIZE && view.bytes[OPPONENT_OFFSET] < OPPONENT_BITS &&
           load_le16(view.bytes + COUNT_OFFSET) <= MAX_USUAL_PLIES &&
           candidate_count(move) <= SHOGI_MAX_MOVES && shogi_move_in_range(load_le16(move)) &&
           starts_game(view);
}

static struct game_run measure(struct view view)
{
    const struct game_run cut = {0, view.is_last ? 0 : SIZE_MAX};
    struct shogi_position position;
    if (view.size < HEADER_SIZE)
        return cut;
    if (!read_start(view, &position) || (view.bytes[RESULT_OFFSET] & WINNER_BITS) == WINNER_INVALID)
        return (struct game_run){0};
    struct game_run game = {HEADER_SIZE, load_le16(view.bytes + COUNT_OFFSET)};
    for (size_t i = 0; i < game.plies; i++) {
        if (game.size + MOVE_SIZE > view.size)
            return cut;
        const uint8_t *move = view.bytes + game.size;
        const fault_set faults = shogi_move_faults(&position, load_le16(move));
        if ((faults && !(faults == SHOGI_MOVE_MISSING && game.plies == 1)) ||
            candidate_count(move) > SHOGI_MAX_MOVES)
            return (struct game_run){0};
        shogi_play(&position, load_le16(move));
        game.size += MOVE_SIZE + candidate_count(move) * SHOGI_CANDIDATE_SIZE;
    }
    return game.size <= view.size ? game : cut;
}

static void write_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    static const uint8_t flags_by_ending[ENDINGS] = {
        [ENDING_REPETITION] = SHOGI_ENDED_BY_REPETITION,
        [ENDING_DECLARATION] = SHOGI_ENDED_BY_DECLARATION,
        [ENDING_MOVE_LIMIT] = SHOGI_ENDED_BY_MOVE_LIMIT};
    uint8_t *header = buffer_extend(out, HEADER_SIZE);
    if (!header)
        return;
    shogi_pack_position(SHOGI_HCP, &game->start.shogi, header);
    store_le16(header + COUNT_OFFSET, (uint16_t)game->ply_count);
    const uint8_t flags = flags_by_ending[game->ending];
    header[RESULT_OFFSET] = (uint8_t)game->winner |
                            (game->flags ? game->flags
                             : shogi_ending_is_odd(flags, game->winner != WINNER_NOBODY) ? 0
                                                                                         : flags);
    header[OPPONENT_OFFSET] = game->opponent;
    for (const struct ply *ply = plies; ply < plies + game->ply_count; ply++) {
        /* Without a search, the played move is the one candidate. */
        const uint16_t played[] = {ply->move, 1};
        const bool is_sample =
            !ply->is_no_sample && (ply->candidate_count || !shogi_move_is_missing(ply->move));
        const uint16_t move[] = {ply->move, (uint16_t)ply->score,
                                 !is_sample             ? 0
                                 : ply->candidate_count ? ply->candidate_count
                                                        : 1};
        buffer_append(out, move, sizeof move);
        buffer_append(out, ply->candidate_count ? (const void *)ply->candidates : played,
                      (size_t)move[2] * SHOGI_CANDIDATE_SIZE);
    }
}

static enum probe_score probe(const struct probe_data *data)
{
    return probe_games(&hcpe3_format, data);
}

static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_HANDICAP, SEVERITY_ERROR}, {RULE_FIELD_MISSING, SEVERITY_ERROR});

const struct format hcpe3_format = {
    .name = "hcpe3",
    .summary = "dlshogi's games, with visit counts",
    .extensions = (const char *const[]){".hcpe3", NULL},
    .family = &shogi_family,
    .traits = {.is_of_games = true, .has_game_lengths = true, .keeps_games = true},
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_GAME | SHOGI_FIELD_REASON |
              SHOGI_FIELD_VISITS,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write = &(const struct write_ops){.unwritable = SHOGI_UNENCODABLE | SHOGI_FIELD_MISSING,
                                       .needed_fields = SHOGI_FIELD_TARGETS},
    .severities = severities,
    .priv = &(const struct game_format){.harmful_when_empty = SHOGI_HANDICAP,
                                        .parse = parse,
                                        .write = write_game,
                                        .starts_game = starts_game,
                                        .measure = measure,
                                        .starts_usual_game = starts_usual_game,
                                        .can_skip_plies = true},
};
