#include "tests/faults/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/digest.h"

enum {
    CHAIN_LENGTH = 8,
    CHAIN_SLOTS = 1 << 20,
};

static atomic_int armed = FAULT_KINDS;
static atomic_long calls, live;
static long chosen;
static int firsts;
static atomic_uchar sightings[CHAIN_SLOTS];

static int create(const char *name)
{
    return (int)syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
}

void faults_arm(enum fault_kind kind, long number)
{
    backtrace(&(void *){NULL}, 1); /* Its first call loads a library. */
    calls = 0;
    chosen = number;
    firsts = number == 0 ? create("firsts") : -1;
    armed = kind;
}

long faults_disarm(void)
{
    armed = FAULT_KINDS;
    close(firsts);
    return calls;
}

long live_allocations(void)
{
    return live;
}

static void note_if_first(long number)
{
    void *chain[CHAIN_LENGTH] = {0};
    backtrace(chain, CHAIN_LENGTH);
    if (!atomic_exchange(&sightings[digest_of(chain, sizeof chain, 0).low % CHAIN_SLOTS], 1))
        syscall(SYS_write, firsts, &number, sizeof number);
}

/* libarchive and popt end the process when they lack memory, libzstd 1.5.4 crashes while it starts
 * its threads, and the simulator throws, so their allocations never fail. */
static bool is_spared(void)
{
    void *chain[CHAIN_LENGTH];
    Dl_info caller;
    for (int i = 0, count = backtrace(chain, CHAIN_LENGTH); i < count; i++) {
        if (dladdr(chain[i], &caller) &&
            (strstr(caller.dli_fname, "libarchive") || strstr(caller.dli_fname, "libpopt") ||
             strstr(caller.dli_fname, "libstdc++") ||
             (caller.dli_sname && strcmp(caller.dli_sname, "ZSTD_compressStream2") == 0)))
            return true;
    }
    return false;
}

/* For whoever has to mend what follows. */
static void note_callers(void)
{
    void *chain[2 * CHAIN_LENGTH];
    const int fd = create("callers");
    backtrace_symbols_fd(chain, backtrace(chain, COUNT_OF(chain)), fd);
    close(fd);
}

static bool fails(enum fault_kind kind, int error)
{
    if (armed != (int)kind)
        return false;
    const long number = ++calls;
    if (chosen == 0)
        note_if_first(number);
    if (number != chosen || (kind == FAULT_ALLOCATION && is_spared()))
        return false;
    note_callers();
    errno = error;
    return true;
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility push(default)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

static _Thread_local bool is_parsing_json;

json_t *json_loadb(const char *text, size_t size, size_t flags, json_error_t *error)
{
    __typeof__(json_loadb) *parse = dlsym(RTLD_NEXT, "json_loadb");
    is_parsing_json = true;
    json_t *value = parse(text, size, flags, error);
    is_parsing_json = false;
    return value;
}

/* shardvet makes sure of the room for jansson's token buffer before it parses, so that buffer,
 * whose size is a power of two, never fails here. */
void *malloc(size_t size)
{
    const bool is_token_buffer = is_parsing_json && count_bits(size) == 1;
    return !is_token_buffer && fails(FAULT_ALLOCATION, ENOMEM) ? NULL
                                                               : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return fails(FAULT_ALLOCATION, ENOMEM) ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    if (!memory)
        return malloc(size);
    live -= size == 0;
    return size > 0 && fails(FAULT_ALLOCATION, ENOMEM) ? NULL : __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails(FAULT_ALLOCATION, ENOMEM) ? NULL : counted(__libc_memalign(alignment, size));
}

void *memalign(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = aligned_alloc(alignment, size);
    return *memory ? 0 : ENOMEM;
}

void free(void *memory)
{
    live -= memory != NULL;
    __libc_free(memory);
}

ssize_t read(int fd, void *bytes, size_t size)
{
    return fails(FAULT_READ, EIO) ? -1 : syscall(SYS_read, fd, bytes, size);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    return fails(FAULT_READ, EIO) ? -1 : syscall(SYS_pread64, fd, bytes, size, offset);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    return fails(FAULT_WRITE, ENOSPC) ? -1 : syscall(SYS_write, fd, bytes, size);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return fails(FAULT_WRITE, ENOSPC) ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int fsync(int fd)
{
    return fails(FAULT_SYNC, EIO) ? -1 : (int)syscall(SYS_fsync, fd);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    return fails(FAULT_RENAME, EIO)
               ? -1
               : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    return fails(FAULT_OPEN, EMFILE) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
