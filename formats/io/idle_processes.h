/* A job's helper processes that wait for their next task. Any thread may use the list. */
#ifndef FORMATS_IO_IDLE_PROCESSES_H
#define FORMATS_IO_IDLE_PROCESSES_H

#include <pthread.h>

struct idle_process {
    struct idle_process *next;
    void (*end)(struct idle_process *process); /* Stops the process, and frees this. */
};

/* Starts as zeros. */
struct idle_processes {
    pthread_mutex_t lock;
    struct idle_process *first;
};

/* Returns NULL if there is none. */
static inline struct idle_process *take_idle_process(struct idle_processes *list)
{
    pthread_mutex_lock(&list->lock);
    struct idle_process *process = list->first;
    list->first = process ? process->next : NULL;
    pthread_mutex_unlock(&list->lock);
    return process;
}

static inline void keep_idle_process(struct idle_processes *list, struct idle_process *process)
{
    pthread_mutex_lock(&list->lock);
    process->next = list->first;
    list->first = process;
    pthread_mutex_unlock(&list->lock);
}

static inline void end_idle_processes(struct idle_processes *list)
{
    for (struct idle_process *process; (process = take_idle_process(list));)
        process->end(process);
}

#endif
