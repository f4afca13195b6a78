/* Collects what only the HTML report shows: histograms of findings, and example records. */
#ifndef SRC_PIPELINE_EXAMPLES_H
#define SRC_PIPELINE_EXAMPLES_H

#include "src/pipeline/check_batch.h"

/* Call this after check_batch, with the same arguments, in the main pass only. It adds to the
 * batch's results. Returns false if out of memory. */
bool examples_collect(const struct batch_checker *checker, const struct input_result *input_result,
                      const struct results *earlier, const struct batch *batch,
                      struct batch_result *result);

/* Returns a record's "family", and the "fields" that `show` prints apart from the text drawing. An
 * image adds a "thumbnail", which is a PNG in base64, and KataGo adds the board's "side". */
json_t *example_record(const struct format *format, const struct records *records, size_t index);

/* {"findings": all kept findings, which include the first few of every rule,
 *  "spreads": [{"path", "member"?, "split"?, "records", "width", "errors": [], "warnings": []}],
 *  "records": [{"findings": [], "family", "fields", "thumbnail"?, "original"?, "side"?}],
 *  "samples": [{"class", "thumbnails": []}]} */
json_t *examples_to_json(const struct results *results);

#endif
