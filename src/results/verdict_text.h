/* Words the verdict, for every kind of report. */
#ifndef SRC_RESULTS_VERDICT_TEXT_H
#define SRC_RESULTS_VERDICT_TEXT_H

#include "base/buffer.h"

/* Prints a clause such as "3 of 1,000 records are bad". */
void print_bad_count(struct buffer *out, uint64_t bad, uint64_t records);
/* Prints what follows PASS or FAIL, without a final full stop. A failure starts with its reason,
 * and the count of bad records follows unless the reason gives it. `reason` is empty for a pass. */
void print_verdict_text(struct buffer *out, const char *reason, uint64_t bad, uint64_t records);

#endif
