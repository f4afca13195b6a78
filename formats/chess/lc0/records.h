/* One view of a chunk's records and of the rows of shards. */
#ifndef FORMATS_CHESS_LC0_RECORDS_H
#define FORMATS_CHESS_LC0_RECORDS_H

#include "formats/format.h"
#include "kernels/lc0/check.h"

/* The tensors that are not dense. */
enum {
    LC0_OFFSETS,
    LC0_PROBABILITIES,
    LC0_INDICES,
    LC0_RAGGED_TENSORS,
};

struct lc0_record {
    struct lc0_sample sample;
    uint32_t stored_version;
    const uint8_t *policy; /* All of its entries. */
    struct lc0_findings findings;
    uint8_t unpacked[LC0_POLICY_SIZE]; /* A row's policy. */
};

/* Of a chunk's record, whose size gives its version. */
void lc0_read_stored(const struct records *records, size_t index, struct lc0_sample *sample);
/* Reads a record or a row, and applies the rules that need no other. */
void lc0_study(const struct records *records, size_t index, struct lc0_record *record);
/* The same, but quicker. `known_good` is as for lc0_judge_record. */
void lc0_study_next(enum simd_level simd, const struct records *records, size_t index,
                    const struct lc0_sample *known_good, struct lc0_record *record);

/* The entries of its policy that shards hold. */
struct lc0_moves lc0_kept_moves(const struct lc0_record *record);

/* Takes each record once its faults are known, and may mark it as filtered. */
void lc0_avoid_hole(const struct check_request *request, size_t index,
                    const struct lc0_sample *sample, const struct chess_position *position);

#endif
