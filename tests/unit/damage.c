#include "tests/unit/damage.h"

#include <stdlib.h>

#include "formats/shogi/shogi.h"
#include "tests/unit/suites.h"

const struct shogi_layout test_layouts[LAYOUT_COUNT] = {
    {38, SHOGI_HCP, SHOGI_APERY_MOVE},
    {40, SHOGI_PSFEN, SHOGI_YANEURA_MOVE},
    {32, SHOGI_HCP, SHOGI_NO_MOVE},
};

static const struct compute portable = {.simd = SIMD_PORTABLE};

struct damager damager_open(uint64_t seed)
{
    struct damager damager = {.state = seed};
    struct buffer hcpe = {0};
    append_test_data(&hcpe, "games.hcpe");
    append_test_data(&hcpe, "handicap.hcpe");
    const size_t count = hcpe.size / hcpe_format.record_size;
    hcpe_format.records->decode(
        &portable,
        &(struct records){.bytes = hcpe.data, .count = count, .size = hcpe_format.record_size}, 0,
        count, buffer_extend(&damager.sound, count * sizeof(struct shogi_sample)));
    buffer_free(&hcpe);
    return damager;
}

uint32_t random_below(struct damager *damager, uint32_t limit)
{
    damager->state = damager->state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((damager->state >> 32) * limit >> 32);
}

static void write_record(const struct shogi_layout *layout, const struct shogi_sample *sample,
                         uint8_t *record)
{
    const uint16_t move = sample->targets.move;
    shogi_pack_all(&portable, layout, sample, 1, record);
    if (layout->move != SHOGI_NO_MOVE)
        store_le16(record + SHOGI_MOVE_OFFSET,
                   layout->move == SHOGI_APERY_MOVE ? move : shogi_move_to_yaneura(move));
}

uint8_t *sound_records(const struct damager *damager, const struct shogi_layout *layout,
                       size_t *count)
{
    *count = BUFFER_COUNT(&damager->sound, struct shogi_sample);
    uint8_t *records = calloc(*count, layout->size);
    for (size_t i = 0; i < *count; i++)
        write_record(layout, &BUFFER_ITEMS(&damager->sound, struct shogi_sample)[i],
                     records + i * layout->size);
    return records;
}

static void swap_squares(struct shogi_position *position, uint8_t one, uint8_t other)
{
    const uint8_t piece = position->board[one];
    position->board[one] = position->board[other];
    position->board[other] = piece;
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        const uint8_t king = position->king[side];
        position->king[side] = king == one ? other : king == other ? one : king;
    }
}

/* Flipped bits mostly give what cannot be decoded. These edits reach the rules behind that. */
static void damage_sample(struct damager *damager, struct shogi_sample *sample)
{
    struct shogi_position *position = &sample->position;
    const uint8_t square = (uint8_t)random_below(damager, SHOGI_SQUARES);
    const int kind = shogi_kind_of(position->board[square]);
    switch (random_below(damager, 7)) {
    case 0:
        swap_squares(position, square, (uint8_t)random_below(damager, SHOGI_SQUARES));
        break;
    case 1:
        swap_squares(position, square, position->king[random_below(damager, 2)]);
        break;
    case 2:
        position->turn ^= 1;
        break;
    case 3:
        position->board[square] ^= kind ? shogi_piece(SHOGI_WHITE, 0) : 0;
        break;
    case 4:
        /* Clears a stretch, for long runs of empty squares and large hands. */
        for (uint32_t at = square, end = at + random_below(damager, 60);
             at < end && at < SHOGI_SQUARES; at++) {
            if (shogi_kind_of(position->board[at]) == 0)
                continue;
            position->hands[end & 1][shogi_hand_index(shogi_kind_of(position->board[at]))]++;
            position->board[at] = 0;
        }
        break;
    case 5:
        sample->targets.move = (uint16_t)((sample->targets.move & ~127) | square);
        break;
    default:
        sample->targets.move =
            (uint16_t)(random_below(damager, 88) << 7 | square | random_below(damager, 2) << 14);
    }
}

static void damage_bytes(struct damager *damager, uint8_t *record, uint32_t size)
{
    const uint32_t at = random_below(damager, size);
    switch (random_below(damager, 8)) {
    case 0:
        memset(record + at, random_below(damager, 2) ? 0xff : 0, size - at);
        break;
    case 1:
        record[at] = (uint8_t)random_below(damager, 256);
        break;
    default:
        record[at] ^= 1U << random_below(damager, 8);
    }
}

uint8_t *damaged_records(struct damager *damager, const struct shogi_layout *layout, size_t count)
{
    const uint32_t choices = (uint32_t)BUFFER_COUNT(&damager->sound, struct shogi_sample);
    uint8_t *records = calloc(count, layout->size);
    for (uint8_t *record = records; record < records + count * layout->size;
         record += layout->size) {
        struct shogi_sample sample =
            BUFFER_ITEMS(&damager->sound, struct shogi_sample)[random_below(damager, choices)];
        const uint32_t edits = random_below(damager, 5);
        for (uint32_t i = 0; i < edits; i++)
            damage_sample(damager, &sample);
        write_record(layout, &sample, record);
        for (uint32_t i = random_below(damager, 2) + (edits == 0); i > 0 && edits < 2; i--)
            damage_bytes(damager, record, layout->size);
    }
    return records;
}
