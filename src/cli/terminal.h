#ifndef SRC_CLI_TERMINAL_H
#define SRC_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tells whether `fd` leads to a terminal that understands escape sequences. */
static inline bool supports_escapes(int fd)
{
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

#endif
