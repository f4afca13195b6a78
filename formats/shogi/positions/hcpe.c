/* dlshogi's HuffmanCodedPosAndEval: an hcp, the score, an Apery move, the winner and padding.
 * hcpe2 is the same, with flags above the winner's two bits. */
#include "formats/shogi/positions/packed.h"

enum {
    HCPE_SIZE = 38,
};

static int stored_winner(const uint8_t *record)
{
    return record[HCPE_RESULT_OFFSET] & HCPE_WINNER_BITS;
}

static inline void write_targets(const struct shogi_sample *sample, uint8_t *record)
{
    /* By turn, then by the mover's result plus one. */
    static const uint8_t winner[2][3] = {{2, 0, 1}, {1, 0, 2}};
    const struct shogi_targets *targets = &sample->targets;
    store_le16(record + SHOGI_SCORE_OFFSET, (uint16_t)targets->score);
    store_le16(record + SHOGI_MOVE_OFFSET, targets->move);
    record[HCPE_RESULT_OFFSET] =
        winner[sample->position.turn][targets->result + 1] | (targets->ending & ~HCPE_WINNER_BITS);
    record[HCPE_SIZE - 1] = 0;
}

static const struct shogi_packed hcpe_packed = {.layout = {HCPE_SIZE, SHOGI_HCP, SHOGI_APERY_MOVE},

                                                .write_targets = write_targets,
                                                .stored_result = stored_winner,
                                                .valid_results =
                                                    "0 (draw), 1 (Black won) or 2 (White won)"};

SHOGI_PACKED_LOOPS(hcpe_packed)

/* hcpe feeds dlshogi's policy head, and its loader cannot decode a handicap position. */
static const struct severity_override severities[] =
    SEVERITIES_OF({RULE_MOVE_MISSING, SEVERITY_ERROR}, {RULE_HANDICAP, SEVERITY_ERROR},
                  {RULE_FIELD_MISSING, SEVERITY_ERROR});

const struct format hcpe_format = {
    .name = "hcpe",
    .summary = "dlshogi's 38-byte records, hcpe2 included",
    .extensions = (const char *const[]){".hcpe", ".hcpe2", NULL},
    .family = &shogi_family,
    .record_size = HCPE_SIZE,
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_ENDING,
    .bare = &shogi_bare_record_ops,
    .records = &(const struct record_ops){.check = check,
                                          .describe = shogi_describe_packed,
                                          .show = shogi_show_packed,
                                          .decode = decode},
    .write = &(const struct write_ops){.encode = encode,
                                       .unwritable = SHOGI_UNENCODABLE | SHOGI_FIELD_MISSING,
                                       .needed_fields = SHOGI_FIELD_TARGETS},
    .severities = severities,
    .priv = &hcpe_packed,
};
