/* Pairs the inputs that must be read together, such as images and their labels. */
#ifndef SRC_DISCOVER_PAIRING_H
#define SRC_DISCOVER_PAIRING_H

#include "src/discover/input.h"

/* A partner that was not given as an argument is added to the list. */
bool pair_inputs(struct input_list *list, const struct job *job, struct error *err);

#endif
