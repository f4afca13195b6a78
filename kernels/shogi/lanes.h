/* Prefilters and unpacks LANES records at a time, one in each byte lane. This file is compiled once
 * for each instruction set. The including file first includes a header from kernels/simd, and
 * defines token_tables, prepare_token_tables and piece_of_token. */
#ifndef KERNELS_SHOGI_LANES_H
#define KERNELS_SHOGI_LANES_H

#include "kernels/shogi/lanes_decode.h"
#include "kernels/shogi/lanes_rules.h"
#include "kernels/shogi/pack.h"
#include "kernels/shogi/prefilter.h"

/* Returns LANES records from `first` on. If fewer are left, they are copied to `spare` and padded
 * with zeros. */
static inline const uint8_t *full_block(const uint8_t *records, size_t first, size_t count,
                                        size_t size, uint8_t *spare)
{
    if (count - first >= LANES)
        return records + first * size;
    memset(spare, 0, LANES * size);
    return memcpy(spare, records + first * size, (count - first) * size);
}

static void prefilter_lanes(const struct shogi_layout *layout, const uint8_t *records, size_t count,
                            uint8_t *marks)
{
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    const struct token_tables tables = prepare_token_tables(decoder);
    uint8_t spare[LANES * SHOGI_MAX_RECORD];
    struct piece_lists lists;

    for (size_t first = 0; first < count; first += LANES) {
        const uint8_t *block = full_block(records, first, count, layout->size, spare);
        decode_lanes(&tables, block, layout->size, &lists);
        vbytes block_marks = mark_lanes(layout, decoder->gold_may_be_last, block, &lists);
        if (count - first >= LANES)
            memcpy(marks + first, &block_marks, LANES);
        else
            memcpy(marks + first, &block_marks, count - first);
    }
}

/* Rewrites each slot so that `square` is a byte offset in struct shogi_position, and `piece` is the
 * value to store there. For a piece in hand that value is the running count, so equal pieces in
 * hand must be in neighbouring slots. */
static ALWAYS_INLINE void address_slots(struct piece_lists *lists)
{
    const vbytes hand_index = BYTE_TABLE(0, 0, 1, 2, 3, 5, 6, 4, 0, 0, 0, 0, 0, 0, 0, 0);
    const int hands = offsetof(struct shogi_position, hands);
    const int overwritten_later = offsetof(struct shogi_position, turn);
    vbytes last_counter = {0};
    vbytes count = {0};

    for (int slot = 0; slot < SHOGI_SET_SIZE; slot++) {
        vbytes piece = lists->piece[slot];
        vmask off_board = negative(lists->square[slot]);
        vmask white = nonzero(piece & splat(shogi_piece(SHOGI_WHITE, 0)));
        vmask in_play = less(piece, splat(shogi_piece(SHOGI_BOX, 0)));
        vbytes counter =
            look_up(hand_index, piece) + pick(white, splat(hands + SHOGI_HAND_KINDS), splat(hands));
        counter =
            pick(off_board, pick(in_play, counter, splat(overwritten_later)), lists->square[slot]);
        count = keep(equal(counter, last_counter), count) + 1;
        last_counter = counter;
        lists->square[slot] = counter;
        lists->piece[slot] = pick(off_board, count, piece);
    }
}

static ALWAYS_INLINE uint8_t lane_of(const vbytes *vector, size_t lane)
{
    return ((const uint8_t *)vector)[lane];
}

static ALWAYS_INLINE void scatter_lane(const struct piece_lists *lists, size_t lane,
                                       struct shogi_position *position)
{
    uint8_t *bytes = memset(position, 0, sizeof *position);
#pragma GCC unroll 38
    for (int slot = 0; slot < SHOGI_SET_SIZE; slot++)
        bytes[lane_of(&lists->square[slot], lane)] = lane_of(&lists->piece[slot], lane);
    position->turn = lane_of(&lists->turn, lane);
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        position->king[side] = lane_of(&lists->king[side], lane);
        position->board[position->king[side]] = (uint8_t)shogi_piece(side, SHOGI_KING);
    }
}

static void unpack_lanes(const struct shogi_layout *layout, const uint8_t *records, size_t count,
                         struct shogi_sample *samples)
{
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    const struct token_tables tables = prepare_token_tables(decoder);
    uint8_t spare[LANES * SHOGI_MAX_RECORD];
    struct piece_lists lists;
    struct shogi_unpack_notes notes;

    for (size_t first = 0; first < count; first += LANES) {
        const uint8_t *block = full_block(records, first, count, layout->size, spare);
        decode_lanes(&tables, block, layout->size, &lists);
        vmask held;
        vbytes hand_faults = count_hands(&lists, true, splat(0), &held);
        uint64_t irregular = lane_bits(lists.unreadable | nonzero(hand_faults & SHOGI_HAND_ORDER));
        address_slots(&lists);
        for (size_t lane = 0; lane < LANES && first + lane < count; lane++) {
            struct shogi_position *position = &samples[first + lane].position;
            if (irregular >> lane & 1)
                shogi_unpack(decoder, block + lane * layout->size, position, &notes);
            else
                scatter_lane(&lists, lane, position);
        }
    }
}

#endif
