/* YaneuraOu's PackedSfenValue: a packed sfen, the score, a YaneuraOu move, the ply, the mover's
 * result and padding. */
#include "formats/shogi/positions/packed.h"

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
    const int16_t score = (int16_t)load_le16(record + SHOGI_SCORE_OFFSET);
    /* The checks test for mate scores anyway, so this order keeps ordinary records fast. */
    const bool is_extreme = score >= SHOGI_MATE_SCORE || score <= -SHOGI_MATE_SCORE;
    const bool has_no_score = __builtin_expect(is_extreme, 0) && score == SHOGI_SCORE_NONE;
    return (struct shogi_targets){
        .move = shogi_move_from_yaneura(load_le16(record + SHOGI_MOVE_OFFSET)),
        .score = score,
        .ply = load_le16(record + PLY_OFFSET),
        .result = (int8_t)stored_result(record),
        .known = has_no_score ? SHOGI_KNOWS_RESULT : SHOGI_KNOWS_BOTH,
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

/* Counts the wrong moves that would be legal in another program's encoding. */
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
    .layout = {PSV_SIZE, SHOGI_PSFEN, SHOGI_YANEURA_MOVE},
    .read_targets = read_targets,
    .write_targets = write_targets,
    .stored_result = stored_result,
    .valid_results = "1, 0 or -1",
    .count_wrong_move = try_dialects};

SHOGI_PACKED_LOOPS(psv_packed)

/* A record with the marker for no score cannot go to a format that would take the marker for a
 * score. The fault is preset, so that the record stays out of the statistics of what is written. */
static void check_psv(const struct check_request *request)
{
    const struct format *target = request->target;
    if (!target || !(target->write->unwritable & SHOGI_FIELD_MISSING) ||
        shogi_marks_no_score(target)) {
        check(request);
        return;
    }
    struct buffer room = {0};
    fault_set *presets = buffer_reuse(&room, request->records.count * sizeof *presets);
    for (size_t i = 0; presets && i < request->records.count; i++) {
        const bool has_score =
            read_targets(request->records.bytes + i * PSV_SIZE).known & SHOGI_KNOWS_SCORE;
        presets[i] = preset_of(request, i) | (has_score ? 0 : SHOGI_FIELD_MISSING);
    }
    struct check_request with_presets = *request;
    with_presets.presets = presets;
    check(&with_presets);
    request->notices->failed |= room.failed;
    buffer_free(&room);
}

static const struct severity_override severities[] = SEVERITIES_OF(
    {RULE_SCORE_MARKER, SEVERITY_WARNING}, /* Other writers use the values as mate scores. */
    {RULE_FIELD_MISSING, SEVERITY_ERROR});

const struct format psv_format = {
    .name = "psv",
    .summary = "YaneuraOu's 40-byte PackedSfenValue records",
    .extensions = (const char *const[]){".psv", ".bin", NULL},
    .family = &shogi_family,
    .record_size = PSV_SIZE,
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY,
    .bare = &shogi_bare_record_ops,
    .records = &(const struct record_ops){.check = check_psv,
                                          .describe = shogi_describe_packed,
                                          .show = shogi_show_packed,
                                          .decode = decode},
    .write = &(const struct write_ops){.encode = encode,
                                       .unwritable = SHOGI_UNENCODABLE | SHOGI_FIELD_MISSING,
                                       .needed_fields = SHOGI_FIELD_TARGETS},
    .severities = severities,
    .priv = &psv_packed,
};
