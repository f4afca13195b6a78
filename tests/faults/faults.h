/* Stand-ins for the C library's allocator and file calls, which fail one chosen call. They are in
 * the program itself, and so serve the libraries beneath it too. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include "base/bytes.h"

enum fault_kind {
    FAULT_ALLOCATION,
    FAULT_READ,
    FAULT_WRITE,
    FAULT_SYNC,
    FAULT_RENAME,
    FAULT_OPEN,
    FAULT_CUDA, /* The simulator's. */
    FAULT_KINDS,
};

/* Counts calls from 1 anew, and fails the one of that number. With 0 none fails, and the file
 * "firsts" gets the numbers of those whose chain of callers is new. */
void faults_arm(enum fault_kind kind, long number);
/* Returns how many calls were counted. */
long faults_disarm(void);
long live_allocations(void);

#endif
