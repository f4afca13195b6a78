#include "formats/arrays/hdf5/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/io/plugins.h"

enum {
    POLL_MILLISECONDS = 20,
    MAX_DESCRIPTORS = 3,
};

struct helper {
    struct idle_process base;
    const struct dataset *dataset;
    pid_t pid;
    int socket;
    size_t used, size;
    uint8_t received[64 * KIB];
};

static void end_helper(struct idle_process *base)
{
    struct helper *helper = (struct helper *)base;
    close(helper->socket);
    kill(helper->pid, SIGKILL);
    while (waitpid(helper->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(helper);
}

/* The program gets no blocked signals, as its time limit is one. It has its own process group, so
 * that Ctrl-C does not look like a crash. Returns 0 or an errno value. */
static int spawn(struct helper *helper, char *path, int socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    const bool is_prepared =
        posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0;
    const int error = is_prepared ? posix_spawn(&helper->pid, path, &actions, &attributes,
                                                (char *[]){path, NULL}, environ)
                                  : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static struct helper *start_helper(struct error *err)
{
    char path[PATH_MAX] = HDF5_PLUGIN;
    int sockets[2];
    struct helper *helper = malloc(sizeof *helper);
    if (helper && find_plugin(HDF5_PLUGIN, path) &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0) {
        const int error = spawn(helper, path, sockets[1]);
        close(sockets[1]);
        helper->base.end = end_helper;
        helper->socket = sockets[0];
        if (!error)
            return helper;
        close(sockets[0]);
        errno = error;
    }
    error_set_errno(err, "cannot start %s", path);
    free(helper);
    return NULL;
}

struct helper *helper_ask(const struct dataset *dataset, struct hdf5_request request,
                          const int *fds, size_t fd_count, struct error *err)
{
    struct helper *helper = (struct helper *)take_idle_process(dataset->idle_processes);
    helper = helper ? helper : start_helper(err);
    if (!helper)
        return NULL;
    helper->dataset = dataset;
    helper->used = helper->size = 0;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(fd_count * sizeof(int))};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(fd_count * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), fds, fd_count * sizeof(int));
    if (sendmsg(helper->socket, &message, MSG_NOSIGNAL) == sizeof request)
        return helper;
    error_set_errno(err, "cannot reach the HDF5 plug-in");
    end_helper(&helper->base);
    return NULL;
}

static bool receive(struct helper *helper)
{
    while (!*helper->dataset->cancelled) {
        if (poll(&(struct pollfd){helper->socket, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        const ssize_t count = read(helper->socket, helper->received, sizeof helper->received);
        helper->used = 0;
        helper->size = count > 0 ? (size_t)count : 0;
        if (count >= 0 || errno != EINTR)
            return count > 0;
    }
    return false;
}

bool helper_read(struct helper *helper, void *bytes, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        if (helper->used == helper->size && !receive(helper))
            return false;
        step = min_u64(size - done, helper->size - helper->used);
        memcpy((uint8_t *)bytes + done, helper->received + helper->used, step);
        helper->used += step;
    }
    return true;
}

bool helper_read_message(struct helper *helper, enum hdf5_message_kind *kind,
                         char text[HDF5_MAX_PATH])
{
    struct hdf5_message message;
    if (!helper_read(helper, &message, sizeof message) || message.text_size >= HDF5_MAX_PATH)
        return false;
    *kind = message.kind;
    text[message.text_size] = '\0';
    return helper_read(helper, text, message.text_size);
}

void helper_release(struct helper *helper, bool is_reusable)
{
    if (is_reusable)
        keep_idle_process(helper->dataset->idle_processes, &helper->base);
    else
        end_helper(&helper->base);
}
