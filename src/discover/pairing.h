/* Joins inputs that are read in step, such as images and their labels. */
#ifndef SRC_DISCOVER_PAIRING_H
#define SRC_DISCOVER_PAIRING_H

#include "src/discover/input.h"

/* May add inputs, for partners that were not given. */
bool pair_inputs(struct input_list *list, const struct job *job, struct error *err);

#endif
