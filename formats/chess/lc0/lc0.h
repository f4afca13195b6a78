/* Leela Chess Zero's training records, V3 to V7. */
#ifndef FORMATS_CHESS_LC0_LC0_H
#define FORMATS_CHESS_LC0_LC0_H

#include "base/span.h"
#include "formats/reader.h"
#include "kernels/lc0/policy.h"
#include "kernels/lc0/sequence.h"

extern const struct family lc0_family;
extern const struct format lc0_format;
extern const struct format lc0_shard_format;

/* How far past a record's start lc0_frame looks. */
#define LC0_FRAMING_LOOK (32 * (size_t)LC0_MAX_RECORD)

/* What all records of one file must share. */
struct lc0_dialect {
    uint32_t version, input_format;
};

/* framing.c finds where records begin. A chunk has no header, and each record starts with its
 * version. */
enum probe_score lc0_probe_name(const char *name);
enum probe_score lc0_probe(const struct probe_data *data);
/* Returns the dialect that most of the first records have. */
struct lc0_dialect lc0_find_dialect(const uint8_t *bytes, size_t size);

struct lc0_frame {
    size_t size; /* It may exceed the bytes that are left. */
    bool is_gap; /* These bytes are no record, since the next record is misaligned. */
};

struct lc0_frame lc0_frame(const uint8_t *bytes, size_t size, uint32_t version);

enum {
    LC0_BATCH = 512, /* Self-play ends a game at 450 plies, so its chunk is one batch. */
    LC0_MAX_HELD = LC0_BATCH + 2 * LC0_CONTEXT,
};

/* The `decoded` of a chunk's records. Rows of shards have none. */
struct lc0_batch {
    struct lc0_dialect dialect;
    struct records held; /* The batch's own records start at index `lead`. */
    size_t lead;
    uint64_t first_record;
    bool is_whole_chunk;
    struct span original; /* The whole chunk as a gzip member, if it is sound and was stored so. */
    int64_t games[LC0_BATCH];
    uint32_t held_starts[LC0_MAX_HELD + 1], starts[LC0_BATCH + 1];
    /* The check fills these for every held record. */
    struct lc0_step steps[LC0_MAX_HELD];
    struct lc0_moves kept_moves[LC0_MAX_HELD];
};

/* reader.c cuts a chunk into batches. Each also holds the neighbouring records that the game rules
 * need. */
bool lc0_open(const struct opening *opening, struct reader **opened, struct damage *damage,
              struct error *err);

#endif
