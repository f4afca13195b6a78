/* Collects what only the HTML report shows: histograms of findings, and example records. */
#ifndef SRC_PIPELINE_EXAMPLES_H
#define SRC_PIPELINE_EXAMPLES_H

#include "src/pipeline/check_batch.h"

/* Call this after check_batch, with the same arguments, in the main pass only. It adds to the
 * batch's results. Returns false if out of memory. */
bool examples_collect(const struct batch_checker *checker, const struct input_result *input_result,
                      const struct results *earlier, const struct batch *batch,
                      struct batch_result *result);

/* {"findings": all kept findings, which include the first few of every rule,
 *  "spreads": [{"path", "member"?, "split"?, "records", "width", "errors": [], "warnings": []}],
 *  "records": [{"findings": [], "family", "fields", "thumbnail"?, "side"?}]} */
json_t *examples_to_json(const struct results *results);

#endif
