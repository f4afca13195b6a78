/* Seeded numbers of every type, and a reading of them that shares nothing with the kernels. */
#ifndef TESTS_UNIT_NUMBERS_H
#define TESTS_UNIT_NUMBERS_H

#include "kernels/numeric/numeric.h"

#define FOR_EACH_CPU_PATH(compute)                                                                 \
    for (struct compute compute = {0}; (compute).simd <= simd_best(); (compute).simd++)

enum flavour {
    ANY_BITS,
    SIMILAR_SIZES, /* Of either sign. */
    NEARLY_EQUAL,
    FLAVOURS,
};

/* They start at an odd address and end with their allocation, so that sanitizers see any slip. */
struct numbers random_numbers(enum dtype dtype, size_t count, enum flavour flavour);
void free_numbers(struct numbers numbers);

void set_bits(struct numbers numbers, size_t index, uint64_t bits);
long double exact_value(struct numbers numbers, size_t index);
/* Of a float type: the exponent all ones, and nothing else. */
uint64_t exponent_mask(enum dtype dtype);

#endif
