/* Parses the protocol buffers Example and SequenceExample. */
#ifndef FORMATS_ARRAYS_TFRECORD_EXAMPLE_H
#define FORMATS_ARRAYS_TFRECORD_EXAMPLE_H

#include "formats/arrays/samples/sample.h"

/* Adds an item for each feature. A list of features becomes flat. Where that loses the borders
 * between strings or steps, NAME.lengths and NAME.steps follow it with the length of each. Returns
 * why the bytes are no Example, or NULL. */
const char *parse_example(const uint8_t *bytes, size_t size, struct sample *sample);

#endif
