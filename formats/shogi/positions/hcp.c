/* Bare HuffmanCodedPos positions, as used for self-play openings. */
#include "formats/shogi/positions/packed.h"

static const struct shogi_packed hcp_packed = {
    .layout = {SHOGI_PACKED_SIZE, SHOGI_HCP, SHOGI_NO_MOVE},
};

SHOGI_PACKED_LOOPS(hcp_packed)

const struct format hcp_format = {
    .name = "hcp",
    .summary = "bare 32-byte positions, as in dlshogi's opening files",
    .extensions = (const char *const[]){".hcp", NULL},
    .family = &shogi_family,
    .record_size = SHOGI_PACKED_SIZE,
    .bare = &shogi_bare_record_ops,
    .records = &(const struct record_ops){.check = check,
                                          .describe = shogi_describe_packed,
                                          .show = shogi_show_packed,
                                          .decode = decode},
    .write = &(const struct write_ops){.encode = encode,
                                       .unwritable = SHOGI_UNDECODABLE | SHOGI_ONE_KING},
    .priv = &hcp_packed,
};
