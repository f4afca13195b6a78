/* The statistics and whole-file rules about results and scores, which all games share. */
#ifndef FORMATS_COMMON_OUTCOMES_H
#define FORMATS_COMMON_OUTCOMES_H

#include "formats/common/saved_state.h"
#include "formats/format.h"
#include "kernels/outcomes.h"

/* Which colour moves first in a game. */
enum first_mover {
    BLACK_FIRST,
    WHITE_FIRST,
};

extern const struct coding as_outcomes;

const char *result_name(int result);

/* Returns an object with "records", "turn", "result", "winner" and "score". */
json_t *outcomes_to_json(const struct outcomes *outcomes, enum first_mover first_mover);
/* Reports scores of the wrong sign, and a result that never varies. */
void check_outcomes(const struct whole_check *whole, const struct outcomes *outcomes,
                    enum first_mover first_mover);

#endif
