/* What the results and scores of a family of games add up to. */
#ifndef FORMATS_COMMON_OUTCOMES_H
#define FORMATS_COMMON_OUTCOMES_H

#include "formats/common/saved_state.h"
#include "formats/format.h"
#include "kernels/outcomes.h"

/* Which colour moves first in a game. */
enum opener {
    BLACK_OPENS,
    WHITE_OPENS,
};

extern const struct coding as_outcomes;

const char *result_name(int result);

/* An object of "records", "turn", "result", "winner" and "score". */
json_t *outcomes_to_json(const struct outcomes *outcomes, enum opener opener);
/* Remarks on scores of the wrong sign, and on a result that never varies. */
void check_outcomes(const struct whole_check *whole_check, const struct outcomes *outcomes,
                    enum opener opener);

#endif
