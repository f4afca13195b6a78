/* The shogi family and its formats. */
#ifndef FORMATS_SHOGI_SHOGI_H
#define FORMATS_SHOGI_SHOGI_H

#include "formats/common/game_options.h"
#include "formats/common/transcode.h"
#include "formats/shards/tensor_batch.h"
#include "kernels/shogi/candidates.h"
#include "kernels/shogi/row.h"

enum shogi_field {
    SHOGI_FIELD_TARGETS = 1, /* Move, score and result. */
    SHOGI_FIELD_PLY = 2,
    SHOGI_FIELD_ENDING = 4, /* hcpe2's flags. */
    SHOGI_FIELD_MOVE = 8,   /* A move without the other targets. */
    SHOGI_FIELD_GAME = 16,
    SHOGI_FIELD_REASON = 32, /* Why the game ended. */
    SHOGI_FIELD_VISITS = 64,
    SHOGI_FIELD_PLAYERS = 128, /* Their names and ratings. */
    SHOGI_FIELD_VALUES = 256,  /* See struct shogi_values. */
};

extern const struct family shogi_family;
extern const struct format hcpe_format, psv_format, hcp_format, shogi_shard_format;

/* Tells whether a format, which may be NULL, stores "no score" as YaneuraOu's SHOGI_SCORE_NONE. */
bool shogi_marks_no_score(const struct format *format);

/* These implement the family's convert_ops. */
void shogi_hash_records(const struct conversion *conversion, struct record_hash *hashes);
void shogi_convert(const struct conversion *conversion, struct buffer *out);
void shogi_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

/* One record, decoded with all that a message or `show` needs. */
struct shogi_details {
    struct shogi_sample sample;
    struct shogi_candidates candidates;
    bool has_position;
    field_set fields;
    uint64_t piece_counts; /* The pieces that the record holds, by kind. */
    int bits_used;         /* The length of a packed position. */
    bool ends_in_zeros;
    /* These are the values as the format stores them. */
    unsigned stored_move;
    int stored_result;
    const char *valid_results;
    unsigned padding;
};

/* `fault` is a single bit. */
void shogi_describe_fault(const struct shogi_details *details, fault_set fault, struct buffer *out);
json_t *shogi_show(const struct shogi_details *details);

/* convert/rows.c stores a record as the tensors of a shard. */
enum {
    SHOGI_TENSOR_COUNT = 18,
};

extern const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT];

/* What some records have besides their sample. */
struct shogi_context {
    int64_t game;
    struct shogi_candidates candidates;
};

/* `fields` are those of the shard folder. The candidates are stored in `room`. */
struct shogi_context shogi_row_context(const struct records *records, size_t index,
                                       field_set fields, struct buffer *room);
/* `ragged` has a buffer for each tensor that is not dense. */
void shogi_add_row(const struct shogi_sample *sample, struct shogi_context context,
                   struct buffer *rows, struct buffer *ragged);

/* Turns YaneuraOu's marker for no score into a score of 0 whose `known` bit is clear. */
void shogi_clear_markers(void *rows, size_t count);

/* How the files in convert/ use a conversion's scratch buffers. The ragged columns come last. */
enum {
    SHOGI_SCRATCH_SAMPLES,
    SHOGI_SCRATCH_CANDIDATES,
    SHOGI_SCRATCH_SHARES,
    SHOGI_SCRATCH_ROWS,
    SHOGI_SCRATCH_RAGGED,

    SHOGI_CHUNK = 256, /* This many samples fit in the first-level cache. */
};

/* Dropped records are decoded too, so that they do not break up the vector code's runs. */
static inline void shogi_decode_in_chunks(const struct conversion *conversion, chunk_encoder *use,
                                          struct buffer *out)
{
    transcode_in_chunks(conversion, &conversion->scratch[SHOGI_SCRATCH_SAMPLES], SHOGI_CHUNK,
                        sizeof(struct shogi_sample), use, out);
}

/* `room` holds the candidates if the source has them in another form. */
struct shogi_context shogi_context_of(const struct conversion *conversion, size_t index,
                                      struct buffer *room);

/* convert/targets.c computes the value targets, and the means over equal positions. */

extern const struct target_ops shogi_target_ops;

/* Where the score or the result is missing, the other stands in for it. A `scale` of 0 means
 * dlshogi's. */
struct shogi_values shogi_values_of(int score, int result, unsigned known, double scale);
/* Returns `own` if no copies are merged into the record. Otherwise it returns the mean policy,
 * whose visits add up to about 65,535. */
struct shogi_candidates shogi_mean_policy(const struct conversion *conversion, size_t index,
                                          const struct shogi_targets *targets,
                                          struct shogi_candidates own);
/* Sets the values in `rows`, which are the kept records. */
void shogi_write_values(const struct conversion *conversion, struct shogi_row *rows);

/* convert/dlshogi.c makes the inputs and targets of dlshogi's network from shards. */
extern const struct feature_set dlshogi_features;

#endif
