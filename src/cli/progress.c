#include "src/cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

/* The bar appears only after this time, so that it does not flash by in a quick job. */
#define QUIET_SECONDS 0.15
#define ERASE_LINE "\033[K"

enum {
    BAR_WIDTH = 24,
    DEFAULT_COLUMNS = 80,
};

bool supports_escapes(int fd)
{
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : DEFAULT_COLUMNS;
}

void progress_draw(struct progress *progress, uint64_t records, uint64_t bytes,
                   uint64_t total_bytes)
{
    const double seconds = clock_seconds() - progress->started;
    if (!progress->enabled || seconds < QUIET_SECONDS)
        return;
    const double fraction =
        total_bytes ? (double)min_u64(bytes, total_bytes) / (double)total_bytes : 0;
    struct buffer line = {0};
    if (total_bytes) {
        buffer_print(&line, "[");
        for (int i = 0; i < BAR_WIDTH; i++)
            buffer_print(&line, i < (int)(fraction * BAR_WIDTH) ? "#" : " ");
        buffer_printf(&line, "] %3d%%  ", (int)(100 * fraction));
    }
    buffer_printf(&line, "%s records  %.0f MB/s", grouped(records).text,
                  (double)bytes / seconds / 1e6);
    if (fraction > 0)
        buffer_printf(&line, "  %.0f s left", seconds * (1 - fraction) / fraction);
    fprintf(stderr, "\r%.*s" ERASE_LINE, terminal_columns() - 1, buffer_text(&line));
    progress->drawn = true;
    buffer_free(&line);
}

void progress_erase(const struct progress *progress)
{
    if (progress->drawn)
        fputs("\r" ERASE_LINE, stderr);
}
