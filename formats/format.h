/* What the engine knows of a format, and of the family of formats that share one kind of sample. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include "base/json.h"
#include "formats/records.h"
#include "kernels/compute.h"
#include "kernels/rules.h"

/* What is wrong with one record. Its family says which rule each bit stands for. */
typedef uint32_t fault_set;

/* Which of its family's optional fields a format stores. */
typedef unsigned field_set;

/* What a look at the first bytes found. Records that decode by chance are all but impossible, but
 * another format's bytes line up with ours now and then, so one alone proves little. */
struct bid {
    size_t examined;
    size_t decoded;
    bool first_decodes;
    bool neighbours_decode;
    uint64_t points; /* Bytes, weighed by how much of their record is right. */
};

struct severity_override {
    enum rule rule;
    enum severity severity;
};

struct check_request {
    struct compute *compute;
    struct records records;
    fault_set *faults;   /* Gets one entry a record. */
    fault_set uncounted; /* A record with one of these stays out of the statistics. */
    void *stats;         /* The family's, to be added to. */
};

struct format {
    const char *name;
    const char *summary;
    const char *const *extensions; /* Ends with NULL. */
    const struct family *family;
    size_t record_size; /* 0 where it varies; the reader then says where each record starts. */
    field_set fields;
    field_set needed_fields; /* A source must have these to be converted to this format. */
    fault_set unwritable;    /* A sample with one of these cannot be encoded. */
    const struct severity_override *severities;
    size_t severity_count;
    const void *detail; /* The family's own. */

    /* NULL for a format that is not recognised from its first bytes. */
    struct bid (*probe)(const struct format *format, struct compute *compute, const uint8_t *head,
                        size_t size);
    void (*check)(const struct check_request *request);
    /* Says why the record has `fault`, a single bit. */
    void (*describe)(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out);
    /* Named values for people and scripts; "picture" is drawn as it is. */
    json_t *(*show)(const struct format *format, const struct records *records, size_t index);

    /* The sample of an undecodable record is meaningless. */
    void (*decode)(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples);
    /* Appends samples that are writable. */
    void (*encode)(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out);
};

/* One column of a shard. In memory a shard's record is a row: all its family's tensors in order. */
struct tensor {
    const char *name;
    const char *dtype; /* As safetensors spells it. */
    size_t rank;       /* Of one record. */
    size_t shape[2];
    size_t row_offset, size;
    field_set field; /* Present only where a source has it; 0 for always. */
};

enum {
    MOST_TENSORS = 16,
};

struct family {
    const char *name;
    size_t sample_size;
    const enum rule *fault_rules; /* By bit. */
    size_t fault_count;
    fault_set undecodable;

    /* Statistics start as zeros. */
    size_t stats_size;
    void (*merge_stats)(void *into, const void *from);
    json_t *(*stats_to_json)(const void *stats);
    /* Returns the rule that the records break as a whole, or RULE_COUNT. */
    enum rule (*judge_stats)(const void *stats, struct buffer *message);
    /* Explains the bad records of one input if they have a known common cause. */
    bool (*diagnose)(const void *stats, struct buffer *out);
    /* Says what converting these records loses or has to fill in, if anything. */
    void (*describe_loss)(const void *stats, field_set source, field_set target,
                          struct buffer *out);

    const struct format *shard_format;
    const struct tensor *tensors; /* Widest element first, which keeps all of them aligned. */
    size_t tensor_count;
};

#endif
