/* What the HTML page shows beyond the JSON report: where all findings lie, and some records. */
#ifndef SRC_PIPELINE_EXAMPLES_H
#define SRC_PIPELINE_EXAMPLES_H

#include "src/pipeline/check_batch.h"

/* Follows check_batch, with its arguments, and adds to the harvest's tally. Not for a census.
 * Returns false without memory. */
bool examples_collect(const struct batch_checker *batch_checker,
                      const struct input_result *input_result, const struct results *earlier,
                      const struct batch *batch, struct batch_result *batch_result);

/* {"findings": all that the tally kept, which include the first few of every rule,
 *  "spreads": [{"path", "member"?, "split"?, "records", "width", "errors": [], "warnings": []}],
 *  "records": [{"findings": [], "family", "fields", "thumbnail"?, "side"?}]} */
json_t *examples_to_json(const struct results *results);
/* The listed findings, and after them the examples of rules that those leave out. */
json_t *kept_findings_to_json(const struct results *results);

#endif
