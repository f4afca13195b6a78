/* Cuts a binpack into blocks. Only a replay tells how many entries a block has, so `check` and
 * `clean` replay in `fetch`, in parallel, and the engine numbers the records. A pass that converts
 * or hashes needs small batches, so `claim` replays them, or takes them from the lookahead. Any
 * pass replays a block of unusual size in `claim`. */
#include "formats/chess/stockfish/lookahead.h"

#include "base/text.h"
#include "formats/common/dataset.h"
#include "formats/common/resync.h"

#define SEARCH_STEP (256 * KIB)

enum {
    BATCH_ENTRIES = 8192,
    MAX_START = BINPACK_HEADER_SIZE + CHESS_STEM_SIZE,
};

struct binpack_reader {
    struct reader base;
    const struct dataset *dataset;
    uint64_t block_left;
    uint64_t next_record, next_chain, stored_claimed;
    struct lookahead ahead;
};

bool starts_block(const uint8_t *bytes, size_t size)
{
    struct chess_chain chain;
    if (size < MAX_START || memcmp(bytes, BINPACK_MAGIC, BINPACK_MAGIC_SIZE) != 0 ||
        load_le32(bytes + BINPACK_MAGIC_SIZE) > BINPACK_MAX_BLOCK)
        return false;
    chess_kernels(SIMD_PORTABLE)->begin(&chain, bytes + BINPACK_HEADER_SIZE);
    return !(chain.faults & CHESS_UNDECODABLE);
}

/* Returns the first start of a block before `end`, or else `end`. */
static size_t find_block(struct view view, size_t end)
{
    const size_t searched = min_u64(view.size, end + BINPACK_MAGIC_SIZE - 1);
    for (const uint8_t *at = view.bytes;
         (at = memmem(at, searched - (size_t)(at - view.bytes), BINPACK_MAGIC, BINPACK_MAGIC_SIZE));
         at++) {
        if (starts_block(at, view.size - (size_t)(at - view.bytes)))
            return (size_t)(at - view.bytes);
    }
    return end;
}

static struct resync_step test_for_block(struct resync *search, struct view rest)
{
    const size_t end =
        min_u64(rest.is_last ? rest.size : rest.size - MAX_START, search->limit - search->at);
    const size_t size = find_block(rest, end);
    return (struct resync_step){.size = size, .is_found = size < end};
}

/* Skips up to `most` bytes, and stops at a block or a break. Returns how many it skipped. */
static uint64_t pass_to_block(struct binpack_reader *reader, uint64_t most)
{
    struct resync search = {
        .stream = reader->base.stream, .min_size = 1, .view_size = SEARCH_STEP, .limit = most};
    resync(&search, test_for_block);
    return search.at;
}

/* Handles the end of the stream, or damage to it. `unfinished` names what was cut, or is NULL. */
static void handle_break(struct binpack_reader *reader, struct batch *batch, const char *unfinished)
{
    const struct view view = stream_view(reader->base.stream, 0);
    const uint64_t offset = reader->base.stream->offset;
    batch_keep_torn(batch, view.bytes, view.size);
    reader->block_left = 0;
    if (stream_pass_break(reader->base.stream, &batch->damage)) {
        const uint64_t passed = pass_to_block(reader, UINT64_MAX);
        batch->damage.lost_bytes += passed;
        batch->damage.stored_bytes += (double)passed * stream_stored_ratio(reader->base.stream);
        return;
    }
    batch->last = true;
    if (!unfinished)
        return;
    damage_set(&batch->damage, RULE_TRUNCATED, view.size, "the data ends inside %s", unfinished);
    batch->damage.offset = offset;
    batch->damage.stored_bytes *= stream_stored_ratio(reader->base.stream);
}

/* Returns whether a block's payload comes next. */
static bool take_header(struct binpack_reader *reader, struct batch *batch)
{
    const struct view view = stream_view(reader->base.stream, BINPACK_HEADER_SIZE);
    const uint64_t offset = reader->base.stream->offset;
    if (view.size < BINPACK_HEADER_SIZE) {
        handle_break(reader, batch, view.size ? "a block's header" : NULL);
        return false;
    }
    const bool has_magic = memcmp(view.bytes, BINPACK_MAGIC, BINPACK_MAGIC_SIZE) == 0;
    const uint32_t size = load_le32(view.bytes + BINPACK_MAGIC_SIZE);
    if (has_magic && size <= BINPACK_MAX_BLOCK) {
        stream_skip(reader->base.stream, BINPACK_HEADER_SIZE);
        reader->block_left = size;
        return true;
    }
    const uint64_t lost = pass_to_block(reader, UINT64_MAX);
    if (has_magic)
        damage_set(&batch->damage, RULE_TOO_LARGE, lost,
                   "a block claims %s bytes, and the limit is 100 MiB", grouped(size).text);
    else
        describe_clean_gap(&batch->damage, offset, lost,
                           stream_view(reader->base.stream, 1).size > 0, "block");
    batch->damage.offset = offset;
    batch->damage.stored_bytes *= stream_stored_ratio(reader->base.stream);
    return false;
}

static void describe_break(const struct block *block, struct replayed replayed, uint64_t lost,
                           struct damage *damage)
{
    static const char *const causes[] = {
        [CHESS_BAD_STEM] = "a chain starts with bytes that are no position",
        [CHESS_UNPLAYABLE] = "a chain goes on after a move that cannot be played",
        [CHESS_PIECE_INDEX] = "a chain names a piece that the side to move does not have",
        [CHESS_TARGET_INDEX] = "a chain names a move that the piece does not have",
        [CHESS_LONG_SCORE] = "a chain has a score of more than 16 bits",
        [CHESS_OVERRUN] = "the block ends inside a chain, or has bytes left over",
    };
    damage_set(damage, RULE_CHAIN_BROKEN, lost,
               "%s, so the last %s byte%s of its block cannot be read", causes[replayed.cause],
               grouped(lost).text, plural(lost));
    damage->offset = block->offset + replayed.size;
}

static void count_block(const struct block *block, struct batch *batch)
{
    batch->count = block_entries(block);
    batch->games = block_chains(block);
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    struct binpack_reader *reader = (struct binpack_reader *)base;
    struct block *block = batch->workspace->state;
    lookahead_work(&reader->ahead, &base->stream->source, reader->dataset->simd);
    if (!batch->is_unread)
        return true;
    const struct replayed replayed =
        block_replay(block, (struct view){block->bytes.data, block->bytes.size, true}, SIZE_MAX);
    count_block(block, batch);
    if (replayed.cause) {
        const double share = batch->damage.stored_bytes;
        batch->torn = block->bytes.data + replayed.size;
        batch->torn_size = block->bytes.size - replayed.size;
        describe_break(block, replayed, batch->torn_size, &batch->damage);
        batch->damage.stored_bytes *= share;
    }
    return !block->entry_results.failed || fail_memory(err);
}

/* `view` is the part of the block that has been read. If the next block starts too early, `missing`
 * is the number of bytes that this one lacks. */
static void replay_in_claim(struct binpack_reader *reader, struct block *block, struct view view,
                            uint64_t missing, struct batch *batch)
{
    struct replayed replayed = {.size =
                                    block->end == BLOCK_ENDS
                                        ? lookahead_take(&reader->ahead, block, view, BATCH_ENTRIES)
                                        : 0};
    if (replayed.size == 0)
        replayed = block_replay(block, view, BATCH_ENTRIES);
    const bool is_done = replayed.cause || replayed.size == view.size;
    count_block(block, batch);
    buffer_append(&block->bytes, view.bytes, replayed.cause ? view.size : replayed.size);
    stream_skip(reader->base.stream, replayed.size);
    reader->block_left -= replayed.size;
    if (is_done && block->end == BLOCK_IS_CUT &&
        (!replayed.cause || replayed.cause == CHESS_OVERRUN)) {
        handle_break(reader, batch, "a block");
    } else if (replayed.cause || (is_done && missing)) {
        batch_keep_torn(batch, view.bytes + replayed.size, view.size - replayed.size);
        const uint64_t lost = pass_to_block(reader, reader->block_left);
        reader->block_left = 0;
        if (replayed.cause)
            describe_break(block, replayed, lost, &batch->damage);
        else
            damage_set(&batch->damage, RULE_TRUNCATED, 0,
                       "a block lacks its last %s byte%s, where the next one starts",
                       grouped(missing).text, plural(missing));
        batch->damage.offset = block->offset + replayed.size;
        batch->damage.stored_bytes *= stream_stored_ratio(reader->base.stream);
    }
}

static void take_chains(struct binpack_reader *reader, struct block *block, struct batch *batch)
{
    const size_t wanted = min_u64(reader->block_left, BINPACK_USUAL_BLOCK);
    const struct view all = stream_view(reader->base.stream, wanted + MAX_START);
    const bool is_whole = wanted == reader->block_left &&
                          (all.size == wanted ||
                           (all.size >= wanted + BINPACK_MAGIC_SIZE &&
                            memcmp(all.bytes + wanted, BINPACK_MAGIC, BINPACK_MAGIC_SIZE) == 0));
    const size_t held = min_u64(wanted, all.size);
    /* Bytes may be lost or the length wrong, so the view ends where another block starts. */
    const struct view view = {all.bytes, is_whole ? wanted : find_block(all, held), true};
    block->offset = reader->base.stream->offset;
    block->end = view.size < held || held == reader->block_left ? BLOCK_ENDS
                 : held < wanted                                ? BLOCK_IS_CUT
                                                                : BLOCK_GOES_ON;
    if (!is_whole || !reader->base.is_numbered_late || batch->forbids_speculation) {
        replay_in_claim(reader, block, view, view.size < held ? reader->block_left - view.size : 0,
                        batch);
        return;
    }
    buffer_append(&block->bytes, view.bytes, view.size);
    stream_skip(reader->base.stream, view.size);
    reader->block_left = 0;
    batch->is_unread = true;
    batch->damage.stored_bytes =
        stream_stored_ratio(reader->base.stream); /* `fetch` scales by this. */
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct binpack_reader *reader = (struct binpack_reader *)base;
    struct block *block = workspace_state(batch, sizeof *block, block_free);
    if (!block)
        return fail_memory(err);
    block->kernels = chess_kernels(reader->dataset->simd);
    block->prefilters = chess_prefilters(reader->dataset->simd);
    block->bytes.size = block->chains.size = block->entry_results.size = 0;
    block->first_chain = reader->next_chain;
    if (reader->block_left > 0 || take_header(reader, batch))
        take_chains(reader, block, batch);
    if (!base->is_numbered_late && !batch->forbids_speculation &&
        stream_is_plain_file(base->stream))
        lookahead_plan(&reader->ahead, base->stream, reader->block_left);

    const uint64_t stored = source_stored_position(&reader->base.stream->source);
    batch->offset = NO_OFFSET;
    batch->first_record = reader->next_record;
    batch->stored_bytes = stored - reader->stored_claimed;
    reader->stored_claimed = stored;
    reader->next_record += batch->count + batch->damage.records;
    reader->next_chain += batch->games;
    return (!(block->bytes.failed || block->entry_results.failed || batch->scratch->failed) ||
            fail_memory(err)) &&
           stream_is_usable(reader->base.stream, err);
}

/* Without moves or plies there are no chains, so such a file holds only stems. After a faulty stem,
 * this tries every offset for a sound one. */
static field_set fields_shown(const struct format *format, struct view head)
{
    struct field_counts counts = {0};
    bool is_aligned = true;
    for (size_t at = BINPACK_HEADER_SIZE;
         at + CHESS_STEM_SIZE <= min_u64(head.size, CHESS_FIELD_LOOK) &&
         !field_counts_are_settled(&counts);
         at += is_aligned ? CHESS_STEM_SIZE : 1) {
        struct chess_chain chain;
        chess_kernels(SIMD_PORTABLE)->begin(&chain, head.bytes + at);
        const bool goes_on = chain.left > 0;
        const fault_set faults =
            chain.faults | (goes_on && chain.faults & CHESS_MOVE_MISSING ? CHESS_MOVE_ILLEGAL : 0);
        if (is_aligned || counts_as_sound(faults))
            field_counts_add(&counts,
                             goes_on ? CHESS_OPTIONAL_FIELDS : chess_fields_shown(&chain.sample),
                             faults);
        is_aligned = counts_as_sound(faults);
    }
    return fields_from_counts(&counts, format);
}

static void close_reader(struct reader *base)
{
    lookahead_free(&((struct binpack_reader *)base)->ahead);
    free(base);
}

bool binpack_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                  struct error *err)
{
    (void)damage;
    struct binpack_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    const struct dataset *dataset = opening->dataset;
    *reader = (struct binpack_reader){
        .base = {.format = opening->format,
                 .stream = opening->stream,
                 .is_numbered_late = (dataset->purpose == PURPOSE_CHECK || dataset->is_cleaned) &&
                                     !needs_hashes(dataset),
                 .claim = claim,
                 .fetch = fetch,
                 .close = close_reader},
        .dataset = dataset};
    reader->base.fields =
        fields_shown(opening->format, stream_view(reader->base.stream, CHESS_FIELD_LOOK));
    *opened = &reader->base;
    return true;
}
