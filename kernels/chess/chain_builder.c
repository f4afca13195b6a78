#include "kernels/chess/chain_builder.h"

#include "kernels/chess/chain.h"
#include "kernels/chess/pack.h"

/* The encoded bits of one entry. The last bit written is the lowest. */
struct movetext {
    uint64_t bits;
    unsigned width;
};

static void put(struct movetext *text, unsigned value, unsigned width)
{
    text->bits = text->bits << width | value;
    text->width += width;
}

static unsigned rank_among(uint64_t squares, unsigned square)
{
    return (unsigned)count_bits(squares & (chess_bit(square) - 1));
}

static bool is_legal(const struct chess_sample *sample)
{
    return chess_is_legal(&sample->position,
                          chess_king_attack_info(&sample->position, sample->position.turn),
                          sample->move) &&
           !(sample->position.by_type[CHESS_KING] >> chess_move_to(sample->move) & 1) &&
           chess_en_passant_is_sound(&sample->position);
}

static struct movetext encode_entry(const struct chess_sample *sample, int last_score)
{
    const uint64_t own = sample->position.by_side[sample->position.turn];
    const unsigned from = chess_move_from(sample->move);
    const unsigned to = chess_move_to(sample->move);
    const struct chess_choices choices = chess_choices_of(&sample->position, from);
    const unsigned target =
        chess_move_kind(sample->move) == CHESS_CASTLING
            ? (unsigned)count_bits(choices.reach) + rank_among(choices.rooks, to)
            : rank_among(choices.reach, to);
    struct movetext text = {0};
    put(&text, rank_among(own, from), chess_index_width((unsigned)count_bits(own)));
    put(&text, target << choices.shift | chess_move_promotion(sample->move),
        chess_index_width(choices.count));
    unsigned code = chess_zigzag(sample->targets.score + last_score);
    for (; code > 15; code >>= 4)
        put(&text, 16 | (code & 15), 5);
    put(&text, code, 5);
    return text;
}

/* Keeps the position that the next entry must have. A sample with an illegal move ends its chain,
 * so that it cannot corrupt later entries. */
static void remember(struct chain_builder *builder, const struct chess_sample *sample,
                     bool can_go_on)
{
    builder->last = *sample;
    if (can_go_on)
        chess_play(&builder->last.position, sample->move);
    else
        builder->last.move = CHESS_NO_MOVE;
}

void chain_builder_begin(struct chain_builder *builder, const struct chess_sample *sample)
{
    uint8_t stem[CHESS_STEM_SIZE] = {0};
    chess_pack_stem(sample, stem);
    builder->bytes.size = 0;
    buffer_append(&builder->bytes, stem, sizeof stem);
    builder->bits = 8 * sizeof stem;
    remember(builder, sample,
             is_legal(sample) && !chess_nonstandard_rights(&sample->position) &&
                 !chess_invalid_rights(&sample->position));
}

void chain_builder_adopt(struct chain_builder *builder, const uint8_t *chain, size_t size)
{
    builder->bytes.size = 0;
    buffer_append(&builder->bytes, chain, size);
    builder->last.move = CHESS_NO_MOVE;
}

/* A reader computes each entry's clock from the previous entry. The computed clock must not be out
 * of range where the sample's own is in range. */
static bool clock_would_overrun(const struct chess_sample *last, const struct chess_sample *sample)
{
    return last->position.clock > CHESS_LAST_CLOCK && sample->position.clock <= CHESS_LAST_CLOCK;
}

bool chain_builder_extend(struct chain_builder *builder, const struct chess_sample *sample)
{
    const struct chess_sample *last = &builder->last;
    if (builder->bytes.size == 0 || last->move == CHESS_NO_MOVE ||
        sample->targets.ply != last->targets.ply + 1 ||
        sample->targets.result != -last->targets.result ||
        !chess_same_position(&sample->position, &last->position) ||
        clock_would_overrun(last, sample) ||
        load_be16(builder->bytes.data + CHESS_STEM_COUNT) == UINT16_MAX || !is_legal(sample) ||
        !buffer_reserve(&builder->bytes, sizeof(uint64_t)))
        return false;
    const struct movetext text = encode_entry(sample, last->targets.score);
    uint8_t *stem = builder->bytes.data;
    const unsigned taken = builder->bits % 8;
    const uint64_t earlier = taken ? stem[builder->bits / 8] : 0;
    store_le64(stem + builder->bits / 8,
               earlier | reverse_bytes(text.bits << (64 - taken - text.width)));
    store_be16(stem + CHESS_STEM_COUNT, (uint16_t)(load_be16(stem + CHESS_STEM_COUNT) + 1));
    builder->bits += text.width;
    builder->bytes.size = (builder->bits + 7) / 8;
    struct chess_sample as_read = *sample;
    as_read.position.clock = last->position.clock;
    remember(builder, &as_read, true);
    return true;
}
