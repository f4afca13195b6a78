/* YaneuraOu's PackedSfenValue: a packed sfen, the score, a YaneuraOu move, the ply, the mover's
 * result and padding. */
#include "formats/shogi/packed.h"

enum {
    PSV_SIZE = 40,
    PLY_OFFSET = 36,
    RESULT_OFFSET = 38,
};

static int stored_result(const uint8_t *record)
{
    return (int8_t)record[RESULT_OFFSET];
}

static inline struct shogi_targets read_targets(const uint8_t *record)
{
    return (struct shogi_targets){
        .move = shogi_move_from_yaneura(load_le16(record + SHOGI_MOVE_OFFSET)),
        .score = (int16_t)load_le16(record + SHOGI_SCORE_OFFSET),
        .ply = load_le16(record + PLY_OFFSET),
        .result = (int8_t)stored_result(record),
        .known = SHOGI_KNOWS_BOTH,
    };
}

static inline void write_targets(const struct shogi_sample *sample, uint8_t *record)
{
    store_le16(record + SHOGI_SCORE_OFFSET, (uint16_t)sample->targets.score);
    store_le16(record + SHOGI_MOVE_OFFSET, shogi_move_to_yaneura(sample->targets.move));
    store_le16(record + PLY_OFFSET, sample->targets.ply);
    record[RESULT_OFFSET] = (uint8_t)sample->targets.result;
    record[PSV_SIZE - 1] = 0;
}

static void try_dialects(const uint8_t *record, struct shogi_stats *stats)
{
    struct shogi_position position;
    struct shogi_unpack_notes notes;
    shogi_unpack(&shogi_codebook(SHOGI_PSFEN)->decoder, record, &position, &notes);
    const unsigned move = load_le16(record + SHOGI_MOVE_OFFSET);
    const unsigned old_move = shogi_move_is_drop(move) ? move - (1 << 7) : move;
    stats->wrong_moves++;
    stats->right_in_dialect[SHOGI_APERY_DIALECT] += !shogi_move_faults(&position, move);
    stats->right_in_dialect[SHOGI_OLD_RSHOGI_DIALECT] += !shogi_move_faults(&position, old_move);
}

static const struct shogi_packed psv_packed = {
    {PSV_SIZE, SHOGI_PSFEN, SHOGI_YANEURA_MOVE},
    read_targets,
    write_targets,
    stored_result,
    "1, 0 or -1",
    try_dialects,
};

SHOGI_PACKED_LOOPS(psv_packed)

static const struct severity_override severities[] = {
    {RULE_SCORE_MARKER, SEVERITY_WARNING}, /* Other writers use the values as mate scores. */
    {RULE_FIELD_MISSING, SEVERITY_ERROR},
};

const struct format psv_format = {
    .name = "psv",
    .summary = "YaneuraOu's 40-byte PackedSfenValue records",
    .extensions = (const char *const[]){".psv", ".bin", NULL},
    .record_size = PSV_SIZE,
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY,
    .needed_fields = SHOGI_FIELD_TARGETS,
    .unwritable = SHOGI_UNENCODABLE | SHOGI_FIELD_MISSING,
    .severities = severities,
    .severity_count = COUNT_OF(severities),
    .detail = &psv_packed,
    SHOGI_PACKED_METHODS,
};
