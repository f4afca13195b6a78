/* Shards such as train-00001-of-00003.parquet must be numbered without gaps. */
#ifndef SRC_OUTPUT_NUMBERING_H
#define SRC_OUTPUT_NUMBERING_H

#include "src/output/file_sink.h"

/* Renames the sink's shards if some have lost all of their records. Its files must have ended. */
bool close_numbering_gaps(struct file_sink *sink, struct error *err);

#endif
