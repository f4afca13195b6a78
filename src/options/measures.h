/* The ways in which data can drift from a baseline, and how far it may. */
#ifndef SRC_OPTIONS_MEASURES_H
#define SRC_OPTIONS_MEASURES_H

#include "base/error.h"

enum measure {
    MEASURE_SCHEMA,
    MEASURE_RESULTS,
    MEASURE_LABELS,
    MEASURE_SCORES,
    MEASURE_CORRELATION,
    MEASURE_DUPLICATES,
    MEASURE_CHANNELS,
    MEASURES,
};

/* Zeros are the defaults. */
struct thresholds {
    bool is_chosen[MEASURES];
    double chosen[MEASURES];
};

const char *measure_name(enum measure measure);

/* Takes NAME=VALUE, or several with commas between them. */
bool thresholds_add(struct thresholds *thresholds, const char *text, struct error *err);
/* Infinite for a measure that is off. */
double threshold_of(const struct thresholds *thresholds, enum measure measure);

#endif
