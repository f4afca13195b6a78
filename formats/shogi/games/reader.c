/* Cuts a stream into games. Parsing numbers the plies, so it is serial; the replay is parallel. */
#include "base/text.h"
#include "formats/common/lines.h"
#include "formats/shogi/games/format.h"

#define BATCH_BYTES (512 * KIB)
#define FIRST_REACH (64 * KIB)

enum {
    BATCH_PLIES = 8192,
    BATCH_GAMES = 2048,
};

struct game_reader {
    struct reader base;
    const struct game_format *format;
    uint64_t next_record, next_game, line;
    uint64_t stored_claimed;
    field_set seen_fields;
    uint64_t aligned_until; /* Games before this offset are known to follow one another. */
};

static bool is_text(const struct game_reader *reader)
{
    return !reader->format->measure;
}

static void pass(struct game_reader *reader, size_t size)
{
    if (is_text(reader))
        reader->line += count_lines(stream_view(reader->base.stream, 0).bytes, size);
    stream_skip(reader->base.stream, size);
}

/* Parses the game that starts `skip` bytes ahead. Returns 0 for one that is cut or too large. */
static size_t parse_at(struct game_reader *reader, struct game_table *table, size_t skip)
{
    for (size_t reach = FIRST_REACH;; reach *= 2) {
        const struct view all = stream_view(reader->base.stream, skip + reach);
        /* If damage follows, the last game in view may be incomplete. */
        const bool is_last = all.is_last && !reader->base.stream->after.damage.records;
        const struct view rest = {all.bytes + skip, min_u64(all.size - skip, MAX_GAME),
                                  is_last && all.size - skip <= MAX_GAME};
        const size_t size = rest.size ? reader->format->parse(table, rest) : 0;
        if (size > 0 || all.is_last || reach >= MAX_GAME || table->arena.failed)
            return size;
    }
}

/* Copies the game's bytes into the table. A bad game of no plies gets one, so that it is
 * counted. */
static void store_game(struct game_reader *reader, struct game_table *table, struct game *game,
                       size_t size)
{
    const uint8_t *bytes = stream_view(reader->base.stream, 0).bytes;
    game->bytes = (const uint8_t *)arena_copy(&table->arena, bytes, size);
    game->size = size;
    game->offset = reader->base.stream->offset;
    game->line = is_text(reader) ? reader->line : 0;
    struct ply *plies = plies_of(table, game);
    for (size_t i = 0; !is_text(reader) && game->bytes && i < game->ply_count; i++)
        plies[i].candidates =
            plies[i].candidates ? game->bytes + (plies[i].candidates - bytes) : NULL;
    const fault_set harmless = SHOGI_HAND_ORDER | SHOGI_RESULT_FLAGS | SHOGI_NO_RESULT |
                               SHOGI_ONE_KING | SHOGI_GAME_EMPTY | SHOGI_DECLARATION |
                               (reader->base.format == &hcpe3_format ? 0 : SHOGI_HANDICAP);
    game->is_placeholder = game->ply_count == 0 && (game->faults & ~harmless);
    if (game->is_placeholder)
        game_add_plies(table, 1);
}

/* Tells whether consecutive games lead from here to exactly `end`. In misaligned .pack data a score
 * of 0 reads as the end of a game, so a game with an inconsistent ending breaks the chain. */
static bool chain_reaches(struct game_reader *reader, struct game_table *table, size_t end)
{
    size_t at = 0;
    for (size_t size; at < end; at += size) {
        size = parse_at(reader, table, at);
        if (size == 0)
            break;
        const bool ends_oddly = game_at(table, game_count(table) - 1)->faults & SHOGI_RESULT_FLAGS;
        game_retract(table);
        if (ends_oddly && at + size < end)
            return false;
    }
    return at == end;
}

/* Skips to the next run of sound games, and returns whether there is one. With `drops_first`, it
 * also skips that run's first game, whose start may be wrong. */
static bool pass_gap(struct game_reader *reader, struct batch *batch, size_t from, bool drops_first,
                     uint64_t *lost)
{
    size_t start;
    struct game_run first;
    for (;; from = 0) {
        const bool found =
            find_sound_run(reader->format, reader->base.stream, from, &start, &first);
        const size_t size = start + (found && drops_first ? first.size : 0);
        if (*lost == 0)
            batch_keep_torn(batch, stream_view(reader->base.stream, 0).bytes, size);
        stream_skip(reader->base.stream, size);
        *lost += size;
        if (found || start < MAX_GAME)
            return found;
    }
}

static void place_damage(const struct game_reader *reader, struct damage *damage, uint64_t offset)
{
    damage->offset = offset;
    damage->stored_bytes *= stream_stored_ratio(reader->base.stream);
}

/* Handles a game that does not parse, or that no game follows. Returns true if the game proves to
 * be aligned after all, and otherwise skips the damage. */
static bool recover(struct game_reader *reader, struct game_table *table, struct batch *batch,
                    bool parses)
{
    const uint64_t offset = reader->base.stream->offset;
    size_t start;
    struct game_run first;
    const bool resumes = find_sound_run(reader->format, reader->base.stream, 1, &start, &first);
    const struct view view = stream_view(reader->base.stream, 0);
    const bool ends = !resumes && start == view.size;
    const struct game_run own =
        ends && parses ? reader->format->measure(view) : (struct game_run){0};
    if (own.size > 0 || (parses && (resumes || ends) && chain_reaches(reader, table, start))) {
        reader->aligned_until = offset + (own.size ? own.size : start);
        return true;
    }
    if (ends && reader->base.stream->after.damage.records)
        return false;
    const bool is_cut =
        ends && !parses &&
        (view.size < MAX_START || reader->format->starts_game(stream_view(reader->base.stream, 0)));
    uint64_t lost = 0;
    const bool found = pass_gap(reader, batch, start, true, &lost);
    if (is_cut)
        damage_set(&batch->damage, RULE_TRUNCATED, lost, "the data ends %s byte%s into a game",
                   grouped(lost).text, plural(lost));
    else
        describe_gap(&batch->damage, offset, lost, found, "game");
    place_damage(reader, &batch->damage, offset);
    return false;
}

static bool is_followed_by_game(struct game_reader *reader, size_t size)
{
    const struct view all = stream_view(reader->base.stream, size + MAX_START);
    return all.size == size || reader->format->starts_game(
                                   (struct view){all.bytes + size, all.size - size, all.is_last});
}

/* Returns the number of bytes taken, which is 0 at a gap or a break. */
static size_t take_game(struct game_reader *reader, struct game_table *table, struct batch *batch)
{
    const size_t count = game_count(table);
    /* Looking past the game may move the view. It is then parsed again, as its plies point
     * there. */
    size_t size = parse_at(reader, table, 0);
    const uint8_t *parsed = stream_view(reader->base.stream, 0).bytes;
    if (!is_text(reader) && stream_view(reader->base.stream, 0).size > 0 && !table->arena.failed) {
        const bool is_aligned = size > 0 && (reader->base.stream->offset < reader->aligned_until ||
                                             is_followed_by_game(reader, size));
        if (!is_aligned || stream_view(reader->base.stream, 0).bytes != parsed) {
            if (size > 0)
                game_retract(table);
            size = is_aligned || recover(reader, table, batch, size > 0)
                       ? parse_at(reader, table, 0)
                       : 0;
        }
    }
    if (size > 0 && game_count(table) > count)
        store_game(reader, table, game_at(table, count), size);
    pass(reader, size);
    return size;
}

static void pass_long_text(struct game_reader *reader, struct damage *damage)
{
    const uint64_t offset = reader->base.stream->offset;
    const uint64_t line = reader->line;
    pass(reader, MAX_GAME);
    reader->line += pass_line(reader->base.stream);
    damage_set(damage, RULE_TOO_LARGE, reader->base.stream->offset - offset,
               "the game from line %s on has more than the limit of 16 MiB", grouped(line).text);
    place_damage(reader, damage, offset);
}

/* Skips the rest of a game whose start was lost with some compressed data. */
static void pass_fragment(struct game_reader *reader, struct game_table *table, struct batch *batch)
{
    const size_t count = game_count(table);
    uint64_t lost = 0;
    if (is_text(reader)) {
        lost = parse_at(reader, table, 0);
        if (game_count(table) > count)
            game_retract(table);
        pass(reader, lost);
    } else {
        pass_gap(reader, batch, 0, false, &lost);
    }
    batch->damage.lost_bytes += lost;
}

static void handle_stop(struct game_reader *reader, struct game_table *table, struct batch *batch)
{
    const struct view view = stream_view(reader->base.stream, 0);
    if (is_text(reader) && view.size >= MAX_GAME)
        pass_long_text(reader, &batch->damage);
    else if (stream_pass_break(reader->base.stream, &batch->damage))
        pass_fragment(reader, table, batch);
    else
        batch->last = true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct game_reader *reader = (struct game_reader *)base;
    struct game_table *table = game_table_begin(batch, base->format);
    if (!table)
        return fail_memory(err);
    table->first_game = reader->next_game;
    table->seen_fields = reader->seen_fields;
    size_t size = 1;
    for (size_t taken = 0; size > 0 && taken < BATCH_BYTES && ply_count(table) < BATCH_PLIES &&
                           game_count(table) < BATCH_GAMES;
         taken += size)
        size = take_game(reader, table, batch);
    if (size == 0 && !batch->damage.records)
        handle_stop(reader, table, batch);
    if (!stream_is_usable(reader->base.stream, err) || (table->arena.failed && !fail_memory(err)))
        return false;

    const uint64_t stored = source_stored_position(&reader->base.stream->source);
    batch->count = ply_count(table);
    batch->games = reader->format->holds_positions ? 0 : game_count(table);
    batch->offset = NO_OFFSET;
    batch->first_record = reader->next_record;
    batch->stored_bytes = stored - reader->stored_claimed;
    reader->stored_claimed = stored;
    reader->next_record += batch->count + batch->damage.records;
    reader->next_game += game_count(table);
    reader->seen_fields = table->seen_fields;
    return true;
}

bool open_games(const struct opening *opening, struct reader **opened, struct damage *damage,
                struct error *err)
{
    (void)damage;
    struct game_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct game_reader){.base = {.format = opening->format,
                                            .stream = opening->stream,
                                            .fields = opening->format->fields,
                                            .claim = claim},
                                   .format = opening->format->priv,
                                   .line = 1};
    if (reader->format->find_fields) {
        const struct view all = stream_view(reader->base.stream, FIRST_REACH);
        reader->seen_fields = reader->format->find_fields((struct view){
            all.bytes, min_u64(all.size, FIRST_REACH), all.is_last && all.size <= FIRST_REACH});
        reader->base.fields |= reader->seen_fields;
    }
    *opened = &reader->base;
    return true;
}
