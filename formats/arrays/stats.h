/* The statistics of array records, for a batch, an input or a whole run. They describe the good
 * records unless a comment says otherwise. */
#ifndef FORMATS_ARRAYS_STATS_H
#define FORMATS_ARRAYS_STATS_H

#include "formats/arrays/classes.h"
#include "formats/arrays/image_stats.h"
#include "formats/arrays/play_stats.h"
#include "formats/arrays/pools.h"
#include "formats/common/saved_state.h"
#include "formats/common/splits.h"

/* Describes one record's value: as converted if shards are written, and otherwise as read. */
struct observed_value {
    enum dtype dtype;
    struct shape shape;   /* For an image as read, this is the upright height and width. */
    char file[NAME_SIZE]; /* A prescan notes the file that holds the value. */
};

/* The range that the data seem to be scaled to: 0..255, 0..1 or -1..1. */
enum scale {
    SCALE_UNKNOWN,
    SCALE_BYTES,
    SCALE_UNIT,
    SCALE_CENTRED,
};

struct field_stats {
    struct field field; /* This is the field as the first input has it. */
    uint64_t records, elements;
    struct observed_value first;
    struct observed_value other; /* If the shape `varies`, the first value with another shape. */
    bool varies, mixes_dtypes;
    enum dtype widest;
    bool lacks_values;   /* Some images were not decoded in full. */
    bool is_binary;      /* The prescan of an export has met a text that is not UTF-8. */
    bool has_non_finite; /* A bad record has NaN or an infinity in this field. */
    size_t channel_count;
    struct moments grey; /* Records with one channel are counted here. */
    struct moments channels[MAX_CHANNELS];
    enum scale scale; /* The first input whose scale is clear sets this. */
};

struct label_stats {
    struct histogram numbers;
    struct histogram unbounded; /* If the number of classes is unknown, this counts the labels of
                                   all records, good or bad. */
    json_t *names;              /* Counts the class names that have no number yet, or is NULL. */
    uint64_t count, ignored;
    uint64_t at_limit; /* Counts labels that equal the number of classes, in bad records too. */
    int64_t first, last;
    bool descends; /* Some label is lower than the one before it. */
};

/* A group is the records of one split whose formats are in one format group. */
struct group_stats {
    struct split_name split;
    const struct array_format *format; /* NULL for extra arrays, which lie beside the records. */
    char origin[2 * NAME_SIZE];        /* Names the first input, once that has been checked. */
    uint64_t records;
    uint64_t rows, zero_tail; /* All records, good or bad, and how many at the end are all zeros. */
    uint64_t sampled_rows, sampled_zero_rows; /* These sample the records before those. */
    struct buffer fields;
    json_t *columns;
    const struct known_schema *known_schema;
    uint64_t versions; /* Has a bit for each data version that the known schema has found. */
    /* These count the records' labels, or else the lists of labels, or else the objects. */
    struct label_stats labels;
    struct image_stats images;
    struct mask_stats masks;
    struct object_stats objects;
    struct play_stats play;
    struct histogram mask_values;
    /* The labels and mask values of the records that break `label-range`. */
    struct histogram rejected_labels;
};

/* The fields that some inputs have in common, with which each later input is compared. */
struct variant {
    uint64_t digest;
    uint64_t inputs;
    struct group_stats group; /* It has the fields and their scale, and no counts. */
};

/* The struct starts as zeros. A lack of memory sets `failed` in `groups`. */
struct array_stats {
    struct buffer groups;
    json_t *class_names;             /* The class names that the first input carries, or NULL. */
    json_t *class_ids;               /* Likewise, the ids of those classes. */
    char undecoded_field[NAME_SIZE]; /* As in struct table, or empty. */

    /* These two are not saved. Merge reads no records, and finds the variants again. */
    struct buffer pools, variants;
};

static inline size_t variant_count(const struct array_stats *stats)
{
    return BUFFER_COUNT(&stats->variants, struct variant);
}

static inline struct variant *variant_at(const struct array_stats *stats, size_t index)
{
    return &BUFFER_ITEMS(&stats->variants, struct variant)[index];
}

/* Returns NULL if there is none. */
struct variant *stats_find_variant(const struct array_stats *stats, uint64_t digest);
/* Adds a copy of the variant, or counts its inputs. A lack of memory sets `failed` in
 * `variants`. */
void stats_add_variant(struct array_stats *stats, const struct variant *variant);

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

/* Returns the field whose classes `labels` counts, or else the mask, or NULL. */
const struct field *group_class_field(const struct group_stats *group);

/* Finds or adds a group. The pointer lasts until the next call, and is NULL without memory. */
struct group_stats *stats_group(struct array_stats *stats, const struct array_format *format,
                                const struct split_name *split);

/* Adds `records` values of one shape and dtype. `summary` is NULL if their numbers are unknown. */
void field_stats_add(struct field_stats *stats, const struct observed_value *observed,
                     uint64_t records, size_t channels, const struct summary *summary);
/* Returns the moments of all channels together. */
struct moments field_stats_moments(const struct field_stats *stats);

/* The labels of neighbouring records, of which either all or none are counted as good. */
struct label_run {
    const struct field *field;
    uint64_t classes; /* The number of classes, or 0 if it is not known. */
    const int64_t *labels;
    size_t count;
    bool is_counted;
};

void label_stats_add(struct label_stats *stats, const struct label_run *run);
bool label_stats_add_name(struct label_stats *stats, const char *name, uint64_t count);

/* Merges the groups of one split, or of all if `split` is NULL, into a zeroed `total`. This and the
 * next function return false without memory. */
bool stats_total(const struct array_stats *stats, const char *split, struct group_stats *total);
bool array_stats_merge(const struct state_member *member, void *into, const void *from);

extern const struct coding as_array_stats;

void group_free(struct group_stats *group);
void array_stats_free(void *opaque);

/* Appends the class names: those of the class map, or else those among the labels, or else those
 * that an input carries. */
void stats_class_names(const struct array_stats *stats, const struct dataset *dataset,
                       struct buffer *names);
json_t *array_stats_to_json(const void *opaque, const struct dataset *dataset, const char *split);

#endif
