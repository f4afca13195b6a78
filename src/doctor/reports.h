/* Reports the facts and the problems, as JSON and as text. */
#ifndef SRC_DOCTOR_REPORTS_H
#define SRC_DOCTOR_REPORTS_H

#include "base/json.h"
#include "include/shardvet.h"
#include "src/doctor/diagnosis.h"

/* Diagnoses the facts, and returns the report. */
sv_report *report_facts(const struct facts *facts);

/* Adds the facts and the problems to a report's JSON document. */
void put_doctor_report(json_t **document, const struct facts *facts, const struct buffer *problems);
void print_doctor_report(struct buffer *out, const struct facts *facts,
                         const struct buffer *problems);

#endif
