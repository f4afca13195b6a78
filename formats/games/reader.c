/* Reads the formats of games. Only parsing shows where a game ends, so workers parse ranges. */
#include "formats/common/dataset.h"
#include "formats/common/ranges.h"
#include "formats/games/cutter.h"

struct game_reader {
    struct reader base;
    struct ranges ranges;
    struct cutter cutter;
    uint64_t next_game;
};

/* Returns a cutter like the reader's own, whose lines count from 0. */
static struct cutter cutter_for(const struct reader *base, struct stream *stream)
{
    const struct cutter *own = &((const struct game_reader *)base)->cutter;
    return (struct cutter){.format = own->format,
                           .stream = stream,
                           .simd = own->simd,
                           .seen_fields = own->seen_fields,
                           .aligned_until = own->aligned_until};
}

static void guess(const struct reader *base, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    struct cutter cutter = cutter_for(base, stream);
    skip_to_likely_game(&cutter, base->format, start, batch);
}

static uint64_t cut(const struct reader *base, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    const struct cutter before = cutter_for(base, stream);
    struct cutter cutter = before;
    const bool is_cut = cut_games(&cutter, base->format, limit, batch) &&
                        cutter.seen_fields == before.seen_fields &&
                        cutter.aligned_until == before.aligned_until;
    batch->lines = cutter.line;
    return is_cut ? stream->offset : 0;
}

static void number_games(struct game_reader *reader, struct game_table *table)
{
    table->first_game = reader->next_game;
    reader->next_game += game_count(table);
}

static bool accept(struct reader *base, struct batch *batch)
{
    struct game_reader *reader = (struct game_reader *)base;
    struct game_table *table = batch->workspace->state;
    number_games(reader, table);
    for (size_t i = 0; base->format->traits.is_text && i < game_count(table); i++)
        game_at(table, i)->line += reader->cutter.line;
    reader->cutter.line += batch->lines;
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct game_reader *reader = (struct game_reader *)base;
    if (ranges_claim(&reader->ranges, batch))
        return true;
    const uint64_t start = base->stream->offset;
    struct game_table *table =
        cut_games(&reader->cutter, base->format, reader->ranges.limit, batch);
    if (!stream_is_usable(base->stream, err))
        return false;
    if (!table)
        return fail_memory(err);
    number_games(reader, table);
    ranges_end_batch(&reader->ranges, batch, start, base->stream->offset);
    return true;
}

bool open_games(const struct opening *opening, struct reader **opened, struct damage *damage,
                struct error *err)
{
    static const struct range_ops ops = {
        .guess = guess, .look_back = KIB, .cut = cut, .accept = accept};
    (void)damage;
    struct game_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct game_reader){.base = {.format = opening->format,
                                            .stream = opening->stream,
                                            .fields = opening->format->fields,
                                            .claim = claim},
                                   .cutter = {.format = opening->format->priv,
                                              .stream = opening->stream,
                                              .simd = opening->dataset->simd,
                                              .line = 1}};
    ranges_init(&reader->ranges, &reader->base, opening->stream, &ops);
    if (reader->cutter.format->find_fields) {
        const struct view all = stream_view(opening->stream, FIRST_GAME_REACH);
        reader->cutter.seen_fields = reader->cutter.format->find_fields(
            (struct view){all.bytes, min_u64(all.size, FIRST_GAME_REACH),
                          all.is_last && all.size <= FIRST_GAME_REACH});
        reader->base.fields |= reader->cutter.seen_fields;
    }
    *opened = &reader->base;
    return true;
}
