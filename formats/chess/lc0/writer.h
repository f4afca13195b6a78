/* Puts pieces together as chunks, each of which is one gzip member. */
#ifndef FORMATS_CHESS_LC0_WRITER_H
#define FORMATS_CHESS_LC0_WRITER_H

#include "formats/writer.h"

struct writer *lc0_writer_open(struct sink *sink);

#endif
