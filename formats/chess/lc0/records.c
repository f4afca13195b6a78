#include "formats/chess/lc0/records.h"

void lc0_read_stored(const struct records *records, size_t index, struct lc0_sample *sample)
{
    lc0_read_record(record_at(records, index), lc0_version_of_size(records_size(records, index, 1)),
                    sample);
}

/* Returns whether the indices are ascending and in range. */
static bool unpack_policy(const struct records *records, size_t index, struct lc0_record *record)
{
    const uint8_t *offsets = records->ragged[LC0_OFFSETS];
    const uint64_t first = load_le64(offsets + index * sizeof first) - load_le64(offsets);
    const uint64_t end = load_le64(offsets + (index + 1) * sizeof end) - load_le64(offsets);
    const uint32_t illegal = lc0_mark_bits(record->sample.illegal_mark);
    for (size_t i = 0; i < LC0_MOVES; i++)
        memcpy(record->unpacked + i * sizeof illegal, &illegal, sizeof illegal);
    for (uint64_t i = first, least = 0; i < end; i++) {
        const size_t move = load_le16(records->ragged[LC0_INDICES] + i * sizeof(int16_t));
        if (move < least || move >= LC0_MOVES)
            return false;
        memcpy(record->unpacked + move * sizeof(float),
               records->ragged[LC0_PROBABILITIES] + i * sizeof(float), sizeof(float));
        least = move + 1;
    }
    return true;
}

/* These two return 0, or a fault that leaves nothing more to check. */

static fault_set read_row(const struct records *records, size_t index, struct lc0_record *record)
{
    const struct lc0_sample *sample = &record->sample;
    memcpy(&record->sample, record_at(records, index), sizeof *sample);
    record->stored_version = sample->version;
    record->policy = record->unpacked;
    if (!lc0_record_size(sample->version) || (sample->version < 5 && sample->input_format != 1))
        return LC0_UNKNOWN_VERSION;
    return lc0_may_have_mark(sample, sample->illegal_mark) && unpack_policy(records, index, record)
               ? 0
               : LC0_POLICY_ORDER;
}

static fault_set read_record(const struct records *records, size_t index, struct lc0_record *record)
{
    lc0_read_stored(records, index, &record->sample);
    record->stored_version = load_le32(record_at(records, index));
    record->policy = record_at(records, index) + lc0_policy_offset(record->sample.version);
    record->sample.illegal_mark = lc0_find_mark(&record->sample, record->policy);
    if (record->stored_version == record->sample.version)
        return 0;
    return lc0_record_size(record->stored_version) ? LC0_WRONG_VERSION : LC0_UNKNOWN_VERSION;
}

void lc0_analyse_next(enum simd_level simd, const struct records *records, size_t index,
                      const struct lc0_sample *known_good, struct lc0_record *record)
{
    const fault_set faults =
        records->ragged ? read_row(records, index, record) : read_record(records, index, record);
    if (faults)
        record->findings = (struct lc0_findings){.faults = faults};
    else
        lc0_check_record(simd, &record->sample, record->policy, known_good, &record->findings);
}

void lc0_analyse(const struct records *records, size_t index, struct lc0_record *record)
{
    lc0_analyse_next(SIMD_PORTABLE, records, index, NULL, record);
}

struct lc0_moves lc0_kept_moves(const struct lc0_record *record)
{
    struct lc0_moves moves = record->findings.listed;
    /* V3 cannot tell an unvisited move from an illegal one, but the position can. */
    for (int word = 0; record->sample.illegal_mark == LC0_MARK_ZERO && word < LC0_MOVE_WORDS;
         word++)
        moves.words[word] |= record->findings.legal.words[word];
    return moves;
}
