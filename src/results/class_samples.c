#include "src/results/class_samples.h"

static bool starts_class(const struct buffer *samples, size_t index)
{
    return index == 0 || strcmp(class_sample_at(samples, index - 1)->name,
                                class_sample_at(samples, index)->name) != 0;
}

void class_samples_add(struct buffer *samples, const struct class_sample *sample)
{
    const size_t count = class_sample_count(samples);
    size_t classes = 0, own = 0, end = count;
    for (size_t i = 0; i < count; i++) {
        const struct class_sample *other = class_sample_at(samples, i);
        classes += starts_class(samples, i);
        if (strcmp(other->name, sample->name) != 0)
            continue;
        const bool is_repeat = other->place.input == sample->place.input &&
                               other->place.record == sample->place.record;
        own += is_repeat ? SAMPLES_PER_CLASS : 1;
        end = i + 1;
    }
    if ((own ? own >= SAMPLES_PER_CLASS : classes >= MAX_SAMPLED_CLASSES) ||
        !buffer_extend(samples, sizeof *sample))
        return;
    memmove(class_sample_at(samples, end + 1), class_sample_at(samples, end),
            (count - end) * sizeof *sample);
    *class_sample_at(samples, end) = *sample;
}

json_t *class_samples_to_json(const struct buffer *samples)
{
    json_t *classes = json_array();
    for (size_t first = 0, end; first < class_sample_count(samples); first = end) {
        json_t *thumbnails = json_array();
        for (end = first;
             end < class_sample_count(samples) && (end == first || !starts_class(samples, end));
             end++) {
            if (class_sample_at(samples, end)->thumbnail)
                json_push(&thumbnails, json_incref(class_sample_at(samples, end)->thumbnail));
        }
        json_push(&classes, json_pack("{so so}", "class",
                                      json_from_bytes(class_sample_at(samples, first)->name),
                                      "thumbnails", thumbnails));
    }
    return classes;
}

void class_samples_free(struct buffer *samples)
{
    for (size_t i = 0; i < class_sample_count(samples); i++)
        json_decref(class_sample_at(samples, i)->thumbnail);
    buffer_free(samples);
}
