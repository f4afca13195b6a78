/* Notices when a job runs out of memory or file descriptors, or when a read from disk fails.
 *
 * Some code cannot report a failed allocation, such as a test of whether a file is an archive. So
 * the linker sends our allocations and opens through shortage_wraps.c, which counts the failures. A
 * command that has had one publishes nothing more, and reports the shortage instead.
 *
 * Each thread has its own counts, and a job's workers add to those of the thread that runs the job.
 * So one job never fails another in the same process. */
#ifndef BASE_SHORTAGE_H
#define BASE_SHORTAGE_H

#include "base/error.h"

/* Returns the counts that the calling thread adds to. */
struct failure_counts *thread_failure_counts(void);
/* Makes the calling thread add to another thread's counts. That thread must outlive this one. */
void share_failure_counts(struct failure_counts *counts);

/* Returns the number of shortages so far, to be passed to shortage_since. */
unsigned shortage_count(void);
/* True if there have been shortages since shortage_count returned `count`. It then sets `err`. */
bool shortage_since(unsigned count, struct error *err);
/* Counts a shortage if errno indicates one. Call it after another library has failed. */
void shortage_check_errno(void);

void count_failed_read(void);
unsigned failed_reads(void);

#endif
