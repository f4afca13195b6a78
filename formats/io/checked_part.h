/* Unpacks a zip member from front to back, and verifies its size and its CRC. One of up to
 * MAX_HELD_MEMBER is verified before any of it is given out; a larger one with its last byte.
 */
#ifndef FORMATS_IO_CHECKED_PART_H
#define FORMATS_IO_CHECKED_PART_H

#include "formats/io/place.h"

struct checked_part;

/* Borrows `fd`. Returns NULL without memory. */
struct checked_part *checked_part_open(int fd, const struct place *place);
void checked_part_close(struct checked_part *part);

/* May fall short, even to nothing, with more to come. A failure sets `*error` to an errno value. */
size_t checked_part_read(struct checked_part *part, uint8_t *bytes, size_t size, int *error);
/* What is wrong with its data, or NULL. */
const char *checked_part_fault(const struct checked_part *part);
/* Whether it gave out bytes before that came to light. */
bool checked_part_misled(const struct checked_part *part);

#endif
