/* TensorFlow's record files. */
#ifndef FORMATS_TFRECORD_TFRECORD_H
#define FORMATS_TFRECORD_TFRECORD_H

#include "formats/format.h"

extern const struct format tfrecord_format;

#endif
