#include "base/shortage.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define RESERVE_SIZE MIB

static atomic_uint shortages;
static atomic_int latest_cause;
static _Atomic(void *) reserve;
static json_malloc_t allocate_for_json;

void shortage_heed_errno(void)
{
    if (errno != ENOMEM && errno != EMFILE && errno != ENFILE)
        return;
    latest_cause = errno;
    shortages++;
}

/* jansson's parser overruns its buffer if that cannot grow, so it is given a reserve to finish on.
 */
static void *allocate_or_use_reserve(size_t size)
{
    void *memory = allocate_for_json(size);
    if (memory)
        return memory;
    errno = ENOMEM;
    shortage_heed_errno();
    free(atomic_exchange(&reserve, NULL));
    return allocate_for_json(size);
}

static void watch_json(void)
{
    json_free_t release;
    json_get_alloc_funcs(&allocate_for_json, &release);
    json_set_alloc_funcs(allocate_or_use_reserve, release);
}

unsigned shortage_mark(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const unsigned mark = shortages;
    pthread_once(&once, watch_json);
    if (!reserve)
        free(atomic_exchange(&reserve, malloc(RESERVE_SIZE)));
    return mark;
}

bool shortage_since(unsigned mark, struct error *err)
{
    if (shortages == mark)
        return false;
    errno = latest_cause;
    if (errno == ENOMEM)
        error_set(err, "out of memory");
    else
        error_set_errno(err, "cannot open a file");
    return true;
}
