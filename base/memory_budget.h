/* Limits the memory that a job's workers use for large pictures, by making them wait.
 *
 * Each worker has a small allowance, and takes the rest from a pool. One worker at a time may
 * exceed the pool. It never waits here, so a picture of any size is read, and workers that each
 * hold a part of what they need cannot block each other for ever. */
#ifndef BASE_MEMORY_BUDGET_H
#define BASE_MEMORY_BUDGET_H

#include "base/bytes.h"
#include "base/waiting.h"

struct memory_budget {
    uint64_t allowance, pool;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t taken;
    bool is_exceeded;
};

/* The pool gets half of `memory`, and the allowances of all threads a quarter. */
void memory_budget_init(struct memory_budget *budget, uint64_t memory, unsigned threads);

/* What one worker holds. Set the first two members, and zero the rest. */
struct memory_hold {
    struct memory_budget *budget;
    const atomic_bool *cancelled;
    uint64_t in_use; /* The worker may lower this. It keeps what it has taken, for later use. */
    uint64_t taken;  /* From the pool. */
    bool exceeds_pool;
};

/* Adds `size` to the memory in use, and waits until there is room for it. Returns false if the job
 * is cancelled meanwhile. Accepts NULL, which has no limit. */
bool memory_hold_add(struct memory_hold *hold, uint64_t size);
/* Call this after the memory has been freed. */
void memory_hold_release(struct memory_hold *hold);

static inline bool memory_hold_uses_pool(const struct memory_hold *hold)
{
    return hold->taken || hold->exceeds_pool;
}

#endif
