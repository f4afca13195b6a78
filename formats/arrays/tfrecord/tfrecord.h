/* TensorFlow's record files. */
#ifndef FORMATS_ARRAYS_TFRECORD_TFRECORD_H
#define FORMATS_ARRAYS_TFRECORD_TFRECORD_H

#include "formats/format.h"

extern const struct format tfrecord_format;

#endif
