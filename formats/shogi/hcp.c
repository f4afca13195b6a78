/* Bare HuffmanCodedPos positions, as used for self-play openings. */
#include "formats/shogi/packed.h"

static inline struct shogi_targets no_targets(const uint8_t *record)
{
    (void)record;
    return (struct shogi_targets){0};
}

static const struct shogi_packed hcp_packed = {
    .layout = {SHOGI_PACKED_SIZE, SHOGI_HCP, SHOGI_NO_MOVE},
    .read_targets = no_targets,
};

SHOGI_PACKED_LOOPS(hcp_packed)

const struct format hcp_format = {
    .name = "hcp",
    .summary = "bare 32-byte positions, as in dlshogi's opening files",
    .extensions = (const char *const[]){".hcp", NULL},
    .record_size = SHOGI_PACKED_SIZE,
    .unwritable = SHOGI_UNDECODABLE | SHOGI_ONE_KING,
    .detail = &hcp_packed,
    SHOGI_PACKED_METHODS,
};
