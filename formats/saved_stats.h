/* Each family's `save_stats` and `load_stats`. */
#ifndef FORMATS_SAVED_STATS_H
#define FORMATS_SAVED_STATS_H

#include "base/json.h"

json_t *shogi_stats_save(const void *stats);
bool shogi_stats_load(void *zeros, const json_t *saved);
json_t *chess_stats_save(const void *stats);
bool chess_stats_load(void *zeros, const json_t *saved);
json_t *lc0_stats_save(const void *stats);
bool lc0_stats_load(void *zeros, const json_t *saved);
json_t *array_stats_save(const void *stats);
bool array_stats_load(void *zeros, const json_t *saved);

#endif
