/* Reads hcpe or psv records from standard input and, for each, prints which of the 65,536 values
 * its move could have without a fault. Exits with 1 if a prefilter passes any other. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/shogi/prefilter.h"

enum {
    MOVES = 1 << 16,
};

static uint8_t records[MOVES * SHOGI_MAX_RECORD];
static uint8_t marks[MOVES];
static uint64_t faults[MOVES];

static bool prefilters_agree(const struct shogi_layout *layout)
{
    for (enum simd_level level = SIMD_AVX2; level <= simd_best(); level++) {
        shogi_prefilter(&(struct compute){.simd = level}, layout, records, MOVES, marks);
        for (unsigned move = 0; move < MOVES; move++) {
            if (marks[move] != SHOGI_NEEDS_FULL_CHECK && marks[move] != faults[move]) {
                fprintf(stderr, "%s misjudges move %u\n", simd_name(level), move);
                return false;
            }
        }
    }
    return true;
}

static void print_accepted(const struct shogi_layout *layout, const uint8_t *record)
{
    struct shogi_position position;
    struct shogi_unpack_notes notes;
    const uint32_t coding =
        shogi_unpack(&shogi_codebook(layout->packing)->decoder, record, &position, &notes);
    for (size_t move = 0; move < MOVES; move++) {
        uint8_t *copy = memcpy(records + move * layout->size, record, SHOGI_PACKED_SIZE);
        store_le16(copy + SHOGI_MOVE_OFFSET, (uint16_t)move);
        faults[move] = coding | shogi_move_faults(&position, shogi_record_move(layout, copy));
        if (faults[move] == coding)
            printf("%zu ", move);
    }
    printf("\n");
}

int main(int count, char **words)
{
    const struct shogi_layout hcpe = {38, SHOGI_HCP, SHOGI_APERY_MOVE};
    const struct shogi_layout psv = {40, SHOGI_PSFEN, SHOGI_YANEURA_MOVE};
    const struct shogi_layout *layout = count > 1 && strcmp(words[1], "psv") == 0 ? &psv : &hcpe;
    uint8_t record[SHOGI_MAX_RECORD];
    while (fread(record, layout->size, 1, stdin) == 1) {
        print_accepted(layout, record);
        if (!prefilters_agree(layout))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
