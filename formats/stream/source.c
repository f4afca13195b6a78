#include "formats/stream/source.h"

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

bool source_open(struct source *source, const struct place *place, const atomic_bool *cancelled)
{
    const char *path = place->path;
    /* Opening a named pipe would otherwise wait for a writer, past any cancellation. */
    *source = (struct source){.cancelled = cancelled};
    source->fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                      : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return false;

    off_t start = S_ISREG(status.st_mode) ? lseek(source->fd, 0, SEEK_CUR) : -1;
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
                                        : read_pipe(source, bytes + done, size - done);
        source->position += count;
        done += count;
    }
    return done;
}

void source_abandon(struct source *source, struct damage *damage)
{
    if (source->seekable) {
        damage->lost_bytes += source->size - source->position;
        damage->stored_bytes += (double)(source->size - source->position);
        source->position = source->size;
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

bool is_our_failure(int error)
{
    return error == ENOMEM || error == EMFILE || error == ENFILE || error == ECANCELED;
}
