/* Runs the HDF5 program, and talks to it; see protocol.h. */
#ifndef FORMATS_ARRAYS_HDF5_HELPER_H
#define FORMATS_ARRAYS_HDF5_HELPER_H

#include "formats/arrays/hdf5/protocol.h"
#include "formats/common/dataset.h"

#include "base/error.h"

#define HDF5_PLUGIN "hdf5"

struct helper;

/* Sends a request to an idle process of the job, or to a new one. Returns NULL on failure. */
struct helper *helper_ask(const struct dataset *dataset, struct hdf5_request request,
                          const int *fds, size_t fd_count, struct error *err);
/* These return false if the process has died, or if the job is cancelled. */
bool helper_read(struct helper *helper, void *bytes, size_t size);
bool helper_read_message(struct helper *helper, enum hdf5_message_kind *kind,
                         char text[HDF5_MAX_PATH]);
/* Keeps the process for the next request if its reply has ended well, and otherwise kills it. */
void helper_release(struct helper *helper, bool is_reusable);

#endif
