/* Gathers the facts about the frameworks of a Python, through probe.py. */
#ifndef SRC_DOCTOR_PYTHON_H
#define SRC_DOCTOR_PYTHON_H

#include "src/doctor/facts.h"
#include "src/options/options.h"

/* Asks the Python of the options, or else python3 if it is on PATH. The GPUs must have been
 * listed. Fails if the job is cancelled, or if a Python that was named gives no answer. */
bool python_ask(struct facts *facts, const sv_options *options, struct error *err);

#endif
