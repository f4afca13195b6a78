/* Turns the job's arguments into a list of inputs, without reading their records. */
#ifndef SRC_ENGINE_SURVEY_H
#define SRC_ENGINE_SURVEY_H

#include "src/engine/input.h"

/* Also sets the job's total_bytes, and names its dataset's classes if folders or a file do. */
bool survey_inputs(struct job *job, struct input_list *list, struct error *err);

#endif
