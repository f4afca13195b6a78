/* Defines the sample that holds an Lc0 record of any version, except for its policy. */
#ifndef KERNELS_LC0_SAMPLE_H
#define KERNELS_LC0_SAMPLE_H

#include "base/bytes.h"

enum {
    LC0_FIRST_VERSION = 3,
    LC0_LAST_VERSION = 7,
    LC0_INPUT_FORMATS = 7,
    LC0_HEADER_SIZE = 8,
    LC0_MAX_RECORD = 8396,

    LC0_MOVES = 1858,
    LC0_POLICY_SIZE = 4 * LC0_MOVES,
    LC0_NO_MOVE = UINT16_MAX,

    LC0_SLOTS = 8,
    LC0_PIECE_PLANES = 12, /* Each slot has these, and then a repetition plane. */
    LC0_SLOT_PLANES = 13,
};

/* The bits of invariance_info. */
enum {
    LC0_FLIP = 1 << 0,
    LC0_MIRROR = 1 << 1,
    LC0_TRANSPOSE = 1 << 2,
    LC0_TRANSFORM = LC0_FLIP | LC0_MIRROR | LC0_TRANSPOSE,
    LC0_TO_BE_DELETED = 1 << 6,
    LC0_BLACK_MOVES = 1 << 7,
};

/* The value that a policy stores for an illegal move. */
enum lc0_mark {
    LC0_MARK_MINUS_ONE,
    LC0_MARK_NAN,
    LC0_MARK_ZERO,
    LC0_MARKS,
};

/* The members from `planes` to `reserved` are laid out as in a V7 record. What an older version
 * lacks is filled in as an upgrade to V7 would. Shards store their rows in this layout too. */
struct __attribute__((packed, may_alias)) lc0_sample {
    int64_t game;
    uint32_t version, input_format;
    uint8_t planes[LC0_SLOTS][LC0_SLOT_PLANES][8];
    uint8_t castling[4];
    uint8_t stm_or_ep, rule50, invariance_info;
    uint8_t illegal_mark; /* An enum lc0_mark. A stored record has its old result byte here. */
    float root_q, best_q, root_d, best_d;
    float root_m, best_m, plies_left;
    float result_q, result_d;
    float played_q, played_d, played_m;
    float orig_q, orig_d, orig_m;
    uint32_t visits;
    uint16_t played_idx, best_idx;
    float policy_kld;
    float q_st, d_st;
    uint16_t opp_played_idx, next_played_idx;
    float reserved[8];
};

/* Describes one floating-point member of struct lc0_sample. */
struct lc0_target {
    const char *name;
    size_t offset;
    unsigned since; /* The first version that has it. */
    enum {
        LC0_Q,
        LC0_D, /* In lc0_targets, each d directly follows its q. */
        LC0_PLIES,
    } kind;
};

enum {
    LC0_TARGETS = 17,
};

extern const struct lc0_target lc0_targets[LC0_TARGETS];
extern const uint32_t lc0_input_formats[LC0_INPUT_FORMATS];

static inline float lc0_load_float(const uint8_t *bytes)
{
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline float lc0_target_value(const struct lc0_sample *sample,
                                     const struct lc0_target *target)
{
    return lc0_load_float((const uint8_t *)sample + target->offset);
}

/* Returns 0 for an unknown version. */
size_t lc0_record_size(uint32_t version);
/* `size` must be the record size of a known version. */
uint32_t lc0_version_of_size(size_t size);
/* Returns the index in lc0_input_formats, or LC0_INPUT_FORMATS if the format is unknown. */
size_t lc0_input_format_index(uint32_t input_format);

static inline size_t lc0_policy_offset(uint32_t version)
{
    return version < 5 ? sizeof(uint32_t) : LC0_HEADER_SIZE;
}

static inline uint32_t lc0_stored_input_format(const uint8_t *record, uint32_t version)
{
    return version < 5 ? 1 : load_le32(record + sizeof(uint32_t));
}

/* True for the input formats that transform the board into a standard form and shorten the
 * history. */
static inline bool lc0_is_canonical(const struct lc0_sample *sample)
{
    return sample->input_format >= 3;
}

static inline unsigned lc0_transform(const struct lc0_sample *sample)
{
    return lc0_is_canonical(sample) ? sample->invariance_info & LC0_TRANSFORM : 0;
}

static inline bool lc0_black_moves(const struct lc0_sample *sample)
{
    return lc0_is_canonical(sample) ? sample->invariance_info & LC0_BLACK_MOVES : sample->stm_or_ep;
}

/* True if played_idx and best_idx are meaningful. */
static inline bool lc0_has_moves(const struct lc0_sample *sample)
{
    return sample->visits > 0;
}

uint32_t lc0_mark_bits(enum lc0_mark mark);
bool lc0_may_have_mark(const struct lc0_sample *sample, enum lc0_mark mark);
/* Counts the policy entries that differ from the mark of an illegal move. */
size_t lc0_count_listed(const uint8_t *policy, enum lc0_mark mark);

/* Reads the record as `version`, ignoring its own version field. The caller must then set
 * illegal_mark with lc0_find_mark. */
void lc0_read_record(const uint8_t *record, uint32_t version, struct lc0_sample *sample);
enum lc0_mark lc0_find_mark(const struct lc0_sample *sample, const uint8_t *policy);
/* Writes everything except the policy. The sample's version must be known. */
void lc0_write_record(const struct lc0_sample *sample, uint8_t *record);

#endif
