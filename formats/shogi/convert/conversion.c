/* The hashes here cover a few bytes of a known length, so inlining xxHash pays. */
#define XXH_INLINE_ALL
#include "formats/shogi/shogi.h"

#include "base/text.h"
#include "formats/common/record_hash.h"
#include "formats/shards/layout.h"
#include "formats/shogi/games/games.h"
#include "kernels/shogi/row.h"
#include "kernels/shogi/stats.h"

bool shogi_marks_no_score(const struct format *format)
{
    return format == &psv_format || format == &plain_format;
}

struct shogi_context shogi_context_of(const struct conversion *conversion, size_t index,
                                      struct buffer *room)
{
    const struct records *records = &conversion->selection.records;
    if (conversion->source == &shogi_shard_format)
        return shogi_row_context(records, index, conversion->fields, room);
    if (!(conversion->fields & SHOGI_FIELD_GAME))
        return (struct shogi_context){NO_GAME, {0}};
    const struct game_table *table = records->decoded;
    return (struct shogi_context){(int64_t)table->first_game +
                                      (game_of_ply(table, index) - game_at(table, 0)),
                                  candidates_of(&BUFFER_ITEMS(&table->plies, struct ply)[index])};
}

static void add_row(const struct conversion *conversion, size_t index,
                    const struct shogi_sample *sample, struct buffer *out)
{
    struct shogi_context context =
        shogi_context_of(conversion, index, &conversion->scratch[SHOGI_SCRATCH_CANDIDATES]);
    if (conversion->sums)
        context.candidates =
            shogi_mean_policy(conversion, index, &sample->targets, context.candidates);
    shogi_add_row(sample, context, out, &conversion->scratch[SHOGI_SCRATCH_RAGGED]);
}

static void encode_chunk(const struct conversion *conversion, size_t first, void *chunk,
                         size_t count, struct buffer *out)
{
    struct shogi_sample *samples = chunk;
    const struct format *target = conversion->target;
    struct buffer *room = &conversion->scratch[SHOGI_SCRATCH_CANDIDATES];
    const bool has_context = conversion->schema &&
                             (conversion->schema->fields & (SHOGI_FIELD_GAME | SHOGI_FIELD_VISITS));
    const bool writes_markers =
        conversion->source == &shogi_shard_format && shogi_marks_no_score(target);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!selection_keeps(&conversion->selection, first + i))
            continue;
        if (writes_markers && !(samples[i].targets.known & SHOGI_KNOWS_SCORE))
            samples[i].targets.score = SHOGI_SCORE_NONE;
        if (target->traits.is_of_games)
            write_as_game(target, &samples[i],
                          shogi_context_of(conversion, first + i, room).candidates, out);
        else if (has_context)
            add_row(conversion, first + i, &samples[i], out);
        else if (kept++ != i)
            samples[kept - 1] = samples[i];
    }
    if (kept > 0)
        target->write->encode(conversion->compute, samples, kept, out);
    out->failed |= room->failed;
}

/* Release 0.1 stored the marker for no score, which is not written again. */
static bool has_marker(const struct records *records)
{
    bool has_one = false;
    for (size_t i = 0; i < records->count; i++)
        has_one |= load_le16(record_at(records, i) + offsetof(struct shogi_row, score)) ==
                   SHOGI_SCORE_NONE;
    return has_one;
}

static void convert_to_shards(const struct conversion *conversion, struct buffer *out)
{
    struct buffer *rows = &conversion->scratch[SHOGI_SCRATCH_ROWS];
    if (conversion->source == conversion->target && !has_marker(&conversion->selection.records) &&
        shard_section_from_block(conversion, out))
        return;
    for (size_t i = SHOGI_SCRATCH_ROWS; i < CONVERSION_BUFFERS; i++)
        conversion->scratch[i].size = 0;
    if (conversion->source == conversion->target &&
        !(conversion->schema->fields & (SHOGI_FIELD_GAME | SHOGI_FIELD_VISITS)))
        selection_copy(&conversion->selection, rows);
    else
        shogi_decode_in_chunks(conversion, encode_chunk, rows);
    for (size_t i = 0; i < CONVERSION_BUFFERS; i++)
        out->failed |= conversion->scratch[i].failed;
    if (rows->size == 0 || out->failed)
        return;
    const size_t count = rows->size / conversion->target->record_size;
    shogi_clear_markers(rows->data, count);
    if (conversion->schema->fields & SHOGI_FIELD_VALUES)
        shogi_write_values(conversion, BUFFER_ITEMS(rows, struct shogi_row));
    shard_section_from_rows(conversion->schema, rows->data, count,
                            &conversion->scratch[SHOGI_SCRATCH_RAGGED], out);
}

void shogi_convert(const struct conversion *conversion, struct buffer *out)
{
    const struct game_format *target = game_format_of(conversion->target);
    if (conversion->schema)
        convert_to_shards(conversion, out);
    else if (conversion->source->traits.is_of_games && target &&
             (!target->holds_positions || conversion->source == conversion->target))
        pack_games(conversion, out);
    else if (conversion->source == conversion->target)
        selection_copy(&conversion->selection, out);
    else
        shogi_decode_in_chunks(conversion, encode_chunk, out);
}

/* Returns a mask of the targets that the output has a place for. */
static struct digest kept_targets(field_set kept)
{
    struct shogi_targets targets;
    memset(&targets, kept & SHOGI_FIELD_TARGETS ? 0xff : 0, sizeof targets);
    memset(&targets.move, kept & (SHOGI_FIELD_TARGETS | SHOGI_FIELD_MOVE) ? 0xff : 0,
           sizeof targets.move);
    memset(&targets.ply, kept & SHOGI_FIELD_PLY ? 0xff : 0, sizeof targets.ply);
    if (!(kept & SHOGI_FIELD_ENDING))
        targets.ending = 0;
    struct digest mask = {0};
    memcpy(&mask, &targets, sizeof targets);
    return mask;
}

static struct digest digest_record(struct digest position, const struct shogi_targets *targets,
                                   struct digest mask, struct shogi_candidates candidates)
{
    struct digest rest = {0};
    memcpy(&rest, targets, sizeof *targets);
    rest = (struct digest){rest.low & mask.low, rest.high & mask.high};
    if (candidates.count > 0)
        rest = digest_join(rest,
                           digest_of(candidates.bytes, candidates.count * SHOGI_CANDIDATE_SIZE, 0));
    return digest_join(position, rest);
}

void shogi_hash_records(const struct conversion *conversion, struct record_hash *hashes)
{
    const field_set kept = conversion->target ? conversion->target->fields : ~(field_set)0;
    const struct digest mask = kept_targets(kept);
    const struct records *records = &conversion->selection.records;
    struct shogi_sample *samples =
        buffer_reuse(&conversion->scratch[SHOGI_SCRATCH_SAMPLES], SHOGI_CHUNK * sizeof *samples);
    for (size_t i = 0; samples && i < records->count; i++) {
        if (i % SHOGI_CHUNK == 0)
            conversion->source->records->decode(conversion->compute, records, i,
                                                min_u64(SHOGI_CHUNK, records->count - i), samples);
        const struct shogi_sample *sample = &samples[i % SHOGI_CHUNK];
        const struct shogi_context context =
            shogi_context_of(conversion, i, &conversion->scratch[SHOGI_SCRATCH_CANDIDATES]);
        hashes[i] = (struct record_hash){.game = context.game};
        if (!selection_keeps(&conversion->selection, i))
            continue;
        hashes[i].input = digest_of(&sample->position, offsetof(struct shogi_position, king), 0);
        hashes[i].whole = digest_record(hashes[i].input, &sample->targets, mask,
                                        kept & SHOGI_FIELD_VISITS ? context.candidates
                                                                  : (struct shogi_candidates){0});
        if (kept & conversion->fields & SHOGI_FIELD_VALUES) {
            const struct shogi_values values =
                ((const struct shogi_row *)record_at(records, i))->values;
            hashes[i].whole = digest_join(hashes[i].whole, digest_of(&values, sizeof values, 0));
        }
    }
    conversion->scratch->failed |= conversion->scratch[SHOGI_SCRATCH_CANDIDATES].failed;
}

static void describe_lacks(const struct shogi_stats *stats, field_set source,
                           const struct format *target, struct buffer *out)
{
    const uint64_t unscored = outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN);
    const bool are_single = outcomes_total(&stats->outcomes) > stats->in_games;
    if (unscored && are_single && shogi_marks_no_score(target))
        buffer_print(out, "Positions that have no score are written with the marker 32002. ");
    if (unscored && stats->in_games && target->write->needed_fields & SHOGI_FIELD_TARGETS)
        buffer_print(out, "Plies that have no score are written with 0. ");
    if (~source & target->fields & SHOGI_FIELD_PLY && !target->traits.is_of_games)
        buffer_print(out, "The ply is written as 0 where the input has none. ");
    if (are_single && target->fields & SHOGI_FIELD_GAME)
        buffer_print(out, "Each position becomes a game of its own. ");
    if ((target == &hcpe3_format || target == &csa_format) &&
        (stats->late_starts || (are_single && stats->outcomes.sums.ply_bits)))
        buffer_print(out, "The output numbers every game's moves from 1. ");
    if (target == &hcpe3_format && !(source & SHOGI_FIELD_VISITS))
        buffer_print(
            out, "The input has no visit counts, so each played move is its ply's one candidate. ");
    if (stats->no_samples && target != &hcpe3_format)
        buffer_print(out, "Plies without candidates can no longer be told from training samples. ");
}

void shogi_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out)
{
    const struct shogi_stats *stats = opaque;
    const field_set lost = source & ~target->fields;
    if (lost & (SHOGI_FIELD_TARGETS | SHOGI_FIELD_MOVE) && !(target->fields & SHOGI_FIELD_TARGETS))
        buffer_print(out, target->fields & SHOGI_FIELD_MOVE
                              ? "The output holds no scores or results. "
                              : "The output holds positions only: no moves, scores or results. ");
    if (stats->outcomes.sums.ply_bits && lost & SHOGI_FIELD_PLY)
        buffer_print(out, "The output has no place for the ply numbers. ");
    if (stats->outcomes.sums.ending_bits && lost & SHOGI_FIELD_ENDING &&
        !(target->fields & SHOGI_FIELD_REASON))
        buffer_print(out, "The output has no place for hcpe2's result flags. ");
    if (stats->candidates && lost & SHOGI_FIELD_VISITS)
        buffer_print(out, "The output has no place for the visit counts. ");
    if (lost & SHOGI_FIELD_VALUES)
        buffer_print(out,
                     "The output has no place for the averaged or fitted values, and gets each "
                     "position's first score and result. ");
    if (lost & SHOGI_FIELD_GAME)
        buffer_print(out, "The output does not say which game a position is from. ");
    if (lost & SHOGI_FIELD_REASON)
        buffer_print(out, "The output does not say how the games ended. ");
    if (lost & SHOGI_FIELD_PLAYERS)
        buffer_print(out, "Players, ratings, times and comments are lost. ");
    if (target != &shogi_shard_format)
        describe_lacks(stats, source, target, out);
}
