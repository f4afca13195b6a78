/* Runs a program that may hang, crash, flood its output or leave others behind. */
#ifndef SRC_DOCTOR_CHILD_H
#define SRC_DOCTOR_CHILD_H

#include "base/bytes.h"

enum child_ending {
    CHILD_EXITED,
    CHILD_KILLED, /* By a signal that was not ours. */
    CHILD_TIMED_OUT,
    CHILD_DISMISSED, /* The listener had heard enough. */
    CHILD_NOT_STARTED,
};

struct child_result {
    enum child_ending ending;
    int code;              /* The exit status, the signal, or the errno of a failed start. */
    char last_words[4096]; /* The end of its standard error. */
};

struct child_listener {
    /* Gets each line of standard output, except overlong ones. */
    void (*take_line)(void *context, const char *line);
    /* Asked at least ten times a second. */
    bool (*has_heard_enough)(void *context);
    void *context;
};

/* Looks for `words[0]` on PATH unless it has a slash. However the program ends, its whole process
 * group is killed. */
void child_run(const char *const *words, double time_limit, const struct child_listener *listener,
               struct child_result *result);

/* The last line of its standard error that holds `needle`, ignoring case; else an empty text. */
struct child_line {
    char text[320];
};

struct child_line child_last_line(const struct child_result *result, const char *needle);

#endif
