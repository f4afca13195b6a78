#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/shortage.h"
#include "base/text.h"

char *path_join(const char *folder, const char *name)
{
    const char *separator = !*folder || text_ends_with(folder, "/") ? "" : "/";
    return text_printf("%s%s%s", folder, separator, name);
}

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_without_final_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return strndup(path, length);
}

char *path_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || errno != ENOENT || !*path)
        return resolved;
    char *bare = path_without_final_slashes(path);
    resolved = bare ? path_resolve_folders(bare) : NULL;
    int cause = errno;
    free(bare);
    errno = cause;
    return resolved;
}

char *path_resolve_folders(const char *path)
{
    char *folder = strndup(path, (size_t)(path_last_part(path) - path));
    char *resolved = folder ? realpath(*folder ? folder : ".", NULL) : NULL;
    char *whole = resolved ? path_join(resolved, path_last_part(path)) : NULL;
    free(folder);
    free(resolved);
    return whole;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return text_starts_with(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || strcmp(folder, "/") == 0);
}

size_t read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        errno = 0;
        ssize_t count = pread(fd, (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno == EIO)
            count_failed_read();
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            break;
    }
    return done;
}

/* A negative offset writes at the file's own position. */
static bool write_fully(int fd, const uint8_t *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = offset < 0 ? write(fd, bytes + done, size - done)
                                   : pwrite(fd, bytes + done, size - done, offset + (off_t)done);
        if (count == 0)
            errno = EIO;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return write_fully(fd, bytes, size, (off_t)offset);
}

bool write_all(int fd, const void *bytes, size_t size)
{
    return write_fully(fd, bytes, size, -1);
}

static void close_keeping_errno(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
}

int open_regular(const char *path, uint64_t *size)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) == 0) {
        *size = (uint64_t)status.st_size;
        if (S_ISREG(status.st_mode))
            return fd;
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    }
    close_keeping_errno(fd);
    return -1;
}

bool read_file_head(const char *path, size_t limit, struct buffer *out)
{
    uint64_t size;
    int fd = open_regular(path, &size);
    if (fd < 0)
        return false;
    size = min_u64(size, limit);
    uint8_t *room = buffer_reuse(out, size);
    errno = ENOMEM;
    if (room)
        out->size = read_at(fd, room, size, 0);
    bool whole = room && (out->size == size || errno == 0);
    close_keeping_errno(fd);
    return whole;
}

char *create_parent_folders(const char *folder, const char *relative)
{
    char *path = path_join(folder, relative);
    for (char *slash = path ? strchr(path + strlen(path) - strlen(relative), '/') : NULL; slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            free(path);
            return NULL;
        }
        *slash = '/';
    }
    return path;
}

bool rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* Some file systems do not know the flag. */
    return errno == EINVAL && access(to, F_OK) != 0 && rename(from, to) == 0;
}

int sync_path(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const int cause = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
    close(fd);
    return cause;
}

int create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool close_written(int *fd)
{
    if (*fd < 0)
        return true;
    start_writeback(*fd);
    const int status = close(*fd);
    *fd = -1;
    return status == 0;
}

void start_writeback(int fd)
{
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

struct errno_text errno_text(int number)
{
    struct errno_text result;
    char storage[sizeof result.text];
    snprintf(result.text, sizeof result.text, "%s", strerror_r(number, storage, sizeof storage));
    return result;
}
