/* Parses the lines that probe.py prints. */
#ifndef SRC_DOCTOR_ANSWERS_H
#define SRC_DOCTOR_ANSWERS_H

#include "src/doctor/facts.h"

/* Updates the facts from one line. Lines that the framework itself printed are ignored. */
void take_answer(struct python_facts *python, struct framework_facts *framework, const char *line);

#endif
