/* Compares the GPU's check of fixed-size records with the CPU's. */
#ifndef TESTS_UNIT_DEVICES_H
#define TESTS_UNIT_DEVICES_H

#include "formats/format.h"

/* Both must give the same faults and statistics. `records` should fill a GPU's batch, and most of
 * them should be damaged. */
void assert_gpu_checks_alike(const struct format *format, const uint8_t *records, size_t count);

#endif
