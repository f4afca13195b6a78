/* viriformat: each game is a record of marlinformat, moves with White's scores, and four zeros. */
#include "formats/chess/games/games.h"
#include "kernels/chess/pack.h"

enum {
    ENTRY_SIZE = 4,
    EMPTY_GAME_SIZE = CHESS_MARLIN_SIZE + ENTRY_SIZE,
};

static const uint8_t stored_kinds[] = {[CHESS_NORMAL] = 0,
                                       [CHESS_EN_PASSANT_CAPTURE] = 1,
                                       [CHESS_CASTLING] = 2,
                                       [CHESS_PROMOTION] = 3};

static uint16_t read_move(const uint8_t *entry)
{
    static const uint8_t kinds[] = {CHESS_NORMAL, CHESS_EN_PASSANT_CAPTURE, CHESS_CASTLING,
                                    CHESS_PROMOTION};
    const unsigned stored = load_le16(entry);
    const unsigned kind = kinds[stored >> 14];
    return (uint16_t)chess_move(stored & 63, stored >> 6 & 63, kind,
                                kind == CHESS_PROMOTION ? stored >> 12 & 3 : 0);
}

static size_t parse(struct game_table *table, struct view view)
{
    const size_t last = CHESS_MARLIN_SIZE + (size_t)MAX_PLIES * ENTRY_SIZE;
    size_t end = CHESS_MARLIN_SIZE;
    while (end + ENTRY_SIZE <= view.size && end < last && load_le32(view.bytes + end))
        end += ENTRY_SIZE;
    struct game *game =
        end + ENTRY_SIZE <= view.size && !load_le32(view.bytes + end) ? game_add(table) : NULL;
    struct ply *plies = game ? game_add_plies(table, (end - CHESS_MARLIN_SIZE) / ENTRY_SIZE) : NULL;
    if (!plies)
        return 0;
    struct chess_sample start;
    game->faults = chess_kernels(table->simd)->unpack_marlin(view.bytes, &start);
    game->faults |= game->faults & CHESS_UNPLAYABLE_START ? CHESS_BROKEN_GAME : 0;
    start_chess_game(game, &start);
    game->winner = winner_of(start.targets.result, start.position.turn);
    game->faults |= game->winner == WINNER_INVALID ? CHESS_RESULT_RANGE : 0;
    unsigned turn = start.position.turn;
    for (size_t at = CHESS_MARLIN_SIZE; at < end; at += ENTRY_SIZE, turn ^= 1, plies++) {
        plies->move = read_move(view.bytes + at);
        plies->score = chess_turn_score((int16_t)load_le16(view.bytes + at + 2), turn);
        plies->has_score = true;
        plies->offset = (uint32_t)at;
    }
    return end + ENTRY_SIZE;
}

static bool starts_game(struct view view)
{
    return view.size >= CHESS_MARLIN_SIZE &&
           marlin_points(chess_kernels(SIMD_PORTABLE), view.bytes) > 0;
}

static struct game_run measure(struct view view)
{
    const struct game_run cut = {0, view.is_last ? 0 : SIZE_MAX};
    struct chess_sample sample;
    if (view.size < EMPTY_GAME_SIZE)
        return cut;
    if (marlin_faults(chess_kernels(SIMD_PORTABLE), view.bytes, &sample) &
        (CHESS_UNENCODABLE | CHESS_UNPLAYABLE_START))
        return (struct game_run){0};
    for (struct game_run game = {CHESS_MARLIN_SIZE, 0}; game.size + ENTRY_SIZE <= view.size;
         game.size += ENTRY_SIZE, game.plies++) {
        if (!load_le32(view.bytes + game.size))
            return (struct game_run){game.size + ENTRY_SIZE, game.plies};
        if (game.plies == MAX_PLIES ||
            chess_step(&sample.position, read_move(view.bytes + game.size)) & CHESS_MOVE_ILLEGAL)
            return (struct game_run){0};
    }
    return cut;
}

static void write_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const struct chess_sample start = first_sample_of(game);
    uint8_t *bytes = buffer_extend(out, EMPTY_GAME_SIZE + game->ply_count * ENTRY_SIZE);
    if (!bytes)
        return;
    chess_pack_marlin(&start, bytes);
    bytes += CHESS_MARLIN_SIZE;
    for (size_t i = 0; i < game->ply_count; i++, bytes += ENTRY_SIZE) {
        const unsigned move = plies[i].move;
        store_le16(bytes, (uint16_t)(chess_move_from(move) | chess_move_to(move) << 6 |
                                     chess_move_promotion(move) << 12 |
                                     stored_kinds[chess_move_kind(move)] << 14));
        store_le16(bytes + 2,
                   (uint16_t)chess_turn_score(plies[i].score, (start.position.turn ^ i) & 1));
    }
    memset(bytes, 0, ENTRY_SIZE);
}

static enum probe_score probe(const struct probe_data *data)
{
    return probe_games(&viri_format, data);
}

static struct writer *open_writer(struct sink *sink)
{
    return open_chess_game_writer(sink, &viri_format);
}

static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}, {RULE_SCORE_RANGE, SEVERITY_OFF},
                  {RULE_RESULT_FLAGS, SEVERITY_ERROR});

const struct format viri_format = {
    .name = "viriformat",
    .summary = "chess games with a score for each move, also of Chess960",
    .extensions = (const char *const[]){".vf", NULL},
    .family = &chess_family,
    .traits = {CHESS_GAME_TRAITS},
    .fields = CHESS_GAME_FIELDS,
    .probe = probe,
    .open = open_games,
    .records = &chess_game_record_ops,
    .write = &(const struct write_ops){.open_writer = open_writer,
                                       .encode = pack_chess_positions,
                                       .unwritable = CHESS_UNPLAYABLE,
                                       .needed_fields = CHESS_FIELD_MOVE,
                                       .uniform_fields = CHESS_FIELD_MOVE},
    .severities = severities,
    .priv =
        &(const struct game_format){
            .parse = parse, .write = write_game, .starts_game = starts_game, .measure = measure},
};
