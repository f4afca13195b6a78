/* The facts and the problems, for scripts and for people. */
#ifndef SRC_DOCTOR_REPORTS_H
#define SRC_DOCTOR_REPORTS_H

#include "base/json.h"
#include "include/shardvet.h"
#include "src/doctor/diagnosis.h"

/* Diagnoses them. */
sv_report *report_facts(const struct facts *facts);

/* Adds to a report's document. */
void put_checkup(json_t **document, const struct facts *facts, const struct buffer *problems);
void print_checkup(struct buffer *out, const struct facts *facts, const struct buffer *problems);

#endif
