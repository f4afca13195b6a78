#include "formats/games/cutter.h"

#include "base/text.h"
#include "formats/common/lines.h"
#include "formats/common/ranges.h"

#define BATCH_BYTES (512 * KIB)

enum {
    BATCH_PLIES = 8192,
    BATCH_GAMES = 2048,
};

static bool is_text(const struct cutter *cutter)
{
    return !cutter->format->measure;
}

static void pass(struct cutter *cutter, size_t size)
{
    if (is_text(cutter))
        cutter->line += count_lines(stream_view(cutter->stream, 0).bytes, size);
    stream_skip(cutter->stream, size);
}

/* Parses the game that starts `skip` bytes ahead. Returns 0 for one that is cut or too large. */
static size_t parse_at(struct cutter *cutter, struct game_table *table, size_t skip)
{
    for (size_t reach = FIRST_GAME_REACH;; reach *= 2) {
        const struct view all = stream_view(cutter->stream, skip + reach);
        /* If damage follows, the last game in view may be incomplete. */
        const bool is_last = all.is_last && !cutter->stream->after.damage.records;
        const struct view rest = {all.bytes + skip, min_u64(all.size - skip, MAX_GAME),
                                  is_last && all.size - skip <= MAX_GAME};
        const size_t size = rest.size ? cutter->format->parse(table, rest) : 0;
        if (size > 0 || all.is_last || reach >= MAX_GAME || table->arena.failed)
            return size;
    }
}

/* Copies the game's bytes into the table. A bad game of no plies gets one, so that it is
 * counted. */
static void store_game(struct cutter *cutter, struct game_table *table, struct game *game,
                       size_t size)
{
    const uint8_t *bytes = stream_view(cutter->stream, 0).bytes;
    game->bytes = (const uint8_t *)arena_copy(&table->arena, bytes, size);
    game->size = size;
    game->offset = cutter->stream->offset;
    game->line = is_text(cutter) ? cutter->line : 0;
    struct ply *plies = plies_of(table, game);
    for (size_t i = 0; !is_text(cutter) && game->bytes && i < game->ply_count; i++)
        plies[i].candidates =
            plies[i].candidates ? game->bytes + (plies[i].candidates - bytes) : NULL;
    const fault_set harmless =
        game_faults_of(table)->harmless & ~cutter->format->harmful_when_empty;
    game->is_placeholder = game->ply_count == 0 && (game->faults & ~harmless);
    if (game->is_placeholder)
        game_add_plies(table, 1);
}

/* Tells whether consecutive games lead from here to exactly `end`. In misaligned .pack data a score
 * of 0 reads as the end of a game, so a game with an inconsistent ending breaks the chain. */
static bool chain_reaches(struct cutter *cutter, struct game_table *table, size_t end)
{
    size_t at = 0;
    for (size_t size; at < end; at += size) {
        size = parse_at(cutter, table, at);
        if (size == 0)
            break;
        const bool ends_oddly =
            game_at(table, game_count(table) - 1)->faults & game_faults_of(table)->odd_ending;
        game_retract(table);
        if (ends_oddly && at + size < end)
            return false;
    }
    return at == end;
}

/* Skips to the next run of sound games, and returns whether there is one. With `drops_first`, it
 * also skips that run's first game, whose start may be wrong. */
static bool pass_gap(struct cutter *cutter, struct batch *batch, size_t from, bool drops_first,
                     uint64_t *lost)
{
    size_t start;
    struct game_run first;
    for (;; from = 0) {
        const bool found = find_sound_run(cutter->format, cutter->stream, from, &start, &first);
        const size_t size = start + (found && drops_first ? first.size : 0);
        if (*lost == 0)
            batch_keep_torn(batch, stream_view(cutter->stream, 0).bytes, size);
        stream_skip(cutter->stream, size);
        *lost += size;
        if (found || start < MAX_GAME)
            return found;
    }
}

static void place_damage(const struct cutter *cutter, struct damage *damage, uint64_t offset)
{
    damage->offset = offset;
    damage->stored_bytes *= stream_stored_ratio(cutter->stream);
}

/* Handles a game that does not parse, or that no game follows. Returns true if the game proves to
 * be aligned after all, and otherwise skips the damage. */
static bool recover(struct cutter *cutter, struct game_table *table, struct batch *batch,
                    bool parses)
{
    const uint64_t offset = cutter->stream->offset;
    size_t start;
    struct game_run first;
    const bool resumes = find_sound_run(cutter->format, cutter->stream, 1, &start, &first);
    const struct view view = stream_view(cutter->stream, 0);
    const bool ends = !resumes && start == view.size;
    const struct game_run own =
        ends && parses ? cutter->format->measure(view) : (struct game_run){0};
    if (own.size > 0 || (parses && (resumes || ends) && chain_reaches(cutter, table, start))) {
        cutter->aligned_until = offset + (own.size ? own.size : start);
        return true;
    }
    if (ends && cutter->stream->after.damage.records)
        return false;
    const bool is_cut =
        ends && !parses &&
        (view.size < MAX_START || cutter->format->starts_game(stream_view(cutter->stream, 0)));
    uint64_t lost = 0;
    const bool found = pass_gap(cutter, batch, start, true, &lost);
    if (is_cut)
        damage_set(&batch->damage, RULE_TRUNCATED, lost, "the data ends %s byte%s into a game",
                   grouped(lost).text, plural(lost));
    else
        describe_gap(&batch->damage, offset, lost, found, "game");
    place_damage(cutter, &batch->damage, offset);
    return false;
}

static bool is_followed_by_game(struct cutter *cutter, size_t size)
{
    const struct view all = stream_view(cutter->stream, size + MAX_START);
    return all.size == size || cutter->format->starts_game(
                                   (struct view){all.bytes + size, all.size - size, all.is_last});
}

/* Returns the number of bytes taken, which is 0 at a gap or a break. */
static size_t take_game(struct cutter *cutter, struct game_table *table, struct batch *batch)
{
    const size_t count = game_count(table);
    /* Looking past the game may move the view. It is then parsed again, as its plies point
     * there. */
    size_t size = parse_at(cutter, table, 0);
    const uint8_t *parsed = stream_view(cutter->stream, 0).bytes;
    if (!is_text(cutter) && stream_view(cutter->stream, 0).size > 0 && !table->arena.failed) {
        const bool is_aligned = size > 0 && (cutter->stream->offset < cutter->aligned_until ||
                                             is_followed_by_game(cutter, size));
        if (!is_aligned || stream_view(cutter->stream, 0).bytes != parsed) {
            if (size > 0)
                game_retract(table);
            size = is_aligned || recover(cutter, table, batch, size > 0)
                       ? parse_at(cutter, table, 0)
                       : 0;
        }
    }
    if (size > 0 && game_count(table) > count)
        store_game(cutter, table, game_at(table, count), size);
    pass(cutter, size);
    return size;
}

static void pass_long_text(struct cutter *cutter, struct damage *damage)
{
    const uint64_t offset = cutter->stream->offset;
    const uint64_t line = cutter->line;
    pass(cutter, MAX_GAME);
    cutter->line += pass_line(cutter->stream);
    damage_set(damage, RULE_TOO_LARGE, cutter->stream->offset - offset,
               "the game from line %s on has more than the limit of 16 MiB", grouped(line).text);
    place_damage(cutter, damage, offset);
}

/* Returns the number of bytes skipped. */
static size_t pass_text_game(struct cutter *cutter, struct game_table *table)
{
    const size_t count = game_count(table);
    const size_t size = parse_at(cutter, table, 0);
    if (game_count(table) > count)
        game_retract(table);
    pass(cutter, size);
    return size;
}

/* Skips the rest of a game whose start was lost with some compressed data. */
static void pass_fragment(struct cutter *cutter, struct game_table *table, struct batch *batch)
{
    uint64_t lost = 0;
    if (is_text(cutter))
        lost = pass_text_game(cutter, table);
    else
        pass_gap(cutter, batch, 0, false, &lost);
    batch->damage.lost_bytes += lost;
}

static void handle_stop(struct cutter *cutter, struct game_table *table, struct batch *batch)
{
    const struct view view = stream_view(cutter->stream, 0);
    if (is_text(cutter) && view.size >= MAX_GAME)
        pass_long_text(cutter, &batch->damage);
    else if (stream_pass_break(cutter->stream, &batch->damage))
        pass_fragment(cutter, table, batch);
    else
        batch->last = true;
}

struct game_table *cut_games(struct cutter *cutter, const struct format *format, uint64_t limit,
                             struct batch *batch)
{
    struct game_table *table = game_table_begin(batch, format);
    if (!table)
        return NULL;
    table->seen_fields = cutter->seen_fields;
    table->simd = cutter->simd;
    const uint64_t end = limit == NO_LIMIT ? cutter->stream->offset + BATCH_BYTES : limit;
    size_t size = 1;
    while (size > 0 && cutter->stream->offset < end &&
           ply_count(table) < range_capacity(limit, BATCH_PLIES) &&
           game_count(table) < range_capacity(limit, BATCH_GAMES))
        size = take_game(cutter, table, batch);
    if (size == 0 && !batch->damage.records)
        handle_stop(cutter, table, batch);
    batch->count = ply_count(table);
    batch->games = cutter->format->holds_positions ? 0 : game_count(table);
    batch->offset = NO_OFFSET;
    cutter->seen_fields = table->seen_fields;
    return table->arena.failed ? NULL : table;
}

void skip_to_likely_game(struct cutter *cutter, const struct format *format, uint64_t start,
                         struct batch *batch)
{
    struct stream *stream = cutter->stream;
    if (is_text(cutter)) {
        /* The first game is only a fragment, but it usually ends where the whole game does. */
        struct game_table *table = game_table_of(batch, format);
        while (table && stream->offset < start && pass_text_game(cutter, table) > 0)
            continue;
        return;
    }
    size_t skipped;
    struct game_run first;
    struct game_format usual = *cutter->format;
    usual.starts_game = usual.starts_usual_game ? usual.starts_usual_game : usual.starts_game;
    find_sound_run(&usual, stream, start - stream->offset, &skipped, &first);
    stream_skip(stream, min_u64(skipped, stream_view(stream, 0).size));
}
