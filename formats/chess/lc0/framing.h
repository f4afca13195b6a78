/* Where Lc0 records begin. A chunk has no header, and each record starts with its version. */
#ifndef FORMATS_CHESS_LC0_FRAMING_H
#define FORMATS_CHESS_LC0_FRAMING_H

#include "formats/format.h"
#include "kernels/lc0/sample.h"

/* How far past a record's start lc0_frame looks. */
#define LC0_FRAMING_LOOK (32 * (size_t)LC0_MAX_RECORD)

/* What all records of one file must share. */
struct lc0_dialect {
    uint32_t version, input_format;
};

enum probe_score lc0_probe(const struct probe_data *data);
/* Returns the dialect that most of the first records have. */
struct lc0_dialect lc0_find_dialect(const uint8_t *bytes, size_t size);

struct lc0_frame {
    size_t size; /* It may exceed the bytes that are left. */
    bool is_gap; /* These bytes are no record, since the next record is misaligned. */
};

struct lc0_frame lc0_frame(const uint8_t *bytes, size_t size, uint32_t version);

#endif
