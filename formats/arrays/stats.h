/* What a batch, an input or a run has shown of its fields and its good records. */
#ifndef FORMATS_ARRAYS_STATS_H
#define FORMATS_ARRAYS_STATS_H

#include "formats/arrays/classes.h"
#include "formats/arrays/histogram.h"
#include "formats/common/saved_state.h"
#include "formats/common/splits.h"

/* One record's value as it is read, or on the way to shards as it is written. */
struct observed_value {
    enum dtype dtype;
    struct shape shape;   /* Of an image as it is read, its upright height and width. */
    char file[NAME_SIZE]; /* Or empty. */
};

enum scale {
    SCALE_UNKNOWN,
    SCALE_BYTES,
    SCALE_UNIT,
    SCALE_CENTRED,
};

struct field_stats {
    struct field field; /* As the first source has it. */
    uint64_t records, elements;
    struct observed_value first;
    struct observed_value other; /* If it `varies`, the first of another shape. */
    bool varies, mixes_dtypes;
    enum dtype widest;
    bool lacks_values;   /* Not all were decoded in full. */
    bool has_non_finite; /* In a bad record. */
    size_t channel_count;
    struct moments grey; /* Of records with one channel. */
    struct moments channels[MAX_CHANNELS];
    enum scale scale; /* Of the first input that shows one. */
};

struct label_stats {
    struct histogram numbers;
    struct histogram unbounded; /* Where nothing bounds them, those of bad records too. */
    json_t *names;              /* Counts of names that have no number yet, or NULL. */
    uint64_t count, ignored;
    uint64_t at_limit; /* Equal to the number of classes, in any record. */
    int64_t first, last;
    bool descends;
};

/* The records of one split in formats of one kin. */
struct group_stats {
    struct split_name split;
    const struct array_format *format; /* NULL for arrays that lie beside the records. */
    char origin[2 * NAME_SIZE];        /* Its first input, once that has been judged. */
    uint64_t records;
    uint64_t rows, zero_tail;                 /* These two count bad records too. */
    uint64_t sampled_rows, sampled_zero_rows; /* From before the zero tail. */
    struct buffer fields;
    json_t *columns;
    const struct known_schema *known_schema;
    uint64_t versions; /* A bit for each that its domain has found. */
    struct label_stats labels;
    struct histogram mask_values;
    struct histogram
        rejected_labels; /* The labels and mask values of the records that break `label-range`. */
};

/* Starts as zeros. A failed allocation sticks in `groups`. */
struct array_stats {
    struct buffer groups;
    json_t *class_names; /* The first input's own, or NULL. */
};

static inline size_t group_count(const struct array_stats *stats)
{
    return BUFFER_COUNT(&stats->groups, struct group_stats);
}

static inline struct group_stats *group_at(const struct array_stats *stats, size_t index)
{
    return &BUFFER_ITEMS(&stats->groups, struct group_stats)[index];
}

static inline size_t group_field_count(const struct group_stats *group)
{
    return BUFFER_COUNT(&group->fields, struct field_stats);
}

static inline struct field_stats *group_field(const struct group_stats *group, size_t index)
{
    return &BUFFER_ITEMS(&group->fields, struct field_stats)[index];
}

/* These return NULL if there is none. `likely` is an index to try first. */
struct field_stats *group_find(const struct group_stats *group, const char *title, size_t likely);
struct field_stats *group_find_role(const struct group_stats *group, enum role role);

/* Finds or adds one. The pointer lasts until the next call, and is NULL without memory. */
struct group_stats *stats_group(struct array_stats *stats, const struct array_format *format,
                                const struct split_name *split);

/* Takes `records` more that look alike. `summary` is NULL where their values are not known. */
void field_stats_add(struct field_stats *stats, const struct observed_value *observed_value,
                     uint64_t records, size_t channels, const struct summary *summary);
/* Over all channels. */
struct moments field_stats_moments(const struct field_stats *stats);
void label_stats_add(struct label_stats *stats, int64_t label);
bool label_stats_add_name(struct label_stats *stats, const char *name, uint64_t count);

/* These two return false without memory. */
/* Merges the records of one split, or of all if that is NULL, into a group of zeros. */
bool stats_total(const struct array_stats *stats, const char *split, struct group_stats *total);
bool array_stats_merge(void *into, const void *from);

extern const struct coding as_array_stats;

void group_free(struct group_stats *group);
void array_stats_free(void *opaque);

/* Appends strings: the class map's, else those that the labels or an input name. */
void stats_class_names(const struct array_stats *stats, const struct dataset *dataset,
                       struct buffer *names);
json_t *array_stats_to_json(const void *opaque, const struct dataset *dataset, const char *split);

#endif
