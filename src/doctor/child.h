/* Runs a child process that may hang, crash, flood its output or leave other processes behind. */
#ifndef SRC_DOCTOR_CHILD_H
#define SRC_DOCTOR_CHILD_H

#include "base/bytes.h"

enum child_ending {
    CHILD_EXITED,
    CHILD_KILLED, /* A signal that we did not send ended it. */
    CHILD_TIMED_OUT,
    CHILD_STOPPED, /* The listener asked to stop it. */
    CHILD_NOT_STARTED,
};

struct child_result {
    enum child_ending ending;
    int code;               /* The exit status, the signal, or the errno of a failed start. */
    char stderr_tail[4096]; /* The end of the child's standard error. */
};

struct child_listener {
    /* Receives each line of standard output. Overlong lines are skipped. */
    void (*take_line)(void *context, const char *line);
    /* This is called at least ten times a second. Returning true stops the child. */
    bool (*should_stop)(void *context);
    void *context;
};

/* Runs the command `words`, searching PATH unless words[0] has a slash. However the child ends, its
 * whole process group is killed. */
void child_run(const char *const *words, double time_limit, const struct child_listener *listener,
               struct child_result *result);

/* child_last_line returns the last line of the child's standard error that contains `needle`,
 * ignoring case. The text is empty if there is none. */
struct child_line {
    char text[320];
};

struct child_line child_last_line(const struct child_result *result, const char *needle);

#endif
