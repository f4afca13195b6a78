#include "base/memory_budget.h"

/* Ordinary batches fit in this, and so never wait. */
#define MIN_ALLOWANCE (4 * MIB)

void memory_budget_init(struct memory_budget *budget, uint64_t memory, unsigned threads)
{
    *budget = (struct memory_budget){.allowance = max_u64(memory / 4 / threads, MIN_ALLOWANCE),
                                     .pool = memory / 2,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .changed = PTHREAD_COND_INITIALIZER};
}

bool memory_hold_add(struct memory_hold *hold, uint64_t size)
{
    if (!hold)
        return true;
    struct memory_budget *budget = hold->budget;
    hold->in_use += size;
    if (hold->in_use <= budget->allowance + hold->taken || hold->exceeds_pool)
        return true;
    const uint64_t missing = hold->in_use - budget->allowance - hold->taken;
    bool going = true;
    pthread_mutex_lock(&budget->lock);
    while (going && budget->is_exceeded && missing > budget->pool - budget->taken)
        going = wait_unless_cancelled(&budget->changed, &budget->lock, hold->cancelled);
    if (going && missing > budget->pool - budget->taken) {
        budget->is_exceeded = hold->exceeds_pool = true;
    } else if (going) {
        budget->taken += missing;
        hold->taken += missing;
    }
    pthread_mutex_unlock(&budget->lock);
    return going;
}

void memory_hold_release(struct memory_hold *hold)
{
    struct memory_budget *budget = hold->budget;
    if (memory_hold_uses_pool(hold)) {
        pthread_mutex_lock(&budget->lock);
        budget->taken -= hold->taken;
        budget->is_exceeded &= !hold->exceeds_pool;
        pthread_cond_broadcast(&budget->changed);
        pthread_mutex_unlock(&budget->lock);
    }
    hold->in_use = hold->taken = 0;
    hold->exceeds_pool = false;
}
