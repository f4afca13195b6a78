/* YaneuraOu's PackedSfenValue: a packed sfen, the score, a YaneuraOu move, the ply, the mover's
 * result and padding. */
#include "formats/shogi/positions/packed.h"

enum {
    PSV_SIZE = 40,
};

static int stored_result(const uint8_t *record)
{
    return (int8_t)record[PSV_RESULT_OFFSET];
}

static inline void write_targets(const struct shogi_sample *sample, uint8_t *record)
{
    store_le16(record + SHOGI_SCORE_OFFSET, (uint16_t)sample->targets.score);
    store_le16(record + SHOGI_MOVE_OFFSET, shogi_move_to_yaneura(sample->targets.move));
    store_le16(record + PSV_PLY_OFFSET, sample->targets.ply);
    record[PSV_RESULT_OFFSET] = (uint8_t)sample->targets.result;
    record[PSV_SIZE - 1] = 0;
}

static const struct shogi_packed psv_packed = {
    .layout = {PSV_SIZE, SHOGI_PSFEN, SHOGI_YANEURA_MOVE},
    .write_targets = write_targets,
    .stored_result = stored_result,
    .valid_results = "1, 0 or -1",
};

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
            shogi_record_targets(&psv_packed.layout, request->records.bytes + i * PSV_SIZE).known &
            SHOGI_KNOWS_SCORE;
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
