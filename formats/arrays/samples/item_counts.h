/* The evidence of samples: how many have each field, and in which kinds and shapes. */
#ifndef FORMATS_ARRAYS_SAMPLES_ITEM_COUNTS_H
#define FORMATS_ARRAYS_SAMPLES_ITEM_COUNTS_H

#include "formats/arrays/samples/sample.h"
#include "formats/arrays/schema/role_names.h"

/* What is counted of an item, beside its name. Most members are those of struct item. */
struct item_traits {
    uint8_t form, dtype, chosen_role, clues;
    uint16_t exact_dtypes;
    uint16_t flags, column;
};

enum item_flag {
    ITEM_HAS_VALUE = 1,
    ITEM_IS_SCALAR = 2,
    ITEM_MAY_BE_IMAGE = 4,
    ITEM_MAY_VARY = 8,
    ITEM_IS_ONLY_IMAGE = 16, /* It is the sample's one bare image. */
    ITEM_IS_AMONG_IMAGES = 32,
    ITEM_HAS_FIXED_SHAPE = 64,
    ITEM_HOLDS_CLASSES = 128,
};

/* The values of one field are counted too, to tell classes from numbers to predict. */
struct watched_label {
    struct span name; /* It is empty if there is no such field. */
    enum dtype dtype;
    struct shape shape;
};

/* Counts the samples of one batch. Set `evidence` and `label`, and zero the rest. */
struct sample_counter {
    struct schema_evidence *evidence;
    const struct watched_label *label;
    struct key_counter names, shapes;
    uint64_t samples, opaque_samples, named_samples;
    uint64_t label_counts[LABEL_COUNTS];
    /* Most samples have the same items as the one before, and then only the counts grow. */
    struct item_run {
        struct item_traits traits;
        struct span name;
        const char *hint;
        size_t size;
        const struct shape *shape;
        uint64_t of_name, of_shape;
        bool is_label;
    } runs[64];
};

/* The sample's bytes must last until sample_counter_end. */
void count_sample(struct sample_counter *counter, const struct sample *sample);
/* Counts one field of `count` samples at once. The item is the first, and the values of the others
 * follow its own. The samples themselves must be counted too. */
void count_column(struct sample_counter *counter, const struct item *item, uint64_t count);
void sample_counter_end(struct sample_counter *counter);

/* How many items have one name and the same traits. The spans point into the evidence. */
struct item_count {
    struct span name, hint;
    struct item_traits traits;
    uint64_t count;
};

/* The evidence, unpacked. */
struct item_counts {
    struct item_count *items; /* They are ordered by column and name. */
    size_t count;
    uint64_t samples;                       /* Those that could be decoded. */
    uint64_t opaque_samples, named_samples; /* Those that are opaque, and those that are not. */
    uint64_t label_counts[LABEL_COUNTS];
};

/* Returns false without memory. */
bool unpack_item_counts(const struct schema_evidence *evidence, struct arena *arena,
                        struct item_counts *counts);
void sort_item_counts(struct item_counts *counts);
/* Returns the index after the last item that has the name of item `first`. */
size_t end_of_name(const struct item_counts *counts, size_t first);

/* How many values of one name, form and dtype have a shape that is not a scalar. */
struct shape_count {
    struct span name;
    struct item_traits traits;
    struct shape shape;
    uint64_t count;
};

struct shape_count unpack_shape_count(const struct evidence_entry *entry);
/* Counts the values that have the entry's name and shape, and are I64 or F64. */
uint64_t count_widened_shape(const struct schema_evidence *evidence,
                             const struct evidence_entry *entry);

#endif
