/* The trainer's own form: a version, the policy, the planes without padding, turn and result. */
#include "formats/go/leelazero.h"

enum {
    VERSION = 1,
    POLICY_AT = sizeof(uint32_t),
    PLANES_AT = POLICY_AT + LEELA_POLICY_SIZE,
    TURN_AT = PLANES_AT + LEELA_PLANES * LEELA_POINTS / 8,
    RESULT_AT,
    RECORD_SIZE,
};

static bool has_version(struct view view, size_t start)
{
    return start + POLICY_AT <= view.size && load_le32(view.bytes + start) == VERSION;
}

static bool is_plainly_record(struct view view, size_t start)
{
    return start + RECORD_SIZE <= view.size && has_version(view, start) &&
           view.bytes[start + TURN_AT] <= 1 && view.bytes[start + RESULT_AT] <= 1 &&
           leela_policy_is_sound(view.bytes + start + POLICY_AT);
}

bool starts_leela_binary(struct view head)
{
    return is_plainly_record(head, 0);
}

bool may_be_leela_binary(struct view head)
{
    size_t start = 0;
    while (start < head.size && !is_plainly_record(head, start))
        start++;
    return start < head.size || has_version(head, 0);
}

static struct leela_piece cut(struct view view, bool is_in_garbage)
{
    if (view.size < RECORD_SIZE)
        return (struct leela_piece){is_in_garbage ? LEELA_GARBAGE : LEELA_TORN, view.size, 0};
    const bool is_followed = view.size == RECORD_SIZE || has_version(view, RECORD_SIZE);
    if (!is_in_garbage && is_followed)
        return (struct leela_piece){LEELA_RECORD, RECORD_SIZE, 0};
    /* A record that has lost bytes overlaps the next one, so this searches inside it. */
    size_t size = 1;
    while (size < RECORD_SIZE && !is_plainly_record(view, size))
        size++;
    const bool is_record = is_in_garbage ? is_plainly_record(view, 0) : has_version(view, 0);
    return (struct leela_piece){is_record && size == RECORD_SIZE ? LEELA_RECORD : LEELA_GARBAGE,
                                size, 0};
}

/* Each plane starts one bit further into a byte than the last. */
static void align_planes(const uint8_t *bits, uint8_t *planes)
{
    for (size_t plane = 0; plane < LEELA_PLANES; plane++, planes += LEELA_PLANE_SIZE) {
        const uint8_t *from = bits + plane * LEELA_POINTS / 8;
        const unsigned shift = plane * LEELA_POINTS % 8;
        for (size_t i = 0; i < LEELA_PLANE_SIZE; i++)
            planes[i] = (uint8_t)(load_be16(from + i) << shift >> 8);
        planes[LEELA_PLANE_SIZE - 1] &= 0x80;
    }
}

static bool decode(struct span record, struct leela_slot slot, struct leela_error *error)
{
    const uint8_t *bytes = record.at;
    if (load_le32(bytes) != VERSION)
        return fail(&error->why, "the record has the version %u, not 1", load_le32(bytes));
    if (bytes[TURN_AT] > 1)
        return fail(&error->why, "the side to move is %d, not 0 or 1", bytes[TURN_AT]);
    memcpy(slot.policy, bytes + POLICY_AT, LEELA_POLICY_SIZE);
    align_planes(bytes + PLANES_AT, slot.planes);
    *slot.turn = bytes[TURN_AT];
    if (bytes[RESULT_AT] > 1) {
        error->fault = FAULT_RESULT_RANGE;
        return fail(&error->why, "the result is %d, not 0 or 1", bytes[RESULT_AT]);
    }
    *slot.result = bytes[RESULT_AT] ? 1 : UINT8_MAX;
    return true;
}

const struct leela_form leela_binary_form = {
    .name = "binary", .has_lines = false, .cut = cut, .decode = decode};
