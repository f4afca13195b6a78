/* Reads, checks and describes Lc0 records, whether they come from a chunk or from shards. */
#ifndef FORMATS_CHESS_LC0_RECORDS_H
#define FORMATS_CHESS_LC0_RECORDS_H

#include "formats/format.h"
#include "kernels/lc0/check.h"
#include "kernels/lc0/sample.h"
#include "kernels/outcomes.h"
#include "kernels/policies.h"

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
    const uint8_t *policy; /* Points to all LC0_MOVES entries. */
    struct lc0_findings findings;
    uint8_t unpacked[LC0_POLICY_SIZE]; /* Holds the policy of a shard's row. */
};

/* Reads a chunk's record, whose version it takes from the record's size. */
void lc0_read_stored(const struct records *records, size_t index, struct lc0_sample *sample);
/* Reads a record or a row, and applies the rules that need no other record. */
void lc0_analyse(const struct records *records, size_t index, struct lc0_record *record);
/* Does the same faster. `known_good` is as for lc0_check_record. */
void lc0_analyse_next(enum simd_level simd, const struct records *records, size_t index,
                      const struct lc0_sample *known_good, struct lc0_record *record);

/* Returns the policy entries that shards store. */
struct lc0_moves lc0_kept_moves(const struct lc0_record *record);

/* Returns a policy index's move in real colours, with no transform. The record has a position. */
unsigned lc0_real_move(const struct lc0_record *record, unsigned index);

void lc0_describe(const struct format *format, const struct records *records, size_t index,
                  fault_set fault, struct buffer *out);
json_t *lc0_show(const struct format *format, const struct records *records, size_t index);

struct lc0_stats {
    struct outcomes outcomes;
    struct policy_stats policies;
    uint64_t by_version[LC0_LAST_VERSION + 1];
    uint64_t by_input_format[LC0_INPUT_FORMATS];
};

void lc0_check_chunk(const struct check_request *request);
void lc0_check_rows(const struct check_request *request);

#endif
