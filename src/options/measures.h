/* The ways in which data can drift from a baseline, and how far it may. */
#ifndef SRC_OPTIONS_MEASURES_H
#define SRC_OPTIONS_MEASURES_H

#include "base/error.h"

enum measure {
    MEASURE_SCHEMA,
    MEASURE_RESULTS,
    MEASURE_LABELS,
    MEASURE_CLASSES,
    MEASURE_SCORES,
    MEASURE_CORRELATION,
    MEASURE_DUPLICATES,
    MEASURE_CHANNELS,
    MEASURE_SAMPLES,
    MEASURE_CANDIDATES,
    MEASURE_ENTROPY,
    MEASURE_LENGTH,
    MEASURES,
};

/* A zeroed struct gives each measure its default threshold. */
struct thresholds {
    bool is_chosen[MEASURES];
    double chosen[MEASURES];
};

const char *measure_name(enum measure measure);

/* Parses NAME=VALUE, or several with commas between them. */
bool thresholds_add(struct thresholds *thresholds, const char *text, struct error *err);
/* Returns infinity for a measure that is off. */
double threshold_of(const struct thresholds *thresholds, enum measure measure);

#endif
