#include "base/shortage.h"

#include <errno.h>
#include <stdatomic.h>

struct failure_counts {
    atomic_uint shortages, failed_reads;
    atomic_int latest_cause; /* The errno value of the latest shortage. */
};

static _Thread_local struct failure_counts own_counts;
static _Thread_local struct failure_counts *shared_counts;

struct failure_counts *thread_failure_counts(void)
{
    return shared_counts ? shared_counts : &own_counts;
}

void share_failure_counts(struct failure_counts *counts)
{
    shared_counts = counts;
}

void shortage_check_errno(void)
{
    const int cause = errno;
    if (cause != ENOMEM && cause != EMFILE && cause != ENFILE)
        return;
    thread_failure_counts()->latest_cause = cause;
    thread_failure_counts()->shortages++;
}

unsigned shortage_count(void)
{
    return thread_failure_counts()->shortages;
}

bool shortage_since(unsigned count, struct error *err)
{
    if (shortage_count() == count)
        return false;
    errno = thread_failure_counts()->latest_cause;
    if (errno == ENOMEM)
        error_set(err, "out of memory");
    else
        error_set_errno(err, "cannot open a file");
    return true;
}

void count_failed_read(void)
{
    thread_failure_counts()->failed_reads++;
}

unsigned failed_reads(void)
{
    return thread_failure_counts()->failed_reads;
}
