/* One game or one position a line, as USI's `position` command gives them. */
#include "formats/common/file_names.h"
#include "formats/shogi/games/text.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"

/* Removes a comment from the end of a line. Its "#" must follow a blank. */
static struct span without_comment(struct span line)
{
    const uint8_t *mark = memchr(line.at, '#', span_size(line));
    return mark && mark > line.at && is_blank(mark[-1]) && is_comment((struct span){mark, line.end})
               ? span_trim((struct span){line.at, mark})
               : line;
}

/* Takes all that comes before the first move. */
static struct text_error take_start(struct span *rest, struct shogi_position *position,
                                    uint16_t *number)
{
    struct span before = *rest;
    struct span word = take_word(rest);
    if (span_is(word, "position")) {
        before = *rest;
        word = take_word(rest);
    }
    if (span_is(word, "startpos")) {
        *position = *standard_opening();
    } else {
        if (!span_is(word, "sfen") && !memchr(word.at, '/', span_size(word)))
            return (struct text_error){word, "stands where startpos or an SFEN should"};
        *rest = span_is(word, "sfen") ? *rest : before;
        const struct text_error error = take_sfen(rest, position, number);
        if (error.why)
            return error;
    }
    word = take_word(rest);
    const bool is_sound = span_size(word) == 0 || span_is(word, "moves");
    return (struct text_error){word, is_sound ? NULL : "stands where \"moves\" should"};
}

static void read_moves(struct game_table *table, const struct game *game, struct span rest,
                       const uint8_t *bytes)
{
    for (struct span word = take_word(&rest); span_size(word); word = take_word(&rest)) {
        if (rest.at == rest.end && (span_is(word, "resign") || span_is(word, "win")))
            return;
        struct ply *ply = game_add_plies(table, 1);
        if (!ply)
            return;
        ply->offset = (uint32_t)(word.at - bytes);
        ply->line = game->start_line;
        read_usi_move(table, word, game->ply_count - 1, ply);
    }
}

static size_t parse(struct game_table *table, struct view view)
{
    struct lines lines = {.view = view};
    struct line line;
    if (!next_uncommented_line(&lines, &line))
        return lines.used;
    const size_t size = pass_blank_lines(&lines) ? end_after_last_comments(view, lines.used) : 0;
    struct game *game = size ? game_add(table) : NULL;
    if (!game)
        return 0;
    game->start_line = line.number;
    line.text = without_comment(line.text);
    const struct text_error error = take_start(&line.text, &game->start.shogi, &game->start_ply);
    game->start_ply += game->start_ply == 0;
    if (error.why) {
        game_text_error(table, SHOGI_SYNTAX, SIZE_MAX, line.number, error.text, error.why);
        return size;
    }
    game->faults |= shogi_check_parsed_position(&game->start.shogi);
    read_moves(table, game, line.text, view.bytes);
    game->is_bare = game->ply_count == 0;
    struct ply *only = game->is_bare ? game_add_plies(table, 1) : NULL;
    if (only)
        *only = (struct ply){.offset = line.offset, .line = line.number};
    return size;
}

static void write_game(const struct game *game, const struct ply *plies, struct buffer *out)
{
    const size_t begun = begin_new_text(out);
    if (game->start_ply <= 1 &&
        memcmp(&game->start.shogi, standard_opening(), sizeof game->start.shogi) == 0) {
        buffer_print(out, "startpos");
    } else {
        buffer_print(out, "sfen ");
        shogi_print_sfen(out, &game->start.shogi, game->start_ply);
    }
    for (size_t i = 0; i < game->ply_count; i++) {
        buffer_print(out, i == 0 ? " moves " : " ");
        buffer_print(out, shogi_move_word(plies[i].move).text);
    }
    buffer_print(out, "\n");
    end_new_text(out, begun);
}

static enum line_match check_line(struct span line)
{
    struct shogi_position position;
    uint16_t number;
    if (is_comment(line))
        return LINE_NEUTRAL;
    line = without_comment(line);
    return take_start(&line, &position, &number).why ? LINE_FOREIGN : LINE_DISTINCTIVE;
}

static enum probe_score probe(const struct probe_data *data)
{
    /* Plain text that is cut within its first line would pass for one position. */
    if (data->is_whole && !memchr(data->head, '\n', data->size - 1) &&
        is_named_as(&plain_format, data->name))
        return PROBE_NONE;
    return probe_lines(&usi_format, data, check_line);
}

const struct format usi_format = {
    .name = "usi",
    .summary = "shogi games or positions, one a line, in USI and SFEN",
    .extensions = (const char *const[]){".usi", ".sfen", NULL},
    .family = &shogi_family,
    .traits = {.is_text = true,
               .is_of_games = true,
               .has_game_lengths = true,
               .needs_every_ply = true,
               .keeps_games = true},
    .fields = SHOGI_FIELD_MOVE | SHOGI_FIELD_PLY | SHOGI_FIELD_GAME,
    .probe = probe,
    .open = open_games,
    .records = &game_record_ops,
    .write =
        &(const struct write_ops){.open_writer = open_text_writer, .unwritable = SHOGI_UNPLAYABLE},
    .priv = &(const struct game_format){.parse = parse, .write = write_game},
};
