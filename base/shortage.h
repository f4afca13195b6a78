/* Notices when a job runs out of memory or of file descriptors, or a read from the disk fails.
 *
 * Code that meets a failed allocation must stay safe, but may have no way to say so, as when it
 * asks whether a file is an archive. So the linker sends our allocations and opens through here,
 * and a command during which any of them failed publishes nothing more and reports that instead.
 *
 * Each thread has its own counts, and a job's workers add to those of the thread that runs the job.
 * So one job never fails another in the same process. */
#ifndef BASE_SHORTAGE_H
#define BASE_SHORTAGE_H

#include "base/error.h"

/* The counts that the calling thread adds to. */
struct failure_counts *thread_failure_counts(void);
/* Makes the calling thread add to another thread's counts. That thread must outlive this one. */
void share_failure_counts(struct failure_counts *counts);

/* Returns a mark for shortage_since. */
unsigned shortage_mark(void);
/* Tells whether memory or descriptors have run out since the mark, and if so sets `err`. */
bool shortage_since(unsigned mark, struct error *err);
/* Call it after another library has failed. It counts a shortage if errno tells of one. */
void shortage_heed_errno(void);

void count_failed_read(void);
unsigned failed_reads(void);

#endif
