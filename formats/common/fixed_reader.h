/* Reads a stream of records that all have the same size. */
#ifndef FORMATS_COMMON_FIXED_READER_H
#define FORMATS_COMMON_FIXED_READER_H

#include "formats/io/stream.h"
#include "formats/reader.h"

/* Takes over the stream, unless it returns NULL for lack of memory. */
struct reader *fixed_reader_open(struct stream *stream, const struct format *format,
                                 enum simd_level simd);

/* Tells whether this is a fixed reader of a plain file, which --part can divide. The next two
 * functions need such a reader, and must come before its first `claim`. */
bool fixed_reader_can_be_cut(const struct reader *reader);
/* Finds an offset after `wanted` at which the file can be divided, or else gives the file's size.
 * The reader can only be closed afterwards. */
bool fixed_reader_find_cut(struct reader *base, uint64_t wanted, uint64_t *cut, struct error *err);
/* Reads only between two cuts, each of which may be 0 for none. Records are numbered as if there
 * were no gap before `start`. */
void fixed_reader_confine(struct reader *base, uint64_t start, uint64_t end);

/* Returns the offset of the first whole record in bytes that may start in the middle of one. It
 * returns `likely` if no other offset fits better. */
size_t find_first_record(const struct format *format, const uint8_t *bytes, size_t size,
                         size_t likely);

static inline struct record_batch record_batch_of(const struct check_request *request)
{
    return (struct record_batch){.records = request->records.bytes,
                                 .count = request->records.count,
                                 .presets = request->presets,
                                 .faults = request->faults,
                                 .stats = request->stats,
                                 .marks = request->marks};
}

#endif
