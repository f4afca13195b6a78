#include "kernels/lc0/sample.h"

#include <math.h>

#define TARGET(name, since, kind)                                                                  \
    {                                                                                              \
#name, offsetof(struct lc0_sample, name), since, kind                                      \
    }

const struct lc0_target lc0_targets[LC0_TARGETS] = {
    TARGET(result_q, 3, LC0_Q), TARGET(result_d, 3, LC0_D), TARGET(plies_left, 5, LC0_PLIES),
    TARGET(root_q, 4, LC0_Q),   TARGET(root_d, 4, LC0_D),   TARGET(root_m, 5, LC0_PLIES),
    TARGET(best_q, 4, LC0_Q),   TARGET(best_d, 4, LC0_D),   TARGET(best_m, 5, LC0_PLIES),
    TARGET(played_q, 6, LC0_Q), TARGET(played_d, 6, LC0_D), TARGET(played_m, 6, LC0_PLIES),
    TARGET(orig_q, 6, LC0_Q),   TARGET(orig_d, 6, LC0_D),   TARGET(orig_m, 6, LC0_PLIES),
    TARGET(q_st, 6, LC0_Q),     TARGET(d_st, 7, LC0_D),
};

const uint32_t lc0_input_formats[LC0_INPUT_FORMATS] = {1, 2, 3, 4, 5, 132, 133};

enum {
    PLANES_OFFSET = offsetof(struct lc0_sample, planes),
    RESULT_AFTER_PLANES = offsetof(struct lc0_sample, illegal_mark) - PLANES_OFFSET,
};

_Static_assert(LC0_HEADER_SIZE + LC0_POLICY_SIZE + sizeof(struct lc0_sample) - PLANES_OFFSET ==
                   LC0_MAX_RECORD,
               "a sample ends as a V7 record does");

static const size_t sizes[] = {0, 0, 0, 8276, 8292, 8308, 8356, LC0_MAX_RECORD};

size_t lc0_record_size(uint32_t version)
{
    return version <= LC0_LAST_VERSION ? sizes[version] : 0;
}

uint32_t lc0_version_of_size(size_t size)
{
    uint32_t version = LC0_FIRST_VERSION;
    while (version < LC0_LAST_VERSION && lc0_record_size(version) != size)
        version++;
    return version;
}

size_t lc0_input_format_index(uint32_t input_format)
{
    size_t index = 0;
    while (index < LC0_INPUT_FORMATS && lc0_input_formats[index] != input_format)
        index++;
    return index;
}

uint32_t lc0_mark_bits(enum lc0_mark mark)
{
    static const uint32_t bits[LC0_MARKS] = {0xbf800000, 0xffffffff, 0};
    return bits[mark];
}

bool lc0_may_have_mark(const struct lc0_sample *sample, enum lc0_mark mark)
{
    if (sample->version >= 6 && !lc0_has_moves(sample))
        return mark < LC0_MARKS;
    if (sample->version == 3)
        return mark == LC0_MARK_ZERO;
    return mark == LC0_MARK_MINUS_ONE || (mark == LC0_MARK_NAN && sample->version == 4);
}

size_t lc0_count_listed(const uint8_t *policy, enum lc0_mark mark)
{
    const uint32_t bits = lc0_mark_bits(mark);
    uint32_t marked = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LC0_MOVES; i++)
        marked += load_le32(policy + i * sizeof bits) == bits;
    return LC0_MOVES - marked;
}

enum lc0_mark lc0_find_mark(const struct lc0_sample *sample, const uint8_t *policy)
{
    for (enum lc0_mark mark = LC0_MARK_NAN; mark < LC0_MARKS; mark++) {
        if (lc0_may_have_mark(sample, mark) && lc0_count_listed(policy, mark) < LC0_MOVES / 2)
            return mark;
    }
    return sample->version == 3 ? LC0_MARK_ZERO : LC0_MARK_MINUS_ONE;
}

void lc0_read_record(const uint8_t *record, uint32_t version, struct lc0_sample *sample)
{
    const size_t planes = lc0_policy_offset(version) + LC0_POLICY_SIZE;
    const size_t size = sizes[version] - planes;
    uint8_t *stored = (uint8_t *)sample + PLANES_OFFSET;
    memcpy(stored, record + planes, size);
    memset(stored + size, 0, sizeof *sample - PLANES_OFFSET - size);
    sample->game = 0;
    sample->version = version;
    sample->input_format = lc0_stored_input_format(record, version);
    sample->illegal_mark = LC0_MARK_MINUS_ONE;
    if (version < 6) {
        sample->result_q = (int8_t)record[planes + RESULT_AFTER_PLANES];
        sample->result_d = sample->result_q == 0 ? 1.0F : 0.0F;
        sample->orig_q = sample->orig_d = sample->orig_m = NAN;
    }
    if (version < 7)
        sample->opp_played_idx = sample->next_played_idx = LC0_NO_MOVE;
}

void lc0_write_record(const struct lc0_sample *sample, uint8_t *record)
{
    const size_t planes = lc0_policy_offset(sample->version) + LC0_POLICY_SIZE;
    const int result = (sample->result_q > 0) - (sample->result_q < 0);
    memcpy(record, (const uint8_t *)sample + offsetof(struct lc0_sample, version),
           lc0_policy_offset(sample->version));
    memcpy(record + planes, (const uint8_t *)sample + PLANES_OFFSET,
           sizes[sample->version] - planes);
    record[planes + RESULT_AFTER_PLANES] = (uint8_t)(sample->version < 6 ? result : 0);
}
