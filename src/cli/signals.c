#include "src/cli/signals.h"

#include <signal.h>

#include "base/bytes.h"
#include "base/clock.h"

/* `timeout` signals its child and then the whole group, so signals this close count as one. */
#define REPEAT_SECONDS 0.5

static volatile sig_atomic_t arrived;

static void raise_with_default_action(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void note_signal(int number)
{
    static double first_arrival;
    if (!arrived) {
        first_arrival = clock_seconds();
        arrived = number;
    } else if (clock_seconds() - first_arrival > REPEAT_SECONDS) {
        raise_with_default_action(number);
    }
}

void signals_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction catching = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigfillset(&catching.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        /* A signal that is ignored, as under nohup, stays ignored. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &catching, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool signal_has_arrived(void)
{
    return arrived != 0;
}

void signals_pass_on(void)
{
    if (arrived)
        raise_with_default_action(arrived);
}
