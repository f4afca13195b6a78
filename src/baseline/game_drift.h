/* Compares the statistics of shogi, chess and Lc0. */
#ifndef SRC_BASELINE_GAME_DRIFT_H
#define SRC_BASELINE_GAME_DRIFT_H

#include "src/baseline/comparison.h"

void compare_games(const struct comparison *comparison, struct json_pair stats);

#endif
