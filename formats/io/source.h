/* Reads the bytes of a file, a part of a file, or a pipe. */
#ifndef FORMATS_IO_SOURCE_H
#define FORMATS_IO_SOURCE_H

#include <stdatomic.h>

#include "formats/io/damage.h"
#include "formats/io/place.h"

struct source {
    struct place place;
    int fd;
    bool seekable; /* Its bytes can be read from `fd` at any offset. */
    bool is_pipe;
    struct checked_part *part; /* NULL unless it is a compressed part or has a CRC. */
    uint64_t start;            /* Standard input may be a file that someone has begun to read. */
    uint64_t size;             /* The unpacked size when it was opened, or 0 for a pipe. */
    uint64_t position;
    bool ended;
    int error; /* The errno value that ended it. */
    const atomic_bool *cancelled;
};

/* Failure leaves the cause in errno. */
bool source_open(struct source *source, const struct place *place, const atomic_bool *cancelled);
void source_close(struct source *source);

/* Reads less than `size` only at the end of the source. */
size_t source_read(struct source *source, uint8_t *bytes, size_t size);

static inline void source_fail(struct source *source, int error)
{
    source->error = error;
    source->ended = true;
}

/* Returns how many stored bytes have been read. For a compressed part, it is an estimate. */
uint64_t source_stored_position(const struct source *source);

/* Describes the `error` that ended it. */
void source_describe_failure(const struct source *source, struct damage *damage,
                             uint64_t lost_bytes);
/* Adds all that is still unread to `damage`, and ends the source. */
void source_abandon(struct source *source, struct damage *damage);
/* Describes a failed read; `error` is 0 if the file ended early. */
void describe_read_failure(struct damage *damage, int error, uint64_t lost_bytes);
/* Describes a damaged zip member. `is_late` says that some of its bytes have been used. */
void describe_member_fault(struct damage *damage, const char *fault, bool is_late,
                           uint64_t lost_bytes);
#define CRC_FAULT "its CRC-32 does not match"
/* True if an errno value concerns this process, such as ENOMEM, and not the data. */
bool is_process_failure(int error);

/* checked_part.c unpacks a zip member from front to back, and verifies its size and CRC. It
 * verifies up to MAX_HELD_MEMBER bytes before it returns any, and a larger member at its end. */

/* Borrows `fd`. Returns NULL without memory. */
struct checked_part *checked_part_open(int fd, const struct place *place);
void checked_part_close(struct checked_part *part);

/* A short read, even of 0 bytes, is not the end. A failure sets `*error` to an errno value. */
size_t checked_part_read(struct checked_part *part, uint8_t *bytes, size_t size, int *error);
/* True if the part has been read and verified, and is one deflate stream and nothing else. It then
 * gives the CRC-32 of that stream's own bytes. */
bool checked_part_is_sound_deflate(const struct checked_part *part, uint32_t *deflated_crc);
/* Returns what is wrong with the data, or NULL. */
const char *checked_part_fault(const struct checked_part *part);
/* True if bytes were returned before a fault was found. */
bool checked_part_failed_late(const struct checked_part *part);

#endif
