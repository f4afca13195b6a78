/* Shares the loader's memory out: half to its windows, and half to the batches it makes ahead. */
#ifndef SRC_LOADER_BUDGET_H
#define SRC_LOADER_BUDGET_H

#include "src/loader/prefetch.h"

/* Sets the size of the course's windows and the prefetch's depth, and may take threads away.
 * `memory` is 0 unless the user chose it. The windows, and so the order, depend on that and on the
 * batch size alone. */
bool budget_share(uint64_t memory, struct course *course, struct prefetch *prefetch,
                  struct error *err);

#endif
