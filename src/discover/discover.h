/* Turns the job's arguments into a list of inputs, without reading their records. */
#ifndef SRC_DISCOVER_DISCOVER_H
#define SRC_DISCOVER_DISCOVER_H

#include "src/discover/input.h"

/* Also sets the job's total_bytes, and the class names that folders or --class-names give. */
bool discover_inputs(struct job *job, struct input_list *list, struct error *err);

/* pairing.c pairs the inputs that must be read together, such as images and their labels. A partner
 * that was not given as an argument is added to the list. */
bool pair_inputs(struct input_list *list, const struct job *job, struct error *err);

#endif
