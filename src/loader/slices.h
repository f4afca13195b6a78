/* A window of whole blocks holds too few classes if the records are sorted by class. The plan then
 * cuts each block into slices, and shuffles those.
 *
 * The manifest has checksums only for whole blocks. The first time that one of a block's slices is
 * needed, the whole block is therefore read and verified, and a checksum is kept for each of its
 * slices. Every slice that is read is compared with that. */
#ifndef SRC_LOADER_SLICES_H
#define SRC_LOADER_SLICES_H

#include "src/loader/epoch_plan.h"

/* Sets the plan's `slice_records`, and allocates its checksums. `memory` is the loader's budget.
 * Returns false if out of memory. */
bool slices_prepare(struct epoch_plan *plan, uint64_t memory);
/* Does what shard_read_block does for a slice. `scratch` belongs to the calling thread. */
bool slice_read(const struct epoch_plan *plan, const struct shard_block *slice,
                struct buffer *scratch, struct buffer *columns, size_t *starts, struct error *err);

#endif
