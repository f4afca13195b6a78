/* Notes where the first few pictures of each class are, for the HTML page. */
#ifndef SRC_RESULTS_CLASS_SAMPLES_H
#define SRC_RESULTS_CLASS_SAMPLES_H

#include "formats/common/splits.h"
#include "src/discover/input.h"

enum {
    SAMPLES_PER_CLASS = 3,
    MAX_SAMPLED_CLASSES = 40,
};

struct record_place {
    const struct input *input;
    struct split_name split;
    uint64_t record;
};

struct class_sample {
    char name[NAME_SIZE];
    struct record_place place;
    json_t *thumbnail; /* It is NULL until it has been fetched. */
};

/* Adds the sample if there is room for it. The samples of one class stay together. */
void class_samples_add(struct buffer *samples, const struct class_sample *sample);
/* Returns [{"class", "thumbnails": []}]. */
json_t *class_samples_to_json(const struct buffer *samples);
void class_samples_free(struct buffer *samples);

static inline size_t class_sample_count(const struct buffer *samples)
{
    return BUFFER_COUNT(samples, struct class_sample);
}

static inline struct class_sample *class_sample_at(const struct buffer *samples, size_t index)
{
    return &BUFFER_ITEMS(samples, struct class_sample)[index];
}

#endif
