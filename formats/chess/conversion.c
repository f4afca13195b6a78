#include "formats/chess/chess.h"

#include "base/text.h"
#include "formats/chess/games/games.h"
#include "formats/common/dataset.h"
#include "formats/common/transcode.h"
#include "formats/shards/layout.h"

enum {
    CHUNK = 4096, /* Chunks are large, as the binpack writer replays the chains at their ends. */
};

/* How the conversion's scratch buffers are used. */
enum {
    SAMPLES,
    ROWS,
};

static int64_t game_of(const struct conversion *conversion, size_t index)
{
    const struct records *records = &conversion->selection.records;
    if (!(conversion->fields & CHESS_FIELD_GAME))
        return NO_GAME;
    if (conversion->source == &chess_shard_format)
        return chess_row_game(records, index);
    struct location place = {0};
    conversion->source->records->locate(records, index, 0, &place);
    return (int64_t)place.game;
}

/* Changes what the target cannot hold. The check has left out the samples for which that is wrong.
 */
static struct chess_sample fitted(const struct conversion *conversion, struct chess_sample sample)
{
    const field_set lost = conversion->fields & ~conversion->target->fields;
    if (lost & CHESS_FIELD_960 && chess_nonstandard_rights(&sample.position) &&
        !chess_invalid_rights(&sample.position))
        sample.position.castling = 0;
    if (sample.targets.is_skipped &&
        (lost & CHESS_FIELD_SKIPS ||
         (lost & CHESS_FIELD_GAPS && conversion->filters->keeps_all_plies)))
        sample.targets = chess_stockfish_targets(0, sample.targets.ply, sample.targets.result);
    return sample;
}

static void encode_chunk(const struct conversion *conversion, size_t first, void *chunk,
                         size_t count, struct buffer *out)
{
    struct chess_sample *samples = chunk;
    const bool is_from_shards = conversion->source == &chess_shard_format;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!selection_keeps(&conversion->selection, first + i))
            continue;
        if (conversion->schema)
            chess_add_row(&samples[i],
                          is_from_shards ? chess_row_fields(&conversion->selection.records,
                                                            first + i, conversion->fields)
                                         : conversion->fields,
                          game_of(conversion, first + i), out);
        else
            samples[kept++] = fitted(conversion, samples[i]);
    }
    if (kept > 0)
        conversion->target->write->encode(conversion->compute, samples, kept, out);
}

static void transcode(const struct conversion *conversion, struct buffer *out)
{
    transcode_in_chunks(conversion, &conversion->scratch[SAMPLES], CHUNK,
                        sizeof(struct chess_sample), encode_chunk, out);
}

static void copy_records(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    if (!conversion->source->records->copy)
        selection_copy(selection, out);
    for (size_t i = selection->first; conversion->source->records->copy && i < selection->end;
         i++) {
        if (selection_keeps(selection, i))
            conversion->source->records->copy(&selection->records, i, out);
    }
}

/* Text without plies gets its "ply" lines, or it could not share a file with text that has them. */
static bool can_be_copied(const struct conversion *conversion)
{
    return conversion->source == conversion->target && !conversion->target->write->open_writer &&
           (conversion->source != &chess_plain_format || conversion->fields & CHESS_FIELD_PLY);
}

void chess_convert(const struct conversion *conversion, struct buffer *out)
{
    struct buffer *rows = &conversion->scratch[ROWS];
    if (conversion->schema && shard_section_from_block(conversion, out))
        return;
    if (conversion->schema) {
        rows->size = 0;
        transcode(conversion, rows);
        out->failed |= rows->failed;
        if (rows->size > 0 && !out->failed)
            shard_section_from_rows(conversion->schema, rows->data,
                                    rows->size / conversion->target->record_size, NULL, out);
    } else if (conversion->source->traits.is_of_games && conversion->target->traits.is_of_games) {
        pack_chess_games(conversion, out);
    } else if (conversion->source == conversion->target && conversion->target->write->rewrite) {
        conversion->target->write->rewrite(&conversion->selection, out);
    } else if (can_be_copied(conversion)) {
        copy_records(conversion, out);
    } else {
        transcode(conversion, out);
    }
}

/* Hashes only what the output keeps. The move number is left out, as it follows from the ply. */
static struct digest digest_record(const struct conversion *conversion,
                                   const struct chess_sample *sample)
{
    const field_set kept = conversion->target ? conversion->target->fields : ~(field_set)0;
    const int32_t rest[] = {sample->targets.score * 4 + sample->targets.result,
                            kept & CHESS_FIELD_MOVE ? sample->move : 0,
                            kept & CHESS_FIELD_PLY ? sample->targets.ply : 0,
                            kept & CHESS_FIELD_STATE ? sample->position.clock : 0};
    struct digest targets;
    memcpy(&targets, rest, sizeof targets);
    return digest_join(chess_position_digest(sample->position, !(kept & CHESS_FIELD_STATE)),
                       targets);
}

void chess_hash_records(const struct conversion *conversion, struct record_hash *hashes)
{
    const struct records *records = &conversion->selection.records;
    for (size_t i = 0; i < records->count; i++) {
        struct chess_sample sample;
        hashes[i] = (struct record_hash){.game = game_of(conversion, i)};
        if (!selection_keeps(&conversion->selection, i))
            continue;
        conversion->source->records->decode(conversion->compute, records, i, 1, &sample);
        hashes[i].input =
            chess_position_digest(sample.position, conversion->dataset->compares_boards_alone);
        hashes[i].whole = digest_record(conversion, &sample);
    }
}

void chess_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out)
{
    const struct chess_stats *stats = opaque;
    const field_set lost = source & ~target->fields;
    const field_set made_up = target == &chess_shard_format ? 0 : target->fields & ~source;
    const uint64_t unscored = outcomes_in_bin(&stats->outcomes, NO_SCORE_BIN);
    if (lost & (CHESS_FIELD_MOVE | CHESS_FIELD_PLY))
        buffer_printf(out, "The output has no place for moves%s. ",
                      target->fields & CHESS_FIELD_PLY ? "" : " or plies");
    if (lost & CHESS_FIELD_PLAYERS)
        buffer_print(
            out,
            "The games' tags, comments and variations are lost, except for results and scores. ");
    if (stats->loses_rights)
        buffer_print(out, "The output cannot hold the castling rights of Chess960, so they are "
                          "cleared, and the positions that castle with them are left out. ");
    if (unscored && lost & CHESS_FIELD_GAPS && target->fields & CHESS_FIELD_SKIPS)
        buffer_printf(out,
                      "Positions without a score (%s) get 32002, which trainers skip, or 0 with "
                      "--all-plies. ",
                      grouped(unscored).text);
    if (lost & CHESS_FIELD_STATE)
        buffer_print(out, "It shows each board from the side to move, without castling rights, en "
                          "passant or clocks. ");
    if (made_up & CHESS_FIELD_MOVE)
        buffer_print(out, "The input has no moves, so none are written. ");
    if (target->fields & ~source & CHESS_FIELD_STATE)
        buffer_print(out, "The input has no colours, so the side to move is written as White. ");
    if (stats->has_long_clocks && target == &chess_bin_format)
        buffer_print(out, "Halfmove clocks above 127 are written as 127. ");
}
