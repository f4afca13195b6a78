/* One record, laid open for a message or for `show`. */
#ifndef FORMATS_SHOGI_EVIDENCE_H
#define FORMATS_SHOGI_EVIDENCE_H

#include "formats/format.h"
#include "kernels/shogi/candidates.h"
#include "kernels/shogi/sample.h"

struct shogi_evidence {
    struct shogi_sample sample;
    struct shogi_candidates candidates;
    bool has_position;
    field_set fields;
    uint64_t piece_counts; /* Of the pieces that the record holds. */
    int bits_used;         /* By a packed position. */
    bool ends_in_zeros;
    /* As the format stores them. */
    unsigned stored_move;
    int stored_result;
    const char *valid_results;
    unsigned padding;
};

/* `fault` is a single bit. */
void shogi_describe_fault(const struct shogi_evidence *evidence, fault_set fault,
                          struct buffer *out);
json_t *shogi_show(const struct shogi_evidence *evidence);

#endif
