/* Reads the report that --baseline names. */
#ifndef SRC_BASELINE_BASELINE_H
#define SRC_BASELINE_BASELINE_H

#include "base/error.h"
#include "base/json.h"

/* Fails if the statistics are damaged or incomplete. The caller frees `*baseline` either way. */
bool baseline_read(const char *path, json_t **baseline, struct error *err);

#endif
