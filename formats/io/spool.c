#include "formats/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

#define COPY_SIZE (256 * KIB)
#define MIN_HOLE_SIZE (4 * KIB)

static const char *folder_of(const struct spool *spool)
{
    const char *folder = spool->folder ? spool->folder : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail_to_write(const struct spool *spool, struct error *err)
{
    return fail_errno(err,
                      "cannot write a temporary file in %s (--temp-dir chooses another folder)",
                      folder_of(spool));
}

/* For file systems without O_TMPFILE. */
static int create_and_unlink(const char *folder)
{
    char *path = path_join(folder, ".shardvet-XXXXXX");
    const int fd = path ? mkostemp(path, O_CLOEXEC) : -1;
    const int cause = errno;
    if (fd >= 0)
        unlink(path);
    free(path);
    errno = cause;
    return fd;
}

static bool ensure_open(struct spool *spool, struct error *err)
{
    if (spool->is_open)
        return true;
    spool->fd = open(folder_of(spool), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (spool->fd < 0)
        spool->fd = create_and_unlink(folder_of(spool));
    spool->is_open = spool->fd >= 0;
    return spool->is_open || fail_to_write(spool, err);
}

static bool resize(struct spool *spool, uint64_t size, struct error *err)
{
    if (!ensure_open(spool, err))
        return false;
    if (ftruncate(spool->fd, (off_t)size) != 0)
        return fail_to_write(spool, err);
    spool->size = size;
    return true;
}

bool spool_append_hole(struct spool *spool, uint64_t size, struct error *err)
{
    return resize(spool, spool->size + size, err);
}

bool spool_reserve(struct spool *spool, uint64_t size, struct error *err)
{
    spool->size += size;
    return ensure_open(spool, err);
}

bool spool_read(const struct spool *spool, uint64_t start, void *bytes, size_t size,
                struct error *err)
{
    return read_at(spool->fd, bytes, size, start) == size ||
           fail_errno(err, "cannot read a temporary file in %s", folder_of(spool));
}

bool spool_send(const struct spool *spool, struct spool_range range, byte_sink *sink, void *context,
                struct error *err)
{
    uint8_t *bytes = malloc(min_u64(COPY_SIZE, range.size) + 1);
    bool going = bytes || fail_memory(err);
    for (uint64_t done = 0; going && done < range.size; done += COPY_SIZE) {
        const size_t size = min_u64(COPY_SIZE, range.size - done);
        going = spool_read(spool, range.start + done, bytes, size, err) &&
                sink(context, bytes, size, err);
    }
    free(bytes);
    return going;
}

bool spool_overwrite(const struct spool *spool, uint64_t start, const void *bytes, size_t size,
                     struct error *err)
{
    return write_at(spool->fd, bytes, size, start) || fail_to_write(spool, err);
}

void spool_release(const struct spool *spool, uint64_t start, uint64_t size)
{
    fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)size);
}

bool spool_rewind(struct spool *spool, uint64_t start, struct error *err)
{
    return resize(spool, start, err);
}

/* Returns the length of the leading run of blocks for which all_zero() equals `zeros`. */
static size_t run_length(const uint8_t *bytes, size_t size, bool zeros)
{
    size_t length = 0;
    while (length < size &&
           all_zero(bytes + length, min_u64(MIN_HOLE_SIZE, size - length)) == zeros)
        length += MIN_HOLE_SIZE;
    return min_u64(length, size);
}

bool spool_append(struct spool *spool, const void *bytes, size_t size, struct error *err)
{
    if (!ensure_open(spool, err))
        return false;
    for (const uint8_t *next = bytes; size > 0;) {
        const size_t filled = run_length(next, size, false);
        const size_t empty = run_length(next + filled, size - filled, true);
        if (!write_at(spool->fd, next, filled, spool->size))
            return fail_to_write(spool, err);
        spool->size += filled;
        if (empty > 0 && !spool_append_hole(spool, empty, err))
            return false;
        next += filled + empty;
        size -= filled + empty;
    }
    return true;
}

struct place spool_place(const struct spool *spool, uint64_t start)
{
    const uint64_t size = spool->size - start;
    return (struct place){.is_spooled = true,
                          .spool = spool->fd,
                          .is_part = true,
                          .start = start,
                          .stored_size = size,
                          .size = size};
}

void spool_close(struct spool *spool)
{
    if (spool->is_open)
        close(spool->fd);
    *spool = (struct spool){.folder = spool->folder};
}

static bool copy_stream(struct spool *spool, struct stream *stream, uint8_t *chunk,
                        struct damage *damage, struct error *err)
{
    const uint64_t start = spool->size;
    for (size_t count = COPY_SIZE; count == COPY_SIZE;) {
        count = stream_read(stream, chunk, COPY_SIZE);
        errno = atomic_load(stream->source.cancelled) ? ECANCELED : stream->source.error;
        if (is_process_failure(errno))
            return fail_errno(err, "cannot read");
        if (!spool_append(spool, chunk, count, err))
            return false;
        if (is_bomb(spool->size - start, source_stored_position(&stream->source))) {
            describe_bomb(damage, source_stored_position(&stream->source));
            source_abandon(&stream->source, damage);
            return spool_rewind(spool, start, err);
        }
    }
    if (stream_take_damage(stream, damage))
        stream_abandon(stream, damage);
    return true;
}

bool spool_stream(struct spool *spool, struct stream *stream, struct place *place,
                  struct damage *damage, struct error *err)
{
    *damage = (struct damage){0};
    if (stream_is_plain_file(stream)) {
        *place = stream->source.place;
        place->is_part = true;
        place->start = stream->source.start;
        place->stored_size = place->size = stream->source.size;
        return true;
    }
    const uint64_t start = spool->size;
    uint8_t *chunk = malloc(COPY_SIZE);
    const bool copied = chunk ? copy_stream(spool, stream, chunk, damage, err) : fail_memory(err);
    free(chunk);
    *place = spool_place(spool, start);
    return copied;
}
