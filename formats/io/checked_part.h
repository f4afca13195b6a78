/* Unpacks a zip member from front to back, and verifies its size and CRC. A member of up to
 * MAX_HELD_MEMBER bytes is verified before any of it is returned, and a larger one at its end. */
#ifndef FORMATS_IO_CHECKED_PART_H
#define FORMATS_IO_CHECKED_PART_H

#include "formats/io/place.h"

struct checked_part;

/* Borrows `fd`. Returns NULL without memory. */
struct checked_part *checked_part_open(int fd, const struct place *place);
void checked_part_close(struct checked_part *part);

/* A short read, even of 0 bytes, is not the end. A failure sets `*error` to an errno value. */
size_t checked_part_read(struct checked_part *part, uint8_t *bytes, size_t size, int *error);
/* Returns what is wrong with the data, or NULL. */
const char *checked_part_fault(const struct checked_part *part);
/* True if bytes were returned before a fault was found. */
bool checked_part_failed_late(const struct checked_part *part);

#endif
