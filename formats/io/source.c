#include "formats/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum {
    CANCEL_POLL_MILLISECONDS = 50,
    PIPE_BYTES = 1 << 20,
};

static bool open_part(struct source *source, const struct place *place)
{
    source->start = place->start;
    source->size = place->size;
    source->seekable = place->packing == PACKING_NONE && !place->has_crc;
    if (source->seekable)
        return true;
    source->part = checked_part_open(source->fd, place);
    return source->part != NULL;
}

bool source_open(struct source *source, const struct place *place, const atomic_bool *cancelled)
{
    const int inherited = place->is_spooled ? place->spool : STDIN_FILENO;
    *source = (struct source){.place = *place, .cancelled = cancelled};
    /* Opening a named pipe would otherwise wait for a writer, past any cancellation. */
    source->fd = place->path ? open(place->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                             : fcntl(inherited, F_DUPFD_CLOEXEC, 0);
    if (source->fd >= 0 && place->is_part)
        return open_part(source, place);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return false;

    source->is_pipe = !S_ISREG(status.st_mode);
    off_t start = source->is_pipe ? -1 : lseek(source->fd, 0, SEEK_CUR);
    if (start >= 0 && start < status.st_size) {
        source->seekable = true;
        source->start = (uint64_t)start;
        source->size = (uint64_t)(status.st_size - start);
        posix_fadvise(source->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    } else if (S_ISFIFO(status.st_mode)) {
        fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
    }
    return true;
}

void source_close(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
    checked_part_close(source->part);
    source->part = NULL;
}

static size_t read_file(struct source *source, uint8_t *bytes, size_t size)
{
    size_t wanted = min_u64(size, source->size - source->position);
    size_t count = read_at(source->fd, bytes, wanted, source->start + source->position);
    if (count < wanted)
        source->error = errno ? errno : ENODATA;
    source->ended = count < wanted || source->position + count == source->size;
    return count;
}

static size_t read_part(struct source *source, uint8_t *bytes, size_t size)
{
    const size_t count = checked_part_read(source->part, bytes, size, &source->error);
    source->ended = source->error || source->position + count == source->size;
    return count;
}

static size_t read_pipe(struct source *source, uint8_t *bytes, size_t size)
{
    struct pollfd waiting = {.fd = source->fd, .events = POLLIN};
    if (poll(&waiting, 1, CANCEL_POLL_MILLISECONDS) <= 0)
        return 0;
    ssize_t count = read(source->fd, bytes, size);
    if (count < 0 && errno != EINTR && errno != EAGAIN)
        source->error = errno;
    source->ended = count == 0 || source->error;
    return count > 0 ? (size_t)count : 0;
}

size_t source_read(struct source *source, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && !source->ended) {
        if (atomic_load(source->cancelled)) {
            source_fail(source, ECANCELED);
            break;
        }
        size_t count = source->seekable ? read_file(source, bytes + done, size - done)
                       : source->part   ? read_part(source, bytes + done, size - done)
                                        : read_pipe(source, bytes + done, size - done);
        source->position += count;
        done += count;
    }
    return done;
}

uint64_t source_stored_position(const struct source *source)
{
    if (!source->part)
        return source->position;
    if (source->position == source->size)
        return source->place.stored_size;
    const double share = (double)source->position / (double)source->size;
    return (uint64_t)(share * (double)source->place.stored_size);
}

void describe_member_fault(struct damage *damage, const char *fault, bool is_late,
                           uint64_t lost_bytes)
{
    damage_set(damage, RULE_CHECKSUM, lost_bytes, "this zip member is damaged (%s), so %s", fault,
               is_late ? "no record read from it can be trusted" : "none of it is used");
}

void source_describe_failure(const struct source *source, struct damage *damage,
                             uint64_t lost_bytes)
{
    const char *fault = source->part ? checked_part_fault(source->part) : NULL;
    if (fault)
        describe_member_fault(damage, fault, checked_part_failed_late(source->part), lost_bytes);
    else
        describe_read_failure(damage, source->error, lost_bytes);
}

void source_abandon(struct source *source, struct damage *damage)
{
    if (source->seekable || source->part) {
        const uint64_t consumed = source_stored_position(source);
        damage->lost_bytes += source->size - source->position;
        source->position = source->size;
        damage->stored_bytes += (double)(source_stored_position(source) - consumed);
        damage->fails_dataset |= source->part && checked_part_failed_late(source->part);
    } else if (!source->ended || source->error) {
        damage->fails_dataset = true;
    }
    source->ended = true;
}

void describe_read_failure(struct damage *damage, int error, uint64_t lost_bytes)
{
    if (error == 0 || error == ENODATA)
        damage_set(damage, RULE_UNREADABLE, lost_bytes, "the file shrank while it was being read");
    else
        damage_set(damage, RULE_UNREADABLE, lost_bytes, "cannot be read: %s",
                   errno_text(error).text);
}

bool is_process_failure(int error)
{
    return error == ENOMEM || error == EMFILE || error == ENFILE || error == ECANCELED;
}
