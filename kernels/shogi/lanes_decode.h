/* Decodes LANES packed positions at once into piece lists.
 *
 * A valid position has exactly 38 tokens, on the board or off it. So every lane takes the same 38
 * steps, each of which skips a run of empty squares and consumes one token. */
#ifndef KERNELS_SHOGI_LANES_DECODE_H
#define KERNELS_SHOGI_LANES_DECODE_H

#include "kernels/shogi/lanes_pieces.h"

enum {
    STREAM_WORDS = 8,
};

struct lane_streams {
    vwords word[WORD_GROUPS][STREAM_WORDS];
    vwords squares_left[WORD_GROUPS];
    vwords step_lengths[WORD_GROUPS]; /* The bitwise OR of all steps' lengths. */
};

static ALWAYS_INLINE void advance_stream(vwords *word, int live_words, vwords bits)
{
#pragma GCC unroll 8
    for (int i = 0; i < live_words - 1; i++)
        word[i] = shift_across(word[i], word[i + 1], bits);
    word[live_words - 1] = shift_down(word[live_words - 1], bits);
}

static ALWAYS_INLINE void start_streams(const uint8_t *records, size_t stride,
                                        struct lane_streams *streams, struct piece_lists *lists)
{
    vwords turn[WORD_GROUPS];
    vwords king[2][WORD_GROUPS];
    FOR_EACH_GROUP (group) {
        vwords *word = streams->word[group];
        load_columns(records, stride, group, word);
        load_columns(records + 16, stride, group, word + 4);
        turn[group] = word[0] & 1;
        king[SHOGI_BLACK][group] = word[0] >> 1 & 127;
        king[SHOGI_WHITE][group] = word[0] >> 8 & 127;
        advance_stream(word, STREAM_WORDS, splat_words(SHOGI_HEADER_BITS));
        streams->squares_left[group] = splat_words(SHOGI_CODED_SQUARES);
        streams->step_lengths[group] = splat_words(0);
    }
    lists->turn = narrow(turn);
    lists->king[SHOGI_BLACK] = narrow(king[SHOGI_BLACK]);
    lists->king[SHOGI_WHITE] = narrow(king[SHOGI_WHITE]);
}

/* Stores in each slot the raw token, and the number of coded squares after its own. */
static ALWAYS_INLINE void read_tokens(struct lane_streams *streams, struct piece_lists *lists,
                                      int first_slot, int end_slot, int live_words)
{
    const vwords lengths = WORD_TABLE(SHOGI_TOKEN_LENGTH);

#pragma GCC unroll 1
    for (int slot = first_slot; slot < end_slot; slot++) {
        vwords token[WORD_GROUPS];
        vwords after[WORD_GROUPS];
        FOR_EACH_GROUP (group) {
            vwords *word = streams->word[group];
            vwords to_next_piece = first_set_bit(word[0]);
            vwords skipped = min_words(to_next_piece, streams->squares_left[group]);
            after[group] = streams->squares_left[group] - to_next_piece;
            streams->squares_left[group] -= skipped;

            vwords bits = shift_down(word[0], skipped);
            vwords length = skipped + look_up_words(lengths, bits);
            token[group] = bits & (SHOGI_TOKEN_VALUES - 1);
            streams->step_lengths[group] |= length;
            advance_stream(word, live_words, length);
        }
        lists->piece[slot] = narrow(token);
        lists->square[slot] = narrow(after);
    }
}

/* Converts those tokens to pieces, and those numbers to squares. Returns the lanes that lack a full
 * set. */
static ALWAYS_INLINE vmask resolve_slots(const struct token_tables *tables,
                                         struct piece_lists *lists)
{
    /* Two kinds share each counter, with four bits each. A wrong set can give the right value only
     * by overflowing, and so many pieces leave too few of the 38 slots for the other counters to be
     * right. */
    const vbytes lance_knight = BYTE_TABLE(0, 0, 1, 16, 0, 0, 0, 0, 0, 0, 1, 16, 0, 0, 0, 0);
    const vbytes silver_gold = BYTE_TABLE(0, 0, 0, 0, 1, 0, 0, 16, 0, 0, 0, 0, 1, 0, 0, 0);
    const vbytes bishop_rook = BYTE_TABLE(0, 0, 0, 0, 0, 1, 16, 0, 0, 0, 0, 0, 0, 1, 16, 0);
    const vbytes pawn = BYTE_TABLE(0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0);
    const vbytes first_king = min_bytes(lists->king[0], lists->king[1]);
    const vbytes second_king = max_bytes(lists->king[0], lists->king[1]);
    vbytes lances_knights = {0};
    vbytes silvers_golds = {0};
    vbytes bishops_rooks = {0};
    vbytes pawns = {0};

    for (int slot = 0; slot < SHOGI_SET_SIZE; slot++) {
        vmask off_board = negative(lists->square[slot]);
        vbytes piece = piece_of_token(tables, lists->piece[slot], off_board);
        vbytes square = (SHOGI_CODED_SQUARES - 1) - lists->square[slot];
        square = count_where(less(first_king - 1, square), square);
        square = count_where(less(second_king - 1, square), square);
        lists->square[slot] = pick(off_board, splat(SHOGI_NO_SQUARE), square);
        lists->piece[slot] = piece;

        lances_knights += look_up(lance_knight, piece);
        silvers_golds += look_up(silver_gold, piece);
        bishops_rooks += look_up(bishop_rook, piece);
        pawns += look_up(pawn, piece);
    }
    return nonzero((lances_knights ^ 0x44) | (silvers_golds ^ 0x44) | (bishops_rooks ^ 0x22) |
                   (pawns ^ 18));
}

static ALWAYS_INLINE void decode_lanes(const struct token_tables *tables, const uint8_t *records,
                                       size_t stride, struct piece_lists *lists)
{
    struct lane_streams streams;
    start_streams(records, stride, &streams, lists);

    /* With a full set, the rest of the stream is at most 41 empty squares plus the longest
     * remaining pieces, at 8, 6 and 4 bits each. The words beyond that are zero, so later steps
     * shift fewer words. */
    read_tokens(&streams, lists, 0, 5, 8);
    read_tokens(&streams, lists, 5, 13, 7);
    read_tokens(&streams, lists, 13, 20, 6);
    read_tokens(&streams, lists, 20, 25, 5);
    read_tokens(&streams, lists, 25, 31, 4);
    read_tokens(&streams, lists, 31, SHOGI_SET_SIZE, 3);

    vwords unread[WORD_GROUPS];
    FOR_EACH_GROUP (group) {
        /* If all pieces are on the board, the squares after the last are unread and must be
         * empty. */
        vwords rest = streams.word[group][0] | streams.word[group][1];
        unread[group] = rest | streams.step_lengths[group] >> 5;
    }
    lists->unreadable = nonzero(narrow(unread)) | resolve_slots(tables, lists) |
                        equal(lists->king[0], lists->king[1]) |
                        less(splat(80), max_bytes(lists->king[0], lists->king[1]));
}

#endif
