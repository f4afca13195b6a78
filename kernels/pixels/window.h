/* The antialiased bilinear filter, along one axis. */
#ifndef KERNELS_PIXELS_WINDOW_H
#define KERNELS_PIXELS_WINDOW_H

#include <math.h>

#include "kernels/pixels/resample.h"

/* The source pixels that contribute to one result pixel. Their weights form a triangle, which
 * widens with the step so that no source pixel is skipped. */
struct window {
    size_t first, count;
    double centre, radius, total;
};

static inline double raw_weight(const struct window *window, size_t tap)
{
    const double distance = fabs((double)(window->first + tap) + 0.5 - window->centre);
    return distance < window->radius ? window->radius - distance : 0;
}

static inline struct window window_of(const struct axis *axis, size_t index)
{
    struct window window = {
        .centre = fmin(axis->start + ((double)index + 0.5) * axis->step, (double)axis->from_size),
        .radius = fmax(axis->step, 1),
    };
    window.first = (size_t)fmax(window.centre - window.radius + 0.5, 0);
    window.count =
        min_u64((uint64_t)(window.centre + window.radius + 0.5), axis->from_size) - window.first;
    /* Only the ends can have a weight of zero, through which a NaN must not spread. */
    for (; window.count > 1 && raw_weight(&window, 0) == 0; window.count--)
        window.first++;
    while (window.count > 1 && raw_weight(&window, window.count - 1) == 0)
        window.count--;
    for (size_t tap = 0; tap < window.count; tap++)
        window.total += raw_weight(&window, tap);
    return window;
}

/* No window has more taps than this. */
static inline size_t most_taps_of(const struct axis *axis)
{
    return (size_t)(2 * fmax(axis->step, 1)) + 2;
}

struct taps {
    size_t first, count;
};

#endif
