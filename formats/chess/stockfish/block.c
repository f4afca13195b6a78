#include "formats/chess/stockfish/block.h"

#include <stdlib.h>

/* Nothing marks a chain's end, so only a sound stem after it shows that it was read correctly. */
static bool is_sound_stem(unsigned faults)
{
    return !(faults &
             (CHESS_UNDECODABLE | CHESS_MATERIAL | CHESS_PAWN_RANK | CHESS_KING_CAPTURABLE));
}

/* Entries after an illegal move come from no real game, so they are filtered and not reported. */
static void filter_after_illegal_move(struct chess_entry_result *results, size_t count)
{
    size_t i = 0;
    while (i < count && !(results[i].faults & CHESS_MOVE_ILLEGAL))
        i++;
    while (++i < count)
        results[i].faults = CHESS_FILTERED;
}

/* Returns the finished replay of the chain at `start`, if the vector code has one. */
static const struct chess_guessed_chain *find_speculated(struct block *block, struct view view,
                                                         size_t start, size_t wanted)
{
    struct chess_speculation *speculation = block->speculation;
    if (!speculation)
        return NULL;
    if (start >= speculation->end) {
        speculation->end = start;
        block->prefilters->speculation(view.bytes, view.size,
                                       wanted - min_u64(wanted, block_entries(block)), speculation);
    }
    for (; speculation->next < speculation->count; speculation->next++) {
        const struct chess_guessed_chain *guess = &speculation->guesses[speculation->next];
        if (guess->start >= start)
            return guess->start == start && guess->bits ? guess : NULL;
    }
    return NULL;
}

static enum chess_break add_chain(struct block *block, struct view view, size_t start,
                                  size_t wanted, struct chess_chain *chain)
{
    const size_t most = (size_t)chain->left + 1;
    struct chess_entry_result *results =
        buffer_reserve(&block->entry_results, most * sizeof *results);
    struct chain_place *place = results ? buffer_extend(&block->chains, sizeof *place) : NULL;
    block->entry_results.failed |= !place;
    if (!place)
        return CHESS_OVERRUN;
    const struct chess_guessed_chain *guess =
        chain->left >= CHESS_MIN_GUESS_LENGTH ? find_speculated(block, view, start, wanted) : NULL;
    enum chess_break cause = CHESS_UNBROKEN;
    if (guess) {
        memcpy(results, block->speculation->entry_results + guess->first_result,
               most * sizeof *results);
        chain->left = 0;
        chain->bit = guess->bits;
    } else {
        cause = block->kernels->replay(chain, view.bytes + start, view.size - start, results);
        filter_after_illegal_move(results, most - chain->left);
    }
    const size_t size = min_u64((chain->bit + 7) / 8, view.size - start);
    const unsigned padding = (1U << -chain->bit % 8) - 1;
    *place = (struct chain_place){(uint32_t)start, (uint32_t)size, (uint32_t)block_entries(block),
                                  !cause && !(view.bytes[start + size - 1] & padding)};
    block->entry_results.size += (most - chain->left) * sizeof *results;
    return cause;
}

struct replayed block_replay(struct block *block, struct view view, size_t wanted)
{
    struct replayed replayed = {0};
    size_t trusted = 0;
    block->entry_results.size = block->chains.size = 0;
    block->cursor_entry = SIZE_MAX;
    /* Without the memory for it, the replay is only slower. */
    if (block->prefilters && !block->speculation)
        block->speculation = malloc(sizeof *block->speculation);
    if (block->speculation)
        block->speculation->end = 0;
    while (replayed.size < view.size && !replayed.cause) {
        const uint8_t *stem = view.bytes + replayed.size;
        const size_t left = view.size - replayed.size;
        struct chess_chain chain;
        if (block->end == BLOCK_GOES_ON && left < CHESS_MAX_CHAIN)
            break;
        if (left < CHESS_STEM_SIZE) {
            replayed.cause = CHESS_OVERRUN;
            break;
        }
        block->kernels->begin(&chain, stem);
        trusted = is_sound_stem(chain.faults) ? block_entries(block) : trusted;
        if (trusted >= wanted)
            break;
        if (chain.faults & CHESS_UNDECODABLE && (chain.left > 0 || all_zero(stem, CHESS_STEM_SIZE)))
            replayed.cause = CHESS_BAD_STEM;
        else
            replayed.cause = add_chain(block, view, replayed.size, wanted, &chain);
        replayed.size += replayed.cause ? 0 : (chain.bit + 7) / 8;
    }
    if (replayed.cause && !(replayed.cause == CHESS_OVERRUN && block->end == BLOCK_IS_CUT)) {
        for (size_t i = trusted; i < block_entries(block); i++)
            BUFFER_ITEMS(&block->entry_results, struct chess_entry_result)
        [i].faults |= CHESS_FILTERED;
    }
    return replayed;
}

/* Returns the last chain that begins at or before both the entry and the byte. */
static size_t find_chain(const struct block *block, size_t entry, size_t byte)
{
    size_t low = 0;
    for (size_t high = block_chains(block); high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        const struct chain_place *chain = block_chain(block, middle);
        *(chain->first_entry <= entry && chain->start <= byte ? &low : &high) = middle;
    }
    return low;
}

size_t block_chain_of(const struct block *block, size_t entry)
{
    return find_chain(block, entry, SIZE_MAX);
}

size_t block_take_chains(struct block *block, const struct block *whole, struct view view,
                         size_t wanted)
{
    const struct chess_entry_result *results =
        BUFFER_ITEMS(&whole->entry_results, struct chess_entry_result);
    const size_t start = whole->bytes.size - view.size;
    const struct chain_place *first = block_chain(whole, find_chain(whole, SIZE_MAX, start));
    const struct chain_place *last = block_chain(whole, block_chains(whole));
    const struct chain_place *end = first;
    while (end < last && (end->first_entry - first->first_entry < wanted ||
                          !is_sound_stem(results[end->first_entry].faults)))
        end++;
    const size_t size = end < last ? end->start - start : view.size;
    if (first->start != start || memcmp(view.bytes, whole->bytes.data + start, size) != 0)
        return 0;
    const size_t entries =
        (end < last ? end->first_entry : block_entries(whole)) - first->first_entry;
    block->entry_results.size = block->chains.size = 0;
    block->cursor_entry = SIZE_MAX;
    buffer_append(&block->entry_results, results + first->first_entry, entries * sizeof *results);
    for (const struct chain_place *chain = first; chain < end; chain++) {
        struct chain_place place = *chain;
        place.start -= first->start;
        place.first_entry -= first->first_entry;
        buffer_append(&block->chains, &place, sizeof place);
    }
    block->entry_results.failed |= block->chains.failed;
    return size;
}

const struct chess_sample *block_sample(struct block *block, size_t entry)
{
    const size_t next_chain = block->cursor_chain + 1;
    if (block->cursor_entry > entry || (next_chain < block_chains(block) &&
                                        entry >= block_chain(block, next_chain)->first_entry)) {
        block->cursor_chain = block_chain_of(block, entry);
        block->cursor_entry = block_chain(block, block->cursor_chain)->first_entry;
        block->kernels->begin(&block->cursor,
                              block->bytes.data + block_chain(block, block->cursor_chain)->start);
    }
    const size_t start = block_chain(block, block->cursor_chain)->start;
    for (; block->cursor_entry < entry; block->cursor_entry++)
        block->kernels->advance(&block->cursor, block->bytes.data + start,
                                block->bytes.size - start);
    return &block->cursor.sample;
}

void block_free(void *opaque)
{
    struct block *block = opaque;
    buffer_free(&block->bytes);
    buffer_free(&block->chains);
    buffer_free(&block->entry_results);
    free(block->speculation);
    free(block);
}
