/* A family is a kind of record, such as a shogi position, with its rules, statistics and shards.
 * Each way to store a family's records is a format; see format.h. */
#ifndef FORMATS_FAMILY_H
#define FORMATS_FAMILY_H

#include "base/error.h"
#include "base/json.h"
#include "formats/io/notices.h"
#include "kernels/compute.h"
#include "kernels/rules.h"

struct batch_sums;
struct codec;
struct coding;
struct dataset;
struct feature_set;
struct format;
struct game_faults;
struct game_filters;
struct record_hash;
struct shard_schema;
struct target_ops;

/* What is wrong with one record, a bit for each fault. A fault_table gives their rules. */
typedef uint64_t fault_set;

enum {
    MAX_FAMILY_FAULTS = 59,
};

/* The highest bits are the same in every family. Only the whole dataset can tell these. */
#define FAULT_DUPLICATE ((fault_set)1 << MAX_FAMILY_FAULTS)
#define FAULT_CONFLICT (FAULT_DUPLICATE << 1)
#define FAULT_LEAK (FAULT_DUPLICATE << 2)
#define FAULT_LEFT_OUT (FAULT_DUPLICATE << 3) /* --sample or --split leaves the record out. */
#define FAULT_NEAR_DUPLICATE (FAULT_DUPLICATE << 4)
#define DATASET_FAULTS                                                                             \
    (FAULT_DUPLICATE | FAULT_CONFLICT | FAULT_LEAK | FAULT_LEFT_OUT | FAULT_NEAR_DUPLICATE)

struct fault_table {
    const enum rule *rules; /* By bit. NO_RULE stands for a bit that is never reported. */
    size_t count;
    fault_set undecodable; /* A record with one of these has no content to look at. */
    fault_set filtered;    /* Marks a good record that an option leaves out. */
};

/* Starts a fault_table from a family's list of faults; see kernels/rules.h. */
#define FAULT_RULES(list)                                                                          \
    .rules = (const enum rule[]){list(FAULT_RULE)}, .count = 0 list(FAULT_COUNTED)

/* Which of its family's optional fields a format stores, a bit for each. */
typedef unsigned field_set;

/* One batch of records in memory. Formats see them together, as a position may need the game
 * before it. */
struct records {
    const uint8_t *bytes;
    size_t count;
    size_t size;                  /* Of each, unless there are `starts`. */
    const uint32_t *starts;       /* Or NULL. Where each begins, and then where the last ends. */
    void *decoded;                /* The workspace's state, if the reader has filled it. */
    const uint8_t *const *ragged; /* Of rows from shards: the block's other tensors, in order. */
    /* If the records are rows from shards, this holds their block's tensors as they are stored. */
    const struct buffer *block;
};

/* `index` may be the count. */
static inline size_t record_start(const struct records *records, size_t index)
{
    return records->starts ? records->starts[index] : index * records->size;
}

static inline const uint8_t *record_at(const struct records *records, size_t index)
{
    return records->bytes + record_start(records, index);
}

static inline size_t records_size(const struct records *records, size_t first, size_t count)
{
    return record_start(records, first + count) - record_start(records, first);
}

/* Selects the records from `first` up to `end` that have none of the faults in `dropped`. */
struct selection {
    struct records records;
    const fault_set *faults;
    fault_set dropped;
    size_t first, end; /* The whole batch, except in a shuffle to a format other than shards. */
};

static inline bool selection_keeps(const struct selection *selection, size_t index)
{
    return !(selection->faults[index] & selection->dropped);
}

/* Tells whether the selection has every record of its batch. */
bool selection_keeps_all(const struct selection *selection);
/* Appends the kept records as they are stored. */
void selection_copy(const struct selection *selection, struct buffer *out);

enum {
    CONVERSION_BUFFERS = 8,
    MAX_RANK = 8,
};

/* A request to write one batch's kept records in another format, or to hash them. */
struct conversion {
    const struct format *source, *target;
    field_set fields;                  /* The fields that the input has. */
    const struct shard_schema *schema; /* Set for shards whose tensors are fixed. */
    const struct game_filters *filters;
    const struct compute *compute;
    struct selection selection;
    struct buffer *scratch;    /* The worker's CONVERSION_BUFFERS buffers. */
    const struct codec *codec; /* The output's compression, or NULL. Only writers use it. */
    const struct dataset *dataset;
    bool is_split_up; /* --split or --shuffle cuts the batch into pieces. */
    bool is_shuffled;
    struct buffer
        *looks; /* With NEED_LOOKS, `hash_records` may append a record_look for each record. */
    double score_scale;            /* What --fit-scores has found for the input, or 0. */
    const struct batch_sums *sums; /* NULL unless --dedupe=average merges records into these. */
};

/* One column of a shard. */
struct tensor {
    const char *name;
    const char *dtype; /* As safetensors spells it. */
    size_t rank;       /* Of one record. */
    uint64_t shape[MAX_RANK];
    size_t size; /* The bytes of one record, or of one element in a ragged tensor. */
    enum {
        TENSOR_DENSE,
        TENSOR_OFFSETS, /* Where each record starts in a ragged tensor, and where the last ends. */
        TENSOR_RAGGED,
    } kind;
    field_set field; /* Unless 0, the tensor exists only if a source has this field. */
    size_t offsets;  /* A ragged tensor has the index of its offsets, which come before it. */

    /* In a family whose tensors are fixed, a shard's record is a row: all of them in order. */
    size_t row_offset;
    /* I64 numbers that start at 0 in each input, and go on counting in the shards. */
    bool is_serial;
};

/* Describes a member of a row. The key is the tensor's stored name. */
#define ROW_COLUMN(key, row, member, type)                                                         \
    .name = (key), .dtype = (type), .row_offset = offsetof(row, member),                           \
    .size = sizeof((row *)NULL)->member

/* A request to apply the rules about a whole input, or about all inputs together. */
struct whole_check {
    const struct dataset *dataset;
    void *stats;
    const char *origin;  /* Names the input in messages. NULL for all inputs together. */
    const void *earlier; /* The statistics of the inputs before this one, or NULL. */
    struct buffer *notices;
};

/* A family's statistics are a struct that starts as zeros. formats/common/saved_state.h merges,
 * saves and loads it by its table of members. */
struct stats_ops {
    size_t size;
    const struct coding *members;
    void (*free)(void *stats); /* NULL if the struct owns no memory. */
    /* Gives the report's "stats" for one split, or for all if `split` is NULL. */
    json_t *(*to_json)(const void *stats, const struct dataset *dataset, const char *split);
    /* Adds findings for the rules that the records break as a whole. */
    void (*check_whole)(const struct whole_check *whole_check);
    bool compares_inputs; /* check_whole looks at `earlier`. */
    /* Optional. Returns how many of the good records a trainer skips. */
    uint64_t (*count_non_samples)(const void *stats);
    /* Optional. Explains an input's bad records if they have a known common cause. */
    bool (*diagnose)(const void *stats, struct buffer *out);
};

struct shard_ops {
    const struct format *format;
    /* A family either has fixed tensors, widest element first so that all stay aligned, or has a
     * codec that reads them from each manifest. */
    const struct tensor *tensors;
    size_t tensor_count;
    const struct shard_codec *codec;
    const struct feature_set *features; /* What the loader can make of them, or NULL. */
};

struct convert_ops {
    /* Appends the kept records as the target's writer takes them, or as they go into its file. */
    void (*convert)(const struct conversion *conversion, struct buffer *out);
    /* Hashes each kept record. A dropped record gets only its game number. The target may be NULL.
     * If memory runs out, it sets `failed` in the first scratch buffer. */
    void (*hash_records)(const struct conversion *conversion, struct record_hash *hashes);
    bool converts_between_formats; /* Otherwise a format is only cleaned, or made into shards. */
    /* Optional. Says what a conversion to `target` loses. */
    void (*describe_loss)(const void *stats, field_set source, const struct format *target,
                          struct buffer *out);
    /* Optional, for a format with no extension. Gives the format that an output of this name gets,
     * or a folder if `name` is NULL. Returns NULL for the name of another format. */
    const struct format *(*target_for)(const char *name);
};

/* For a family whose records are positions of a game. A field that the family lacks is 0. */
struct position_ops {
    field_set ply_field, target_field, rating_field, ending_field; /* The filters need these. */
    field_set repeat_field;                /* --drop-repeats needs this, in whole games. */
    const struct game_faults *game_faults; /* NULL if no format holds whole games. */
    bool filters_boards; /* --drop-in-check, --drop-tactical and --min-pieces apply. */
    field_set move_field;
    field_set state_fields;             /* Without these fields, a position is its board alone. */
    const struct family *compares_with; /* Another family of the same game, or NULL. */
    const struct target_ops *targets;   /* NULL if the targets cannot be averaged or fitted. */
};

/* Says whether a pass has read records with a wrong guess at their schema. */
struct schema_review {
    bool is_last_pass; /* The caller sets this if the inputs cannot be read again. */
    bool is_needed;
    struct error text; /* The finding for that case. It names the options that state the schema. */
};

/* For a family whose verdicts or output depend on all of its records, as class numbers do. */
struct prescan_ops {
    /* Chooses again, from all records of a pass, the schemas that its readers have guessed. If one
     * was wrong, the dataset keeps the right one, and the results of the pass are void. */
    bool (*settle)(struct dataset *dataset, const void *stats, bool is_prescan,
                   struct schema_review *review, struct error *err);
    /* Finds what nearly all records of a full pass are like. Sets `is_news` if some differ, which
     * another pass would name. */
    bool (*find_norms)(struct dataset *dataset, const void *stats, bool *is_news,
                       struct error *err);
    /* Removes from the dataset all that `apply` has added. */
    void (*forget)(struct dataset *dataset);
    /* Updates the dataset from the statistics of a prescan, or else of a full pass. Sets `is_news`
     * if another pass would now find more. */
    bool (*apply)(struct dataset *dataset, const void *stats, bool is_prescan, bool *is_news,
                  struct error *err);
};

struct family {
    const char *name;
    struct fault_table faults;
    bool has_large_records; /* One record may have up to 1 GiB. */
    const struct stats_ops *stats;
    const struct shard_ops *shards;
    const struct convert_ops *convert;
    const struct position_ops *positions; /* NULL for arrays. */
    const struct prescan_ops *prescan;    /* NULL for positions. */
};

#endif
