/* Serves requests from the socket on standard input, until that is closed. */
#include <lzf.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "plugins/hdf5/plugin.h"

#define MAX_MEMORY_TO_LIST ((rlim_t)2 << 30)

enum {
    MAX_DESCRIPTORS = 3,
    SECONDS_TO_LIST = 5, /* These bound the CPU time between two steps of progress. */
    SECONDS_TO_COPY = 600,
};

static char latest_error[512];
static time_t seconds_per_step;

void send_bytes(const void *bytes, size_t size)
{
    if (size > 0 && fwrite(bytes, 1, size, stdout) < size)
        _exit(1);
}

void send_message(enum hdf5_message_kind kind, const char *format, ...)
{
    char text[HDF5_MAX_PATH];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    send_bytes(&(struct hdf5_message){kind, (uint32_t)strlen(text)}, sizeof(struct hdf5_message));
    send_bytes(text, strlen(text));
}

void note_progress(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds_per_step}, NULL);
}

bool refuse(const char *cause)
{
    snprintf(latest_error, sizeof latest_error, "%s", cause);
    return false;
}

static herr_t keep_cause(unsigned depth, const H5E_error2_t *error, void *context)
{
    (void)context;
    if (depth == 0 && error->desc && error->min_num != H5E_BADITER)
        refuse(error->desc);
    return 0;
}

/* Closing an id that was never opened fails too, which must not hide the first cause. */
static herr_t keep_error(hid_t stack, void *context)
{
    return latest_error[0] ? 0 : H5Ewalk2(stack, H5E_WALK_UPWARD, keep_cause, context);
}

const char *library_error(void)
{
    static char taken[sizeof latest_error];
    memcpy(taken, latest_error, sizeof taken);
    latest_error[0] = '\0';
    return taken[0] ? taken : "the HDF5 library gives no cause";
}

/* h5py's LZF filter. Its third value is the size of a chunk. */
static size_t run_lzf(unsigned flags, size_t value_count, const unsigned values[], size_t size,
                      size_t *capacity, void **bytes)
{
    const bool unpacks = flags & H5Z_FLAG_REVERSE;
    const size_t room = unpacks && value_count > 2 ? values[2] : size;
    void *out = malloc(room);
    const size_t done = !out      ? 0
                        : unpacks ? lzf_decompress(*bytes, (unsigned)size, out, (unsigned)room)
                                  : lzf_compress(*bytes, (unsigned)size, out, (unsigned)room);
    free(done ? *bytes : out);
    *bytes = done ? out : *bytes;
    *capacity = done ? room : *capacity;
    return done;
}

static bool receive(struct hdf5_request *request, int fds[MAX_DESCRIPTORS])
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){request, sizeof *request},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(STDIN_FILENO, &message, MSG_WAITALL) != sizeof *request || !CMSG_FIRSTHDR(&message))
        return false;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return true;
}

static bool serve(const struct hdf5_request *request, const int fds[MAX_DESCRIPTORS])
{
    const struct file_range range = {fds[0], request->start, request->size};
    const bool lists = request->task == HDF5_LIST;
    struct rlimit memory;
    getrlimit(RLIMIT_AS, &memory);
    memory.rlim_cur =
        lists && memory.rlim_max > MAX_MEMORY_TO_LIST ? MAX_MEMORY_TO_LIST : memory.rlim_max;
    setrlimit(RLIMIT_AS, &memory);
    seconds_per_step = lists ? SECONDS_TO_LIST : SECONDS_TO_COPY;
    note_progress();
    bool is_truncated = false;
    const hid_t file = open_source(range, &is_truncated);
    if (file < 0)
        return false;
    if (is_truncated && lists)
        send_message(HDF5_TRUNCATED, "%s", "");
    return (lists ? list_file(file) : copy_file(file, range, fds[1], fds[2])) &&
           H5Fclose(file) >= 0;
}

int main(void)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, HDF5_FILTER_LZF, 1, 1, "lzf", NULL, NULL,
                                     run_lzf};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    H5Eset_auto2(H5E_DEFAULT, keep_error, NULL);
    H5PLset_loading_state(0);
    H5Zregister(&lzf);
    struct hdf5_request request;
    for (int fds[MAX_DESCRIPTORS] = {-1, -1, -1}; receive(&request, fds);) {
        library_error();
        const bool is_served = serve(&request, fds);
        send_message(is_served ? HDF5_END : HDF5_FAILURE, "%s", is_served ? "" : library_error());
        /* After a failure the library's state cannot be trusted, even to shut down. */
        if (fflush(stdout) != 0 || !is_served)
            _exit(1);
        for (size_t i = 0; i < MAX_DESCRIPTORS; i++) {
            close(fds[i]);
            fds[i] = -1;
        }
    }
    _exit(0);
}
