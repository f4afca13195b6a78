/* Finds where records of a fixed size resume after one that cannot be decoded. */
#ifndef FORMATS_COMMON_RESYNC_H
#define FORMATS_COMMON_RESYNC_H

#include "formats/format.h"
#include "formats/io/lookahead.h"

bool record_decodes(const struct format *format, const uint8_t *record);

/* The view starts with a record, and the one at `suspect` is undecodable or torn. Returns the first
 * later record that decodes, or else where a run of sound ones starts out of step. Where there is
 * neither within 16 MiB or before a break, it returns a place in step beyond what was searched. */
size_t find_resumption(const struct format *format, struct lookahead *ahead, size_t suspect);

/* Returns how far from the view's start the first place is where a reader can stop and another
 * start: one with enough unbroken records on both sides that any reader is in step there. Without
 * such a place it returns UINT64_MAX. Drops what it has searched. */
uint64_t find_cut(const struct format *format, struct lookahead *ahead,
                  const atomic_bool *cancelled);

#endif
