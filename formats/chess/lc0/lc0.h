/* Leela Chess Zero's training records, V3 to V7. */
#ifndef FORMATS_CHESS_LC0_LC0_H
#define FORMATS_CHESS_LC0_LC0_H

#include "formats/format.h"
#include "kernels/chess/position.h"

extern const struct family lc0_family;
extern const struct format lc0_format;
extern const struct format lc0_shard_format;

enum probe_score lc0_probe_name(const char *name);

/* Gets the position of a record or a shard's row, in real colours and with the transform undone. An
 * en-passant square is set only where the capture is legal. Returns false if there is none. */
bool lc0_position_at(const struct records *records, size_t index, struct chess_position *position);

/* The family's `hash_records`. */
void lc0_hash_records(const struct conversion *conversion, struct record_hash *hashes);

#endif
