/* Reads what probe.py prints. */
#ifndef SRC_DOCTOR_ANSWERS_H
#define SRC_DOCTOR_ANSWERS_H

#include "src/doctor/facts.h"

/* A line that the framework itself printed changes nothing. */
void take_answer(struct python_facts *python, struct framework_facts *framework, const char *line);

#endif
