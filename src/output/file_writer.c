#include "src/output/file_writer.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

#define PENDING_SIZE (256 * KIB)
#define MIN_LENT_SIZE (32 * KIB)

enum {
    MAX_WRITES = 32,
};

struct write {
    struct buffer copy;
    const uint8_t *bytes;
    size_t size;
    uint64_t offset;
    int fd;
    char *name; /* If it is set, the task creates that file, and the bytes are all of it. */
    bool starts_writeback, closes;
};

static bool fail_to_write(const struct file_writer *writer, struct error *err)
{
    return fail_errno(err, "%s: cannot write", writer->staging->name);
}

static bool create(const struct staging *staging, const char *name, int *fd, struct error *err)
{
    char *path = name[0] ? create_parent_folders(staging->payload, name) : strdup(staging->payload);
    *fd = path ? create_file(path) : -1;
    if (*fd < 0)
        error_set_errno(err, "%s: cannot write%s%s", staging->name, name[0] ? " " : "", name);
    free(path);
    return *fd >= 0;
}

static bool do_write(const void *owner, void *task, struct error *err)
{
    const struct file_writer *writer = owner;
    struct write *write = task;
    if (write->name && !create(writer->staging, write->name, &write->fd, err))
        return false;
    if (!write_at(write->fd, write->bytes, write->size, write->offset) ||
        (write->name && !close_written(&write->fd)))
        return fail_to_write(writer, err);
    if (write->starts_writeback && write->fd >= 0)
        start_writeback(write->fd);
    return true;
}

static bool release(struct write *write)
{
    const bool is_closed = !write->closes || write->fd < 0 || close(write->fd) == 0;
    write->closes = false;
    return is_closed;
}

/* The file's earlier writes have ended by now, so it can be closed. */
static bool finish_write(void *owner, void *task, struct error *err)
{
    return release(task) || fail_to_write(owner, err);
}

static void free_write(void *task)
{
    struct write *write = task;
    release(write);
    free(write->name);
    buffer_free(&write->copy);
}

void file_writer_start(struct file_writer *writer, const struct staging *staging,
                       struct task_pool *pool)
{
    static const struct task_ops ops = {sizeof(struct write), do_write, finish_write, free_write};
    *writer = (struct file_writer){.staging = staging,
                                   .writes = task_queue_of(pool, &ops, writer, MAX_WRITES)};
}

bool file_writer_begin(struct file_writer *writer, const char *name, struct error *err)
{
    writer->name = strdup(name);
    writer->is_open = writer->name != NULL;
    writer->fd = -1;
    writer->position = writer->unflushed = 0;
    return writer->is_open || fail_memory(err);
}

bool file_writer_create(struct file_writer *writer, struct error *err)
{
    if (writer->name && !create(writer->staging, writer->name, &writer->fd, err))
        return false;
    free(writer->name);
    writer->name = NULL;
    return true;
}

/* Submits lent bytes, or the pending ones if `lent` is NULL. */
static bool submit(struct file_writer *writer, const uint8_t *lent, size_t size, bool is_last,
                   struct error *err)
{
    struct write *write =
        is_last || file_writer_create(writer, err) ? task_queue_next(&writer->writes, err) : NULL;
    if (!write)
        return false;
    struct buffer copy = write->copy;
    if (!lent)
        buffer_hand_over(&writer->pending, &copy);
    free(write->name);
    *write = (struct write){.copy = copy,
                            .bytes = lent ? lent : copy.data,
                            .size = lent ? size : copy.size,
                            .offset = writer->position,
                            .fd = writer->fd,
                            .name = writer->name,
                            .closes = is_last};
    writer->name = NULL;
    writer->is_open = !is_last;
    writer->position += write->size;
    writer->unflushed += write->size;
    write->starts_writeback = is_last || writer->unflushed >= WRITEBACK_SIZE;
    if (write->starts_writeback)
        writer->unflushed = 0;
    return task_queue_submit(&writer->writes, err);
}

static bool flush(struct file_writer *writer, struct error *err)
{
    return writer->pending.size == 0 || submit(writer, NULL, 0, false, err);
}

bool file_writer_put(struct file_writer *writer, const void *bytes, size_t size, bool is_lent,
                     struct error *err)
{
    const bool may_be_small = writer->name && writer->pending.size + size <= PENDING_SIZE;
    if (is_lent && size >= MIN_LENT_SIZE && !may_be_small)
        return flush(writer, err) && submit(writer, bytes, size, false, err);
    for (size_t done = 0, step; done < size; done += step) {
        if (writer->pending.size == PENDING_SIZE && !flush(writer, err))
            return false;
        step = min_u64(size - done, PENDING_SIZE - writer->pending.size);
        buffer_append(&writer->pending, (const uint8_t *)bytes + done, step);
        if (writer->pending.failed)
            return fail_memory(err);
    }
    return true;
}

bool file_writer_seek(struct file_writer *writer, uint64_t offset, struct error *err)
{
    if (!flush(writer, err))
        return false;
    writer->position = offset;
    return true;
}

bool file_writer_take_back(struct file_writer *writer, const char *name, int *fd, struct error *err)
{
    if (!file_writer_create(writer, err) || !flush(writer, err) ||
        !task_queue_drain(&writer->writes, err))
        return false;
    const char *payload = writer->staging->payload;
    char *path = name[0] ? path_join(payload, name) : strdup(payload);
    const bool is_removed = (path && unlink(path) == 0) || fail_to_write(writer, err);
    free(path);
    const int old = writer->fd;
    if (!is_removed)
        return false;
    if (!file_writer_begin(writer, name, err)) {
        close(old);
        return false;
    }
    *fd = old;
    return true;
}

bool file_writer_end(struct file_writer *writer, struct error *err)
{
    return !writer->is_open || submit(writer, NULL, 0, true, err);
}

void file_writer_close(struct file_writer *writer)
{
    task_queue_close(&writer->writes);
    if (writer->is_open && writer->fd >= 0)
        close(writer->fd);
    free(writer->name);
    buffer_free(&writer->pending);
}
