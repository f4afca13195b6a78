#ifndef SRC_LOADER_BUDGET_H
#define SRC_LOADER_BUDGET_H

#include "src/loader/prefetch.h"

/* Divides the loader's memory: half for the windows, and half for the batches made ahead. It sets
 * the plan's window size and the prefetch depth, and may reduce the number of threads. `memory` is
 * 0 unless the user chose it. The window size, and so the order of the records, depends on `memory`
 * and the batch size, but not on the threads or the device. */
bool budget_share(uint64_t memory, struct course *course, struct prefetch *prefetch,
                  struct error *err);

#endif
