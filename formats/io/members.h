/* Decompresses a source, member by member. Damaged data usually decodes without an error, so a
 * member is held back until its checksum is verified, unless it is too large to hold. */
#ifndef FORMATS_IO_MEMBERS_H
#define FORMATS_IO_MEMBERS_H

#include "formats/io/codec.h"
#include "formats/io/window.h"

#define MAX_HELD_MEMBER (4 * MIB)

struct members;

/* `head` is what was already read from the source. Returns NULL without memory. */
struct members *members_open(const struct codec *codec, struct source *source, const uint8_t *head,
                             size_t head_size);
void members_close(struct members *members);

/* Reads less than `size` at the end, or at `damage`, after which reading may go on. `*skipped` gets
 * the number of decoded bytes that the damage cost. Lack of memory ends the source. */
size_t members_read(struct members *members, uint8_t *bytes, size_t size, struct damage *damage,
                    uint64_t *skipped);

/* If the whole source was one sound member that is still held, moves it into the empty buffer
 * `whole`. That includes the bytes that have already been read. */
bool members_take_whole(struct members *members, struct buffer *whole);

/* Returns the window if the source has turned out to be one sound gzip member and nothing else, not
 * even padding. Otherwise it returns NULL. */
const struct window *members_sole_gzip(const struct members *members);

/* Returns the decoded size of the first member, or UINT64_MAX until a second one is found. */
uint64_t members_first_size(const struct members *members);
const struct codec *members_codec(const struct members *members);

/* Returns the ratio of stored to decoded bytes so far. */
double members_stored_ratio(const struct members *members);
/* Adds all that is still unread to `damage`, and ends the source. */
void members_abandon(struct members *members, struct damage *damage);

#endif
