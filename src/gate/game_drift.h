/* Compares the statistics of shogi, chess and Lc0. */
#ifndef SRC_GATE_GAME_DRIFT_H
#define SRC_GATE_GAME_DRIFT_H

#include "src/gate/comparison.h"

void compare_games(const struct comparison *comparison, struct twins stats);

#endif
