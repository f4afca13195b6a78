/* The options that filter shogi positions and games. */
#ifndef SRC_OPTIONS_GAME_OPTIONS_H
#define SRC_OPTIONS_GAME_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info game_option_table[];

#endif
