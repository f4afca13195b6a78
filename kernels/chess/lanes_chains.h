/* Replays several binpack chains in lockstep, one in each lane. The vector code handles ordinary
 * moves, and chain.h decodes every other entry again. */
#ifndef KERNELS_CHESS_LANES_CHAINS_H
#define KERNELS_CHESS_LANES_CHAINS_H

#include "kernels/chess/lanes.h"
#include "kernels/chess/prefilter.h"

enum {
    /* The search finds only stems whose clock is under 256, and whose ply and count are under
     * 1,024. These bits of their high bytes must therefore be zero. */
    HIGH_PLY_BITS = 0x3c,
    HIGH_COUNT_BITS = 0xfc,
    FEWEST_ENTRY_BITS = 5,
    MAX_ENTRY_BYTES = 4,
};

_Static_assert(CHESS_MAX_GUESS_LENGTH > 0xffff >> 6, "any chain that the search finds must fit");
_Static_assert(offsetof(struct chess_entry_result, targets.score) == 4 &&
                   offsetof(struct chess_entry_result, targets.ply) == 6 &&
                   offsetof(struct chess_entry_result, targets.result) == 8 &&
                   offsetof(struct chess_entry_result, targets.is_skipped) == 9 &&
                   offsetof(struct chess_entry_result, turn) == 10 &&
                   sizeof(struct chess_entry_result) == 12,
               "the vector step writes an entry's result as two words");

/* The state of each lane's chain between two entries. The previous entry's move has been played,
 * and the score, ply and result are still those of that entry. */
struct lane_chains {
    struct lane_position position;
    vboards en_passant; /* One bit for the square, or 0. */
    vboards score, ply, result;
    vboards bit; /* The bit offset of the next entry from the start of the whole input. */
    vboards left;
};

struct lockstep {
    const uint8_t *bytes;
    size_t size, most_entries, entries;
    struct chess_speculation *speculation;
    uint64_t busy; /* A bit for each lane that has a chain. */
    struct chess_guessed_chain *guesses[BOARD_LANES];
    struct chess_entry_result *entry_results[BOARD_LANES]; /* Where each lane's next result goes. */
};

/* Copies the lowest byte of each lane to all its bytes. */
static ALWAYS_INLINE vbytes broadcast_byte(vboards a)
{
    return look_up((vbytes)a, BYTE_TABLE(0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8));
}

/* Returns the square of set bit `number` (from 0), or a value above 63 if there are too few. */
static ALWAYS_INLINE vboards nth_square(vboards squares, vboards number)
{
    const vbytes counts = count_in_bytes((vbytes)squares);
    vboards sums = (vboards)counts;
    sums += sums << 8;
    sums += sums << 16;
    sums += sums << 32;
    const vmask ranks_before = less((vbytes)sums, broadcast_byte(number + 1));
    const vboards start = add_bytes(keep(ranks_before, splat(8)));
    const vbytes rest = broadcast_byte(number + 1 - add_bytes(keep(ranks_before, counts)));
    const vbytes up_to_each_file = broadcast_byte(boards_down(squares, start)) &
                                   (vbytes)boards_of(UINT64_C(0xff7f3f1f0f070301));
    return start + add_bytes(keep(less(count_in_bytes(up_to_each_file), rest), splat(1)));
}

/* Consumes an index that selects one of `choices` values from the top of `bits`. */
static ALWAYS_INLINE vboards take_index(vboards *bits, vboards *used, vboards choices)
{
    const vbytes powers = (vbytes)boards_of(UINT64_C(0x7f40201008040201));
    const vboards width = add_bytes(keep(less(powers, broadcast_byte(choices)), splat(1)));
    const vboards index = boards_down(*bits, 64 - width);
    *bits = boards_up(*bits, width);
    *used += width;
    return index;
}

/* The vector form of chess_read_targets. The result is nonzero where the score is too long. */
static ALWAYS_INLINE vboards take_targets(struct lane_chains *chains, vboards bits)
{
    const vboards second = bits >> 63;
    const vboards third = second & bits >> 58;
    const vboards fourth = third & bits >> 53;
    const vboards groups = 1 + second + third + fourth;
    const vboards nibbles =
        (bits >> 59 & 0xf) | (bits >> 50 & 0xf0) | (bits >> 41 & 0xf00) | (bits >> 32 & 0xf000);
    const vboards code = nibbles & (square_bits(groups << 2) - 1);
    chains->bit += (groups << 2) + groups;
    chains->score = ((code >> 1 ^ -(code & 1)) - chains->score) & UINT16_MAX;
    chains->ply += 1;
    chains->result = -chains->result & UINT8_MAX;
    return fourth & bits >> 48;
}

/* Reads and plays one entry in each lane. Returns the lanes whose entry the scalar code must decode
 * again. These include castling and indices out of range, which both give no destination. */
static ALWAYS_INLINE uint64_t step_lanes(struct lockstep *run, struct lane_chains *chains)
{
    struct lane_position *position = &chains->position;
    vboards bits = boards_up(flip_ranks(gather(run->bytes, chains->bit >> 3)), chains->bit & 7);
    const vboards square =
        nth_square(position->own, take_index(&bits, &chains->bit, count_squares(position->own)));
    const vboards from = square_bits(square);
    const vboards reach = lanes_reach(position, square);
    const vboards rooks = if_any(position->kings & from, position->castling & position->own);
    const vboards to = square_bits(
        nth_square(reach, take_index(&bits, &chains->bit, count_squares(reach | rooks))));
    const vboards pawn = position->pawns & from;
    const vboards takers =
        lanes_beside(to & (pawn << 16 | pawn >> 16)) & position->pawns & position->enemy;
    const vboards undecided =
        take_targets(chains, bits) | chains->en_passant | takers | if_none(to, boards_of(1));

    const vboards skips = if_none(chains->score ^ CHESS_SKIP_SCORE, boards_of(1));
    const vboards head = lanes_ply_faults(position, chains->score, skips, chains->ply) |
                         chains->score << 32 | chains->ply << 48;
    const vboards tail = chains->result | skips << 8 | position->turn << 16;
    uint64_t words[2][BOARD_LANES];
    memcpy(words[0], &head, sizeof head);
    memcpy(words[1], &tail, sizeof tail);
    UNROLL_ON_HOST
    for (int lane = 0; lane < BOARD_LANES; lane++) {
        uint8_t *entry_result = (uint8_t *)run->entry_results[lane];
        memcpy(entry_result, &words[0][lane], sizeof(uint64_t));
        memcpy(entry_result + sizeof(uint64_t), &words[1][lane], sizeof(uint32_t));
        run->entry_results[lane] += run->busy >> lane & 1;
    }
    chains->left -= 1;
    return any_lanes(undecided | lanes_play(position, from, to));
}

/* Plays the move of the chain's current entry, which must be legal, and loads the chain into the
 * lane. */
static void enter_lane(struct lane_chains *chains, int lane, struct chess_chain *chain,
                       size_t start)
{
    struct chess_position *position = &chain->sample.position;
    const uint64_t *types = position->by_type;
    struct lane_position *lanes = &chains->position;
    chess_play(position, chain->sample.move);
    lanes->pawns[lane] = types[CHESS_PAWN];
    lanes->knights[lane] = types[CHESS_KNIGHT];
    lanes->diagonal[lane] = types[CHESS_BISHOP] | types[CHESS_QUEEN];
    lanes->straight[lane] = types[CHESS_ROOK] | types[CHESS_QUEEN];
    lanes->kings[lane] = types[CHESS_KING];
    lanes->own[lane] = position->by_side[position->turn];
    lanes->enemy[lane] = position->by_side[position->turn ^ 1];
    lanes->castling[lane] = position->castling;
    lanes->turn[lane] = position->turn;
    lanes->clock[lane] = position->clock;
    chains->en_passant[lane] = chess_en_passant_bit(position);
    chains->score[lane] = (uint16_t)chain->sample.targets.score;
    chains->ply[lane] = chain->sample.targets.ply;
    chains->result[lane] = (uint8_t)chain->sample.targets.result;
    chains->bit[lane] = 8 * start + chain->bit;
    chains->left[lane] = chain->left;
}

static struct chess_chain chain_in_lane(const struct lane_chains *chains, int lane, size_t start)
{
    const struct lane_position *lanes = &chains->position;
    const uint64_t queens = lanes->diagonal[lane] & lanes->straight[lane];
    const uint64_t passed = chains->en_passant[lane];
    const uint8_t turn = (uint8_t)lanes->turn[lane];
    const struct chess_position position = {
        .by_type = {lanes->pawns[lane], lanes->knights[lane], lanes->diagonal[lane] ^ queens,
                    lanes->straight[lane] ^ queens, queens, lanes->kings[lane]},
        .by_side = {turn ? lanes->enemy[lane] : lanes->own[lane],
                    turn ? lanes->own[lane] : lanes->enemy[lane]},
        .castling = lanes->castling[lane],
        .clock = (uint16_t)lanes->clock[lane],
        .turn = turn,
        .en_passant = (uint8_t)(passed ? trailing_zeros(passed) : CHESS_NO_SQUARE)};
    return (struct chess_chain){
        .sample = {.position = position,
                   .targets = chess_stockfish_targets((int16_t)chains->score[lane],
                                                      (unsigned)chains->ply[lane],
                                                      (int8_t)chains->result[lane])},
        .left = (unsigned)chains->left[lane],
        .bit = chains->bit[lane] - 8 * start};
}

static bool is_ordinary(const struct chess_chain *chain)
{
    return chain->faults <= CHESS_PREFILTERED_FAULTS && !(chain->faults & CHESS_MOVE_MISSING);
}

/* Tells whether an ordinary chain seems to begin at `start`. The input must be long enough for
 * every read that its lane could make. */
static bool begins_chain(const struct lockstep *run, size_t start, struct chess_chain *chain)
{
    const uint8_t *stem = run->bytes + start;
    const size_t count = load_be16(stem + CHESS_STEM_COUNT);
    const uint64_t occupied = load_le64(stem);
    if (count < CHESS_MIN_GUESS_LENGTH || count_bits(occupied) > CHESS_MAX_PIECES ||
        chess_has_stray_nibbles(occupied, stem + CHESS_STEM_NIBBLES) ||
        CHESS_STEM_SIZE + MAX_ENTRY_BYTES * count + sizeof(uint64_t) > run->size - start)
        return false;
    chess_avx2_kernels.begin(chain, stem);
    return is_ordinary(chain);
}

/* Advances the speculation's `end` to the next such chain. Returns false if there is none. */
static bool seek_chain(struct lockstep *run, struct chess_chain *chain)
{
    size_t *at = &run->speculation->end;
    for (; *at + CHESS_STEM_SIZE + LANES <= run->size; *at += LANES) {
        const uint8_t *stem = run->bytes + *at;
        const vbytes high_bits = (load_bytes(stem + CHESS_STEM_PLY) & HIGH_PLY_BITS) |
                                 load_bytes(stem + CHESS_STEM_CLOCK) |
                                 (load_bytes(stem + CHESS_STEM_COUNT) & HIGH_COUNT_BITS);
        for (uint64_t left = lane_bits(equal(high_bits, splat(0))); left; left &= left - 1) {
            if (begins_chain(run, *at + (size_t)trailing_zeros(left), chain)) {
                *at += (size_t)trailing_zeros(left);
                return true;
            }
        }
    }
    *at = run->size;
    return false;
}

/* Gives the lane its next chain. An idle lane keeps computing, but harmlessly reads the first bytes
 * of the input and writes to `spare`. */
static void refill_lane(struct lockstep *run, struct lane_chains *chains, int lane)
{
    struct chess_speculation *speculation = run->speculation;
    struct chess_chain chain;
    run->busy &= ~chess_bit((unsigned)lane);
    run->entry_results[lane] = &speculation->spare;
    if (speculation->count == CHESS_MAX_GUESSES || run->entries >= run->most_entries ||
        !seek_chain(run, &chain))
        return;
    run->busy |= chess_bit((unsigned)lane);
    run->guesses[lane] = &speculation->guesses[speculation->count++];
    *run->guesses[lane] =
        (struct chess_guessed_chain){.start = speculation->end, .first_result = run->entries};
    run->entry_results[lane] = speculation->entry_results + run->entries;
    *run->entry_results[lane]++ = chess_entry_result_of(&chain);
    run->entries += chain.left + 1;
    enter_lane(chains, lane, &chain, speculation->end);
    speculation->end += CHESS_STEM_SIZE + chain.left * FEWEST_ENTRY_BITS / 8;
}

/* Repeats the lane's last step with the scalar code. It abandons the chain if the entry cannot be
 * decoded or is not ordinary. */
static void retake_step(struct lockstep *run, const struct lane_chains *before,
                        struct lane_chains *chains, int lane)
{
    const size_t start = run->guesses[lane]->start;
    struct chess_chain chain = chain_in_lane(before, lane, start);
    if (chess_avx2_kernels.read_entry(&chain, run->bytes + start, run->size - start) ||
        !is_ordinary(&chain)) {
        refill_lane(run, chains, lane);
        return;
    }
    run->entry_results[lane][-1] = chess_entry_result_of(&chain);
    enter_lane(chains, lane, &chain, start);
}

static void speculate_chains(const uint8_t *bytes, size_t size, size_t most_entries,
                             struct chess_speculation *speculation)
{
    struct lockstep run = {.bytes = bytes,
                           .size = size,
                           .most_entries = min_u64(most_entries, CHESS_SPECULATION_ENTRIES),
                           .speculation = speculation};
    struct lane_chains chains = {.left = {0}};
    vboards lane_flags;
    speculation->count = speculation->next = 0;
    for (int lane = 0; lane < BOARD_LANES; lane++) {
        lane_flags[lane] = chess_bit((unsigned)lane);
        refill_lane(&run, &chains, lane);
    }
    while (run.busy) {
        chains.bit = if_any(lane_flags & run.busy, chains.bit);
        const struct lane_chains before = chains;
        for (uint64_t left = step_lanes(&run, &chains) & run.busy; left; left &= left - 1)
            retake_step(&run, &before, &chains, trailing_zeros(left));
        for (uint64_t left = ~any_lanes(chains.left) & run.busy; left; left &= left - 1) {
            const int lane = trailing_zeros(left);
            run.guesses[lane]->bits = chains.bit[lane] - 8 * run.guesses[lane]->start;
            refill_lane(&run, &chains, lane);
        }
    }
}

#endif
