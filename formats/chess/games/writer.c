/* Writes PGN and viriformat. Workers encode whole games. Single positions are joined into games by
 * the writer, as a game may span batches. */
#include "formats/chess/games/games.h"
#include "formats/common/lines.h"

/* The header of each part of a packed batch. */
struct part {
    uint64_t size;
    uint64_t has_positions; /* Otherwise the part is bytes of the file. */
};

struct game_writer {
    struct writer base;
    struct sink *sink;
    const struct game_format *format;
    bool is_begun;
    struct game game; /* The game that the next position may continue. */
    struct buffer plies, bytes;
    struct chess_sample next; /* What that position must be. */
};

void append_stored_game(const struct format *format, const struct game *game, struct buffer *out)
{
    struct span text = span_of(game->bytes, game->size);
    if (format->traits.is_text)
        skip_byte_order_mark(&text);
    /* Without a result, a game would run into a later one that has no tags. */
    if (game->flags & PGN_LACKS_TOKEN) {
        buffer_append(out, text.at, (size_t)(span_trim(text).end - text.at));
        buffer_printf(out, "\n%s\n\n", pgn_result_of(game));
        return;
    }
    buffer_append(out, text.at, span_size(text));
    /* Some readers find the end of a game only by an empty line. */
    const bool has_tags = format->traits.is_text && memchr(text.at, '[', span_size(text));
    const uint64_t wanted = format->traits.is_text + has_tags;
    const uint8_t *end = format->traits.is_text ? span_trim(text).end : text.end;
    for (uint64_t lines = count_lines(end, (size_t)(text.end - end)); lines < wanted; lines++)
        buffer_print(out, "\n");
}

/* Writes each run of kept plies as a game. Only plies without a score leave holes. */
static void write_runs(const struct conversion *conversion, const struct game *game,
                       struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct game_table *table = selection->records.decoded;
    for (size_t first = 0, end; first < game->ply_count; first = end + 1) {
        for (end = first;
             end < game->ply_count && selection_keeps(selection, game->first_ply + end);)
            end++;
        if (end == first)
            continue;
        struct game run = *game;
        run.start.chess =
            chess_sample_at(table->format, &selection->records, game->first_ply + first).position;
        run.start_ply = (uint16_t)min_u64(game->start_ply + first, UINT16_MAX);
        run.ply_count = end - first;
        game_format_of(conversion->target)->write(&run, plies_of(table, game) + first, out);
    }
}

void pack_chess_games(const struct conversion *conversion, struct buffer *out)
{
    const struct game_list games = selected_games(conversion);
    const size_t start = out->size;
    if (!buffer_extend(out, sizeof(struct part)))
        return;
    for (const struct game *game = games.first; game < games.end; game++) {
        const bool is_whole =
            game->ply_count ? count_kept_plies(&conversion->selection, game) == game->ply_count
                            : keeps_empty_game(conversion, game);
        if (is_whole && conversion->source == conversion->target)
            append_stored_game(conversion->source, game, out);
        else
            write_runs(conversion, game, out);
    }
    const struct part part = {.size = out->size - start - sizeof part};
    if (!out->failed)
        memcpy(out->data + start, &part, sizeof part);
}

void pack_chess_positions(const struct compute *compute, const void *samples, size_t count,
                          struct buffer *out)
{
    (void)compute;
    const struct part part = {count * sizeof(struct chess_sample), true};
    buffer_append(out, &part, sizeof part);
    buffer_append(out, samples, part.size);
}

static void end_game(struct game_writer *writer)
{
    if (writer->game.ply_count > 0 && !writer->plies.failed)
        writer->format->write(&writer->game, BUFFER_ITEMS(&writer->plies, struct ply),
                              &writer->bytes);
    writer->game.ply_count = writer->plies.size = 0;
}

static enum winner winner_in(const struct chess_sample *sample)
{
    return sample->targets.result == CHESS_NO_RESULT
               ? WINNER_UNKNOWN
               : winner_of(sample->targets.result, sample->position.turn);
}

static void add_position(struct game_writer *writer, const struct chess_sample *sample)
{
    struct game *game = &writer->game;
    const struct chess_position *expected = &writer->next.position;
    if (game->ply_count == 0 || game->ply_count == MAX_PLIES || game->winner != winner_in(sample) ||
        !chess_same_position(&sample->position, expected) ||
        (expected->clock > CHESS_LAST_CLOCK && expected->clock != sample->position.clock)) {
        end_game(writer);
        *game = (struct game){.winner = winner_in(sample)};
        start_chess_game(game, sample);
        writer->next = *sample;
    }
    const struct ply ply = {.move = sample->move,
                            .score =
                                (int16_t)(sample->targets.is_skipped ? 0 : sample->targets.score),
                            .has_score = !sample->targets.is_skipped};
    buffer_append(&writer->plies, &ply, sizeof ply);
    game->ply_count++;
    chess_play(&writer->next.position, sample->move);
}

static bool flush(struct game_writer *writer, struct error *err)
{
    const size_t size = writer->bytes.size;
    writer->bytes.size = 0;
    if (writer->bytes.failed || writer->plies.failed)
        return fail_memory(err);
    return size == 0 || writer->sink->write(writer->sink, writer->bytes.data, size, err);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct game_writer *writer = (struct game_writer *)base;
    bool going = writer->is_begun || writer->sink->begin(writer->sink, name, true, err);
    writer->is_begun = true;
    struct part part;
    for (size_t at = 0; going && at < packed->size; at += sizeof part + part.size) {
        memcpy(&part, packed->data + at, sizeof part);
        const uint8_t *bytes = packed->data + at + sizeof part;
        struct chess_sample sample;
        for (size_t i = 0; part.has_positions && i < part.size; i += sizeof sample)
            add_position(writer, memcpy(&sample, bytes + i, sizeof sample));
        if (!part.has_positions) {
            end_game(writer);
            going = flush(writer, err) && writer->sink->write(writer->sink, bytes, part.size, err);
        }
    }
    return going && flush(writer, err);
}

static bool finish(struct writer *base, struct error *err)
{
    end_game((struct game_writer *)base);
    return flush((struct game_writer *)base, err);
}

static void close_writer(struct writer *base)
{
    struct game_writer *writer = (struct game_writer *)base;
    buffer_free(&writer->plies);
    buffer_free(&writer->bytes);
    free(writer);
}

struct writer *open_chess_game_writer(struct sink *sink, const struct format *format)
{
    struct game_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct game_writer){
            .base = {add, finish, close_writer}, .sink = sink, .format = format->priv};
    return writer ? &writer->base : NULL;
}
