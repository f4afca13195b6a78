/* Checks a batch of Lc0 records or rows, and counts the good ones. */
#ifndef FORMATS_CHESS_LC0_CHECK_H
#define FORMATS_CHESS_LC0_CHECK_H

#include "formats/format.h"
#include "kernels/lc0/sample.h"
#include "kernels/outcomes.h"

struct lc0_stats {
    struct outcomes outcomes;
    uint64_t by_version[LC0_LAST_VERSION + 1];
    uint64_t by_input_format[LC0_INPUT_FORMATS];
};

void lc0_check_chunk(const struct check_request *request);
void lc0_check_rows(const struct check_request *request);

#endif
