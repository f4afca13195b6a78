#include "src/job/thread_pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/shortage.h"

#define BYTES_FOR_A_THREAD (512 * KIB)

enum {
    MAX_DEFAULT_THREADS = 256,
    WATCH_NANOSECONDS = 20 * 1000 * 1000,
    NANOSECONDS = 1000 * 1000 * 1000,
};

struct thread_pool {
    void (*work)(void *);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t all_done;
    unsigned working;
    struct failure_counts *failures; /* Shared with the thread that runs the job. */
};

/* Returns 0 for a missing file, or a word such as "max". */
static long long read_number(const char *path, int index)
{
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file) ? line : NULL;
    fclose(file);
    for (; at && index > 0; index--)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

static long long cpus_by_quota(void)
{
    long long quota = read_number("/sys/fs/cgroup/cpu.max", 0);
    long long period = read_number("/sys/fs/cgroup/cpu.max", 1);
    if (period <= 0) {
        quota = read_number("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0);
        period = read_number("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : MAX_DEFAULT_THREADS;
}

unsigned usable_cpus(void)
{
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    const uint64_t limit = min_u64((uint64_t)cpus_by_quota(), MAX_DEFAULT_THREADS);
    return cpus < 1 ? 1 : (unsigned)min_u64((uint64_t)cpus, limit);
}

static void *run_thread(void *opaque)
{
    struct thread_pool *pool = opaque;
    share_failure_counts(pool->failures);
    pool->work(pool->context);
    pthread_mutex_lock(&pool->lock);
    if (--pool->working == 0)
        pthread_cond_signal(&pool->all_done);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The new threads block signals. The host program then gets its signals on its own threads, and a
 * closed pipe or a file size limit shows as a failed write. */
unsigned start_threads(pthread_t *threads, unsigned size, void *(*work)(void *), void *context)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    unsigned started = 0;
    int status = 0;
    while (started < size && status == 0) {
        status = pthread_create(&threads[started], NULL, work, context);
        started += status == 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = status;
    return started;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += WATCH_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}

bool thread_pool_run(struct job *job, unsigned size, void (*work)(void *), void (*watch)(void *),
                     void *context, struct error *err)
{
    struct thread_pool pool = {.work = work,
                               .context = context,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .all_done = PTHREAD_COND_INITIALIZER,
                               .failures = thread_failure_counts()};
    pthread_t *threads = calloc(size, sizeof *threads);
    if (!threads)
        return fail_memory(err);

    pthread_mutex_lock(&pool.lock);
    const unsigned started = start_threads(threads, size, run_thread, &pool);
    if (started == 0)
        error_set_errno(err, "cannot start a thread");
    pool.working = started;
    while (pool.working > 0) {
        wait_briefly(&pool.all_done, &pool.lock);
        if (pool.working == 0)
            break;
        pthread_mutex_unlock(&pool.lock);
        if (job_report_progress(job, false) && watch)
            watch(context);
        pthread_mutex_lock(&pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);

    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return started > 0;
}

unsigned useful_threads(const struct job *job, size_t input_count)
{
    const uint64_t batches = input_count + job->total_bytes / BYTES_FOR_A_THREAD;
    return job->total_bytes ? (unsigned)min_u64(job->threads, batches) : job->threads;
}

struct long_step {
    bool (*work)(void *context, struct error *err);
    void *context;
    struct task_pool *tasks;
    struct error *err;
    atomic_bool is_begun;
    bool is_over, has_succeeded;
};

static void work_or_serve(void *context)
{
    struct long_step *step = context;
    if (!atomic_exchange(&step->is_begun, true)) {
        step->has_succeeded = step->work(step->context, step->err);
        task_pool_end_service(step->tasks, &step->is_over);
    }
    task_pool_serve(step->tasks, &step->is_over);
}

bool run_long_step(struct job *job, bool (*work)(void *context, struct error *err), void *context,
                   struct error *err)
{
    struct long_step step = {.work = work, .context = context, .tasks = job->tasks, .err = err};
    const unsigned threads = job->tasks->added ? useful_threads(job, 1) : 1;
    return thread_pool_run(job, threads, work_or_serve, NULL, &step, err) && step.has_succeeded;
}
