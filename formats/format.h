/* What the engine knows of a format, and of the family of formats that share one kind of sample. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include <stdlib.h>

#include "base/error.h"
#include "base/json.h"
#include "formats/records.h"
#include "formats/remarks.h"
#include "kernels/compute.h"
#include "kernels/rules.h"

struct codec;
struct bundle;
struct damage;
struct dataset;
struct feature_set;
struct game_filters;
struct gathering;
struct identity;
struct opening;
struct outlet;
struct pair_key;
struct reader;

struct shard_schema;
struct writer;

/* What is wrong with one record. Its family says which rule each bit stands for. */
typedef uint64_t fault_set;

/* What only the whole dataset can tell, in any family. */
#define FAULT_DUPLICATE ((fault_set)1 << 56)
#define FAULT_CONFLICT (FAULT_DUPLICATE << 1)
#define FAULT_LEAK (FAULT_DUPLICATE << 2)
#define FAULT_LEFT_OUT (FAULT_DUPLICATE << 3) /* Of a sample, or of one side of a split. */
#define DATASET_FAULTS (FAULT_DUPLICATE | FAULT_CONFLICT | FAULT_LEAK | FAULT_LEFT_OUT)

/* Which of its family's optional fields a format stores. */
typedef unsigned field_set;

/* What a look at the first bytes found. Records that decode by chance are all but impossible, but
 * another format's bytes line up with ours now and then, so one alone proves little. */
struct bid {
    size_t examined;
    size_t decoded;
    bool first_decodes, last_decodes;
    bool neighbours_decode;
    uint64_t points; /* Bytes, weighed by how much of their record is right. */
};

/* Adds the next record. One that does not decode has no points. */
static inline void bid_add(struct bid *bid, uint64_t points)
{
    const bool decodes = points > 0;
    bid->first_decodes |= decodes && bid->examined == 0;
    bid->neighbours_decode |= decodes && bid->last_decodes;
    bid->last_decodes = decodes;
    bid->examined++;
    bid->decoded += decodes;
    bid->points += points;
}

/* The start of a file, once decompressed. */
struct glimpse {
    const char *name;
    const uint8_t *head;
    size_t size;
    bool is_whole;
    uint64_t file_size; /* 0 where it is not known. */
    bool expects_data;  /* The file was asked for, or is named like data. */
    bool is_last_look;  /* Nothing surer has been found. */
};

enum match {
    MATCH_NONE,
    MATCH_WEAK, /* Counts only if nothing else fits. */
    MATCH_SURE,
};

struct severity_override {
    enum rule rule;
    enum severity severity;
};

struct check_request {
    struct compute *compute;
    struct records records;
    fault_set *faults;      /* Gets one entry a record. */
    fault_set uncounted;    /* A record with one of these stays out of the statistics. */
    void *stats;            /* The family's, to be added to. */
    struct buffer *remarks; /* Its `failed` also tells of any other lack of memory. */
    const struct game_filters *filters;
    const struct format *target; /* NULL when nothing is written. */
    field_set fields;            /* That the input has. */
    /* Or NULL. Each record's DATASET_FAULTS, which it gets before it is counted. */
    const fault_set *presets;
    bool is_recount;      /* Only the statistics are wanted, of records that have been checked. */
    bool will_be_decoded; /* Even without a target. */
    /* NULL unless `game-sequence` is an error in what is written. It is then the input's, starts as
     * zeros and sees all batches in turn, so that the rest of a game with a hole can be filtered.
     */
    void *trimmer;
};

static inline fault_set preset_of(const struct check_request *request, size_t index)
{
    return request->presets ? request->presets[index] : 0;
}

/* Those of the records from `first` up to `end` whose faults are not among `dropped`. */
struct selection {
    struct records records;
    const fault_set *faults;
    fault_set dropped;
    size_t first, end; /* All of them, unless they are shuffled into a format other than shards. */
};

static inline bool selection_keeps(const struct selection *selection, size_t index)
{
    return !(selection->faults[index] & selection->dropped);
}

/* Appends the kept records as they are stored. */
void selection_copy(const struct selection *selection, struct buffer *out);

struct conversion {
    const struct format *source, *target;
    field_set fields;                  /* That the input has. */
    const struct shard_schema *schema; /* For shards whose tensors are fixed. */
    const struct game_filters *filters;
    const struct compute *compute;
    struct selection selection;
    struct buffer *scratch;    /* CONVERSION_BUFFERS of them, which are the worker's. */
    const struct codec *codec; /* Of the file, or NULL. Only a format with a writer heeds it. */
    const struct dataset *dataset;
    bool is_dealt, is_shuffled; /* The first with --split or --shuffle. */
};

/* Where a record lies, beyond its number. */
struct whereabouts {
    const char *member; /* The file or archive member that it is, or NULL. */
    uint64_t offset;
    uint64_t game;      /* From 0. It counts only with a `ply`. */
    uint64_t ply, line; /* From 1, or 0 for none. */
};

enum {
    CONVERSION_BUFFERS = 7,
    MOST_FINAL_ZEROS = 1024,
};

struct format {
    const char *name;
    const char *summary;
    const char *const *extensions; /* Ends with NULL. */
    const struct family *family;
    size_t record_size; /* 0 where it varies; the reader then says where each record starts. */
    field_set fields;
    field_set needed_fields;  /* A source must have these to be converted to this format. */
    field_set uniform_fields; /* One of its files has each of these in all records, or in none. */
    fault_set unwritable;     /* A sample with one of these cannot be encoded. */
    const struct severity_override *severities;
    size_t severity_count;
    const void *detail; /* The family's own. */

    size_t trimmer_size;  /* Not 0 if `game-sequence` applies to its files. */
    size_t final_zeros;   /* That end a file. */
    bool lacks_own_bytes; /* So --rejects has nothing to keep. */
    bool is_text;
    bool is_archive;          /* Its files are tars or zips. */
    bool is_of_games;         /* Its `detail` is a struct game_format. */
    bool keeps_games;         /* What acts on the whole dataset leaves games whole for it. */
    bool has_domain;          /* Its arrays are a game's. */
    bool is_incidental;       /* Logs and notes have this format too. */
    bool is_self_play;        /* Though its names, such as X.gz, do not say so. */
    bool may_look_compressed; /* And its signature is strong enough to say otherwise. */

    /* A format with a signature, or with more in its files than records, has these three. */
    enum match (*recognise)(const struct glimpse *glimpse);
    /* Without a reader `damage` says why. Returns false if the job cannot go on. */
    bool (*open)(const struct opening *opening, struct reader **reader, struct damage *damage,
                 struct error *err);
    struct writer *(*open_writer)(struct outlet *outlet);

    /* The rest of these are for formats whose datasets are several files, and are optional. */
    /* Takes a folder's files as inputs of many files. Returns false without memory. */
    bool (*gather)(struct gathering *gathering);
    /* Remarks on what `clean` has written of such an input to one side of the output. `writer` is
     * NULL if nothing went there, and `side` is empty without --split. */
    void (*judge_copy)(const struct bundle *bundle, const struct writer *writer, const char *side,
                       struct buffer *remarks);
    /* Whether the name is that of a file which is read in step with others. */
    bool (*pair)(const char *name, const struct dataset *dataset, struct pair_key *key);
    /* Whether its records name other files, which are then no dataset by themselves. */
    bool (*lists_files)(const struct glimpse *glimpse);

    /* Whether a file with its extension is another program's, and so no data. Optional. */
    bool (*is_namesake)(const struct glimpse *glimpse);

    /* A format of bare records bids for a file instead. */
    struct bid (*probe)(const struct format *format, struct compute *compute, const uint8_t *head,
                        size_t size);
    /* With these two it is rescued after a gap. The first finds at least the undecodable records.
     */
    void (*find_faults)(const struct format *format, struct compute *compute,
                        const uint8_t *records, size_t count, fault_set *faults);
    bool (*is_sound)(const struct format *format, const uint8_t *record);

    void (*check)(const struct check_request *request);
    /* Says why the record has `fault`, a single bit. */
    void (*describe)(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out);
    /* Named values for people and scripts; "picture" is drawn as it is. */
    json_t *(*show)(const struct format *format, const struct records *records, size_t index);
    /* Adds what it knows of where `fault` lies, or with 0 the record. Optional. */
    void (*locate)(const struct records *records, size_t index, fault_set fault,
                   struct whereabouts *place);
    /* Those of a record's faults that it shares with another, whose findings they are. Optional. */
    fault_set (*echoes)(const struct records *records, size_t index);
    /* Appends a record as it is stored, if that is not as `records` has it. Optional. */
    void (*copy)(const struct records *records, size_t index, struct buffer *out);

    /* The sample of an undecodable record is meaningless. */
    void (*decode)(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples);
    /* Appends samples that are writable. */
    void (*encode)(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out);
};

enum {
    MOST_RANK = 8,
};

/* One column of a shard. */
struct tensor {
    const char *name;
    const char *dtype; /* As safetensors spells it. */
    size_t rank;       /* Of one record. */
    uint64_t shape[MOST_RANK];
    size_t size; /* Of one record; of one element in a ragged tensor. */
    enum {
        TENSOR_DENSE,
        TENSOR_OFFSETS, /* Where each record starts in a ragged tensor, and where the last ends. */
        TENSOR_RAGGED,
    } kind;
    field_set field; /* Present only where a source has it; 0 for always. */
    size_t offsets;  /* Of a ragged tensor: the index of those, which come before it. */

    /* In a family whose tensors are fixed, a shard's record is a row: all of them in order. */
    size_t row_offset;
    /* I64 numbers that start at 0 in each input, and go on counting in the shards. */
    bool is_serial;
};

/* Describes a member of a row. The key is the tensor's stored name. */
#define ROW_COLUMN(key, row, member, type)                                                         \
    .name = (key), .dtype = (type), .row_offset = offsetof(row, member),                           \
    .size = sizeof((row *)NULL)->member

/* What every family's `shard_format` starts with. */
#define SHARD_FORMAT_TRAITS                                                                        \
    .name = "shards", .summary = "a folder of safetensors files and a manifest, ready for upload", \
    .extensions = (const char *const[]){NULL}, .lacks_own_bytes = true

struct judgement {
    const struct dataset *dataset;
    void *stats;
    /* These two are NULL when all inputs are judged together. */
    const char *origin;  /* The input, as messages give it. */
    const void *earlier; /* Of the inputs before; NULL too if there are none. */
    struct buffer *remarks;
};

struct family {
    const char *name;
    const enum rule *fault_rules; /* By bit. */
    size_t fault_count;
    fault_set undecodable;
    fault_set filtered; /* Marks a good record that is left out. Like any bit past the count, it has
                           no rule. */

    /* The fields that the filters of positions need; 0 where those do not apply. */
    field_set ply_field, target_field;
    field_set state_fields;             /* Without these, a position is its board alone. */
    const struct family *compares_with; /* Another whose positions are the same, or NULL. */

    /* Statistics start as zeros. */
    size_t stats_size;
    bool (*merge_stats)(void *into, const void *from); /* False without memory. */
    void (*free_stats)(void *stats);                   /* Optional. */
    /* Exactly, for a later run or release. What is loaded is untrusted, and is to be freed even if
     * that fails. */
    json_t *(*save_stats)(const void *stats);
    bool (*load_stats)(void *zeros, const json_t *saved);
    /* Of one split, or of all if that is NULL. */
    json_t *(*stats_to_json)(const void *stats, const struct dataset *dataset, const char *split);
    /* Remarks on the rules that the records break as a whole. */
    void (*judge)(const struct judgement *judgement);
    /* Optional, for a family whose verdicts or output depend on all of its records. Takes the
     * statistics of a census or of a whole run, and tells if another pass would find more. */
    bool (*learn)(struct dataset *dataset, const void *stats, bool *is_news, struct error *err);
    /* Explains the bad records of one input if they have a known common cause. Optional. */
    bool (*diagnose)(const void *stats, struct buffer *out);

    /* Of all the records, though only the games of those that are dropped. The target may be NULL.
     * A lack of memory sticks in the first scratch buffer. */
    void (*identify)(const struct conversion *conversion, struct identity *identities);

    /* Appends the kept records as the target's writer takes them, or as they go into its file. */
    void (*convert)(const struct conversion *conversion, struct buffer *out);
    /* NULL for a family that is converted to shards alone. */
    void (*describe_loss)(const void *stats, field_set source, const struct format *target,
                          struct buffer *out);

    /* Optional, for a format with no extension. How it is written under a name, or as a folder made
     * of shards if that is NULL. Returns NULL for another format's name. */
    const struct format *(*target_for)(const char *name);

    const struct format *shard_format;
    /* Its shards' tensors are either fixed, widest element first, which keeps all aligned, */
    const struct tensor *tensors;
    size_t tensor_count;
    /* or read from each manifest. */
    const struct shard_codec *shard_codec;
    const struct feature_set *features; /* For the loader, or NULL. */
};

/* Of statistics on the heap, or NULL. */
static inline void stats_free(const struct family *family, void *stats)
{
    if (stats && family->free_stats)
        family->free_stats(stats);
    free(stats);
}

#endif
