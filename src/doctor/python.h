#ifndef SRC_DOCTOR_PYTHON_H
#define SRC_DOCTOR_PYTHON_H

#include "src/doctor/facts.h"
#include "src/options/options.h"

/* Gathers the facts about the frameworks by running probe.py in the Python of the options, or else
 * in python3 from PATH. Call gpus_list first. Fails if the job is cancelled, or if a Python that
 * the user named gives no answer. */
bool python_ask(struct facts *facts, const sv_options *options, struct error *err);

#endif
