/* Seeded streams of damaged shogi records. */
#ifndef TESTS_UNIT_DAMAGE_H
#define TESTS_UNIT_DAMAGE_H

#include "base/buffer.h"
#include "kernels/shogi/prefilter.h"

enum {
    LAYOUT_COUNT = 3,
};

extern const struct shogi_layout test_layouts[LAYOUT_COUNT];

struct damager {
    struct buffer sound; /* Samples. */
    uint64_t state;
};

struct damager damager_open(uint64_t seed);
uint32_t random_below(struct damager *damager, uint32_t limit);

/* Both return a buffer of exactly the records' size, to be freed, so that sanitizers see any read
 * past its end. */
uint8_t *sound_records(const struct damager *damager, const struct shogi_layout *layout,
                       size_t *count);
uint8_t *damaged_records(struct damager *damager, const struct shogi_layout *layout, size_t count);

#endif
