#include "src/doctor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* The wait is limited, because a process that is stuck inside the driver survives even SIGKILL. */
#define SECONDS_TO_DIE 2.0

enum {
    OUTPUT,
    ERRORS,
    STREAM_COUNT,

    MAX_LINE = 16384,
    READ_SIZE = 16384,
    MAX_FINAL_READS = 64, /* This many reads drain the largest pipe. */
    POLL_MILLISECONDS = 50,
    REAP_MILLISECONDS = 2,
};

struct child {
    pid_t pid;
    struct pollfd streams[STREAM_COUNT];
    char line[MAX_LINE];
    size_t line_size;
    const struct child_listener *listener;
    struct child_result *result;
};

/* Returns 0 or an errno value. */
static int spawn(pid_t *pid, const char *const *words, int output, int errors)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int problem = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!problem)
        problem = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!problem)
        problem =
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!problem)
        problem = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns 0 or an errno value. Close the streams either way. */
static int start(struct child *child, const char *const *words)
{
    int pipes[STREAM_COUNT][2] = {{-1, -1}, {-1, -1}};
    const int problem = pipe2(pipes[OUTPUT], O_CLOEXEC) == 0 && pipe2(pipes[ERRORS], O_CLOEXEC) == 0
                            ? spawn(&child->pid, words, pipes[OUTPUT][1], pipes[ERRORS][1])
                            : errno;
    for (int i = 0; i < STREAM_COUNT; i++) {
        child->streams[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
        close_if_open(&pipes[i][1]);
    }
    return problem;
}

static void take_output(struct child *child, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != '\n') {
            if (child->line_size < MAX_LINE)
                child->line[child->line_size++] = bytes[i];
            continue;
        }
        if (child->line_size < MAX_LINE) {
            child->line[child->line_size] = '\0';
            child->listener->take_line(child->listener->context, child->line);
        }
        child->line_size = 0;
    }
}

static void take_errors(struct child_result *result, const char *bytes, size_t size)
{
    char *words = result->stderr_tail;
    const size_t room = sizeof result->stderr_tail - 1;
    const size_t held = strlen(words);
    const size_t added = min_u64(size, room);
    const size_t kept = min_u64(held, room - added);
    memmove(words, words + held - kept, kept);
    memcpy(words + kept, bytes + size - added, added);
    for (size_t i = kept; i < kept + added; i++) {
        if (words[i] == '\0')
            words[i] = ' ';
    }
    words[kept + added] = '\0';
}

/* Returns true if there was anything to read. */
static bool read_streams(struct child *child, int milliseconds)
{
    if (poll(child->streams, STREAM_COUNT, milliseconds) <= 0)
        return false;
    for (int i = 0; i < STREAM_COUNT; i++) {
        char bytes[READ_SIZE];
        if (!child->streams[i].revents)
            continue;
        const ssize_t size = read(child->streams[i].fd, bytes, sizeof bytes);
        if (size > 0 && i == OUTPUT)
            take_output(child, bytes, (size_t)size);
        else if (size > 0)
            take_errors(child->result, bytes, (size_t)size);
        else if (size == 0 || errno != EINTR)
            close_if_open(&child->streams[i].fd);
    }
    return true;
}

/* Does not reap the child, so that its ID cannot be reused before we kill its process group. */
static bool has_ended(const struct child *child)
{
    siginfo_t info = {0};
    /* If the host program ignores SIGCHLD, a child leaves no status. */
    if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return errno == ECHILD;
    if (info.si_pid == 0)
        return false;
    child->result->ending = info.si_code == CLD_EXITED ? CHILD_EXITED : CHILD_KILLED;
    child->result->code = info.si_status;
    return true;
}

/* Waits for the process, not for the end of its output. The child may close its output early, or
 * pass it on to other processes. */
static void watch(struct child *child, double time_limit)
{
    const double deadline = clock_seconds() + time_limit;
    while (!has_ended(child)) {
        if (child->listener->should_stop(child->listener->context)) {
            child->result->ending = CHILD_STOPPED;
            return;
        }
        if (clock_seconds() > deadline) {
            child->result->ending = CHILD_TIMED_OUT;
            return;
        }
        read_streams(child, child->streams[OUTPUT].fd < 0 ? REAP_MILLISECONDS : POLL_MILLISECONDS);
    }
}

static void finish(struct child *child)
{
    kill(-child->pid, SIGKILL);
    const double deadline = clock_seconds() + SECONDS_TO_DIE;
    while (waitpid(child->pid, NULL, WNOHANG) == 0 && clock_seconds() < deadline)
        poll(NULL, 0, REAP_MILLISECONDS);
    for (int reads = 0; reads < MAX_FINAL_READS && read_streams(child, 0);)
        reads++;
}

void child_run(const char *const *words, double time_limit, const struct child_listener *listener,
               struct child_result *result)
{
    struct child child = {.listener = listener, .result = result};
    *result = (struct child_result){.code = start(&child, words)};
    if (result->code == 0 && child.pid > 0) {
        watch(&child, time_limit);
        finish(&child);
    } else {
        result->ending = CHILD_NOT_STARTED;
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        close_if_open(&child.streams[i].fd);
}

struct child_line child_last_line(const struct child_result *result, const char *needle)
{
    struct child_line found = {""};
    for (const char *at = result->stderr_tail; *at;) {
        struct child_line line;
        at += strspn(at, " \t\r\n");
        const size_t length = strcspn(at, "\r\n");
        snprintf(line.text, sizeof line.text, "%.*s", (int)length, at);
        if (length > 0 && strcasestr(line.text, needle))
            found = line;
        at += length;
    }
    return found;
}
