/* Preloaded into the program, makes its disk misbehave in the way that BAD_DISK names. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
    DISK_SIZE = 100000,
    FIRST_BAD_BYTE = 600000,
};

static bool fails(const char *fault, int error)
{
    const char *chosen = getenv("BAD_DISK");
    if (!chosen || strcmp(chosen, fault) != 0)
        return false;
    errno = error;
    return true;
}

static bool overflows(int fd, size_t size)
{
    static atomic_size_t written;
    return fd > STDERR_FILENO && atomic_fetch_add(&written, size) + size > DISK_SIZE &&
           fails("full", ENOSPC);
}

/* With "kill N", the process dies just before its Nth change to the disk. */
static void count_change(void)
{
    static atomic_long changes;
    const char *chosen = getenv("BAD_DISK");
    if (chosen && strncmp(chosen, "kill ", 5) == 0 && ++changes == strtol(chosen + 5, NULL, 10))
        kill(getpid(), SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
    count_change();
    return overflows(fd, size) ? -1 : REAL(write)(fd, bytes, size);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    count_change();
    return overflows(fd, size) ? -1 : REAL(pwrite64)(fd, bytes, size, offset);
}

ssize_t pread64(int fd, void *bytes, size_t size, off64_t offset)
{
    const bool is_hit = offset <= FIRST_BAD_BYTE && offset + (off64_t)size > FIRST_BAD_BYTE;
    if (is_hit && fails("bad-sector", EIO))
        return -1;
    /* With "unsteady", that byte has another value from its second reading on. */
    static atomic_int readings;
    const ssize_t count = REAL(pread64)(fd, bytes, size, offset);
    if (is_hit && readings++ > 0 && fails("unsteady", errno))
        ((char *)bytes)[FIRST_BAD_BYTE - offset] ^= 1;
    return count;
}

int fsync(int fd)
{
    count_change();
    return fails("full-on-sync", ENOSPC) ? -1 : REAL(fsync)(fd);
}

int rename(const char *from, const char *to)
{
    count_change();
    return REAL(rename)(from, to);
}

int remove(const char *path)
{
    count_change();
    return REAL(remove)(path);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    count_change();
    return fails("plain-rename", EINVAL) ? -1
                                         : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
