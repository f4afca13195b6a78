/* Notices when the process runs out of memory or of file descriptors.
 *
 * Code that meets a failed allocation must stay safe, but may have no way to say so, as when it
 * asks whether a file is an archive. So the linker sends our allocations and opens through here,
 * and a command during which any of them failed publishes nothing more and reports that instead. */
#ifndef BASE_SHORTAGE_H
#define BASE_SHORTAGE_H

#include "base/error.h"

/* A mark for shortage_since. */
unsigned shortage_mark(void);
/* If so, sets `err`. It does not tell which thread's, or which job's, the shortage was. */
bool shortage_since(unsigned mark, struct error *err);

/* After a call into another library has failed: takes note if errno tells of a shortage. */
void shortage_heed_errno(void);

#endif
