/* Decodes a chain of Stockfish's binpack format. A chain is one complete entry, called the stem,
 * followed by a few bits for each later move of the game. */
#ifndef KERNELS_CHESS_CHAIN_H
#define KERNELS_CHESS_CHAIN_H

#include "kernels/chess/nibbles.h"
#include "kernels/chess/sample.h"

enum {
    CHESS_STEM_NIBBLES = 8,
    CHESS_STEM_MOVE = 24,
    CHESS_STEM_SCORE = 26,
    CHESS_STEM_PLY = 28,
    CHESS_STEM_CLOCK = 30,
    CHESS_STEM_COUNT = 32,
    CHESS_STEM_SIZE = 34, /* This includes the count of the entries that follow. */

    CHESS_STEM_PASSING_PAWN = 12,
    CHESS_STEM_CASTLING_ROOK = 13, /* The rook's side is added to this code. */
    CHESS_STEM_MOVING_KING = 15,   /* Black's king, when Black is to move. */

    CHESS_MAX_CHAIN = CHESS_STEM_SIZE + 4 * UINT16_MAX, /* In bytes. */
};

/* The reasons why a chain cannot be decoded any further. */
enum chess_break {
    CHESS_UNBROKEN,
    CHESS_BAD_STEM,
    CHESS_UNPLAYABLE,
    CHESS_PIECE_INDEX,
    CHESS_TARGET_INDEX,
    CHESS_LONG_SCORE,
    CHESS_OVERRUN,
};

/* The state of decoding a chain, at one of its entries. */
struct chess_chain {
    struct chess_sample sample;
    unsigned faults; /* The faults of `sample`. */
    unsigned left;   /* The number of entries after this one. */
    size_t bit;      /* The bit offset of the next entry from the start of the stem. */
};

CHESS_INLINE unsigned chess_zigzag(int value)
{
    const int16_t wrapped = (int16_t)value;
    return (uint16_t)((unsigned)wrapped << 1 ^ (wrapped < 0 ? 0xffffU : 0));
}

CHESS_INLINE int chess_unzigzag(unsigned code)
{
    return (int)(code >> 1) ^ -(int)(code & 1);
}

/* Converts a move kind to or from a stem's, where castling and en passant swap their numbers. */
CHESS_INLINE unsigned chess_other_kind(unsigned kind)
{
    return kind ^ kind >> 1;
}

/* Returns the number of bits in an index that selects one of `choices` values. */
CHESS_INLINE unsigned chess_index_width(unsigned choices)
{
    return (unsigned)highest_bit((2 * (uint64_t)choices - (choices > 0)) | 1);
}

/* Returns the faults of the encoding, which chess_sample_faults cannot see. */
static ALWAYS_INLINE unsigned chess_unpack_stem(const uint8_t *stem, struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    const uint64_t occupied = reverse_bytes(load_le64(stem));
    const struct chess_planes planes = chess_planes_at(occupied, stem + CHESS_STEM_NIBBLES);
    const uint64_t odd = planes.bits[0];
    const uint64_t special = planes.bits[2] & planes.bits[3];
    const uint64_t passing = special & ~planes.bits[1] & ~odd;
    const uint64_t moving_king = special & planes.bits[1] & odd;
    const uint64_t black =
        (odd & ~special) | (special & planes.bits[1]) | (passing & ~(CHESS_RANK_1 << 24));
    chess_set_board(position, occupied, planes.bits + 1, black);
    position->castling = special & ~passing & ~moving_king;
    position->by_type[CHESS_PAWN] |= passing;
    position->by_type[CHESS_ROOK] |= position->castling;
    position->by_type[CHESS_KING] |= moving_king;
    position->turn = moving_king != 0;
    position->en_passant = (uint8_t)(passing ? trailing_zeros(passing) ^ 8 : CHESS_NO_SQUARE);
    position->clock = load_be16(stem + CHESS_STEM_CLOCK);

    const unsigned move = load_be16(stem + CHESS_STEM_MOVE);
    const unsigned ply = load_be16(stem + CHESS_STEM_PLY);
    sample->move = (uint16_t)chess_move(move >> 8 & 63, move >> 2 & 63,
                                        chess_other_kind(move >> 14), move & 3);
    sample->targets = chess_stockfish_targets(chess_unzigzag(load_be16(stem + CHESS_STEM_SCORE)),
                                              ply & CHESS_LAST_PLY, chess_unzigzag(ply >> 14));
    sample->fullmove = sample->targets.ply / 2 + 1;
    return (passing & (passing - 1) ? CHESS_EN_PASSANT : 0) |
           (chess_has_stray_nibbles(occupied, stem + CHESS_STEM_NIBBLES) ? CHESS_UNUSED_BITS : 0);
}

static ALWAYS_INLINE void chess_chain_begin(struct chess_chain *chain, const uint8_t *stem)
{
    const unsigned unseen = chess_unpack_stem(stem, &chain->sample);
    const unsigned faults = chess_sample_faults(&chain->sample);
    chain->faults = faults & CHESS_UNDECODABLE ? faults : faults | unseen;
    chain->left = load_be16(stem + CHESS_STEM_COUNT);
    chain->bit = 8 * CHESS_STEM_SIZE;
}

/* Tells whether the sample's move can be played without corrupting the board. The move need not be
 * legal. */
static ALWAYS_INLINE bool chess_can_follow(const struct chess_sample *sample, unsigned faults)
{
    const struct chess_position *position = &sample->position;
    const unsigned from = chess_move_from(sample->move);
    const unsigned to = chess_move_to(sample->move);
    const unsigned kind = chess_move_kind(sample->move);
    if (!(faults & (CHESS_UNDECODABLE | CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL |
                    CHESS_KING_CAPTURABLE | CHESS_EN_PASSANT)))
        return true;
    if (faults & CHESS_UNDECODABLE || !(position->by_side[position->turn] >> from & 1) ||
        position->by_type[CHESS_KING] >> to & 1 || kind != chess_kind_between(position, from, to) ||
        (kind == CHESS_EN_PASSANT_CAPTURE && !chess_en_passant_is_sound(position)))
        return false;
    if (kind != CHESS_CASTLING)
        return chess_reach(position, from) >> to & 1;
    return !(chess_occupied(position) & ~chess_bit(from) & ~chess_bit(to) &
             (chess_bit(chess_castled_king(from, to)) | chess_bit(chess_castled_rook(from, to))));
}

/* The moves that a destination index chooses among, whether legal or not: first the squares that
 * the piece reaches, and then the castling rooks. */
struct chess_choices {
    uint64_t reach, rooks;
    unsigned shift; /* 2 for a promoting pawn, which has four moves to each square; else 0. */
    unsigned count;
};

static ALWAYS_INLINE struct chess_choices chess_choices_of(const struct chess_position *position,
                                                           unsigned from)
{
    const uint64_t is_king = chess_all_if_on(position->by_type[CHESS_KING], from);
    const uint64_t seventh_rank = CHESS_RANK_1 << (48 - 40 * position->turn);
    struct chess_choices choices = {
        .reach = chess_reach(position, from),
        .rooks = position->castling & chess_back_rank(position->turn) & is_king,
        .shift = 2 * ((position->by_type[CHESS_PAWN] & seventh_rank) >> from & 1),
        .count = 0};
    choices.count = (unsigned)(count_bits(choices.reach) + count_bits(choices.rooks))
                    << choices.shift;
    return choices;
}

/* Consumes and returns the top `width` bits of `bits`. */
static ALWAYS_INLINE unsigned chess_take_bits(uint64_t *bits, size_t *used, unsigned width)
{
    const unsigned value = (unsigned)(*bits >> 1 >> (63 - width));
    *bits <<= width;
    *used += width;
    return value;
}

/* Returns the bits from offset `bit` on, with the first at the top. Bits past `size` read as 0. */
static ALWAYS_INLINE uint64_t chess_movetext_at(const uint8_t *stem, size_t size, size_t bit)
{
    uint8_t last[8] = {0};
    const uint8_t *bytes = stem + bit / 8;
    if (bit / 8 + sizeof last > size)
        bytes = memcpy(last, bytes, size - bit / 8);
    return reverse_bytes(load_le64(bytes)) << bit % 8;
}

static ALWAYS_INLINE enum chess_break chess_read_move(struct chess_sample *sample, uint64_t *bits,
                                                      size_t *used)
{
    const struct chess_position *position = &sample->position;
    const uint64_t own = position->by_side[position->turn];
    const unsigned piece =
        chess_take_bits(bits, used, chess_index_width((unsigned)count_bits(own)));
    if (piece >= (unsigned)count_bits(own))
        return CHESS_PIECE_INDEX;
    const unsigned from = (unsigned)trailing_zeros(chess_nth_bit(own, piece));
    const struct chess_choices choices = chess_choices_of(position, from);
    const unsigned choice = chess_take_bits(bits, used, chess_index_width(choices.count));
    if (choice >= choices.count)
        return CHESS_TARGET_INDEX;
    const unsigned target = choice >> choices.shift;
    const unsigned reachable = (unsigned)count_bits(choices.reach);
    const bool castles = target >= reachable;
    const unsigned to =
        (unsigned)trailing_zeros(castles ? chess_nth_bit(choices.rooks, target - reachable)
                                         : chess_nth_bit(choices.reach, target));
    sample->move = (uint16_t)chess_move(
        from, to, castles ? CHESS_CASTLING : chess_kind_between(position, from, to),
        choice - (target << choices.shift));
    return CHESS_UNBROKEN;
}

/* Reads the change of score. It has up to four groups, each a continuation bit and four value bits,
 * with the least significant group first. */
static ALWAYS_INLINE enum chess_break chess_read_targets(struct chess_sample *sample, uint64_t bits,
                                                         size_t *used)
{
    const uint64_t stops = ~bits & UINT64_C(0x8421) << 48;
    const unsigned groups = (68 - (unsigned)highest_bit(stops | chess_bit(48))) / 5;
    const unsigned nibbles = (unsigned)((bits >> 59 & 0xf) | (bits >> 50 & 0xf0) |
                                        (bits >> 41 & 0xf00) | (bits >> 32 & 0xf000));
    const struct chess_targets last = sample->targets;
    *used += 5 * groups;
    sample->targets = chess_stockfish_targets(
        (int16_t)(chess_unzigzag(nibbles & ((1U << 4 * groups) - 1)) - last.score), last.ply + 1U,
        -last.result);
    sample->fullmove = sample->targets.ply / 2 + 1;
    return stops ? CHESS_UNBROKEN : CHESS_LONG_SCORE;
}

/* Reads the next entry once the previous move has been played. chess_chain_advance does both. */
static ALWAYS_INLINE enum chess_break chess_chain_read_entry(struct chess_chain *chain,
                                                             const uint8_t *stem, size_t size)
{
    struct chess_sample *sample = &chain->sample;
    const struct chess_position *position = &sample->position;
    uint64_t bits = chess_movetext_at(stem, size, chain->bit);
    enum chess_break cause = chess_read_move(sample, &bits, &chain->bit);
    cause = cause ? cause : chess_read_targets(sample, bits, &chain->bit);
    if (cause || chain->bit > 8 * size)
        return chain->bit > 8 * size ? CHESS_OVERRUN : cause;
    chain->left--;

    /* A legal move keeps a valid position valid, and an index can only name a move that the piece
     * reaches. So most entries need only part of the check. */
    if (chain->faults > CHESS_PREFILTERED_FAULTS ||
        chess_move_kind(sample->move) == CHESS_CASTLING) {
        chain->faults = chess_sample_faults(sample);
        return CHESS_UNBROKEN;
    }
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    chain->faults =
        chess_ply_faults(sample, attack_info,
                         chess_is_safe(position, attack_info, chess_move_from(sample->move),
                                       chess_move_to(sample->move), chess_move_kind(sample->move)));
    return CHESS_UNBROKEN;
}

/* Advances to the next entry, which must exist. `size` bytes are readable from `stem` on. */
static ALWAYS_INLINE enum chess_break chess_chain_advance(struct chess_chain *chain,
                                                          const uint8_t *stem, size_t size)
{
    if (!chess_can_follow(&chain->sample, chain->faults))
        return CHESS_UNPLAYABLE;
    chess_play(&chain->sample.position, chain->sample.move);
    return chess_chain_read_entry(chain, stem, size);
}

#endif
