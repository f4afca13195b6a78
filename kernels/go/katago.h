/* Checks one row of KataGo's training data, in the encoding with 22 planes and 19 global inputs. */
#ifndef KERNELS_GO_KATAGO_H
#define KERNELS_GO_KATAGO_H

#include "kernels/go/findings.h"

enum katago_plane {
    KATAGO_BOARD,
    KATAGO_OWN,
    KATAGO_OPPONENT,
    KATAGO_ONE_LIBERTY,
    KATAGO_TWO_LIBERTIES,
    KATAGO_KO = 6,
    KATAGO_KO_BLOCK,
    KATAGO_UNUSED_PLANE,
    KATAGO_LAST_MOVE,
    KATAGO_LADDER = 14,
    KATAGO_OWN_AREA = 18,
    KATAGO_OWN_AT_ENCORE = 20,
    KATAGO_PLANES = 22,
};

enum katago_input {
    KATAGO_LAST_PASS,
    KATAGO_SCALED_KOMI = 5,
    KATAGO_SUPERKO,
    KATAGO_SUICIDE_ALLOWED = 8,
    KATAGO_TAX = 10,
    KATAGO_ENCORE = 12,
    KATAGO_SECOND_ENCORE,
    KATAGO_UNEVEN_SEARCH = 15,
    KATAGO_INPUTS = 19,
};

enum katago_target {
    KATAGO_WIN,
    KATAGO_LOSS,
    KATAGO_NO_RESULT,
    KATAGO_SCORE,
    KATAGO_FINAL_SCORE = 20,
    KATAGO_LEAD,
    KATAGO_ROW_WEIGHT = 25,
    KATAGO_POLICY_WEIGHT,
    KATAGO_OWNER_WEIGHT,
    KATAGO_REPLY_WEIGHT,
    KATAGO_LEAD_WEIGHT,
    KATAGO_FUTURE_WEIGHT = 33,
    KATAGO_SCORING_WEIGHT,
    KATAGO_HISTORY_MASK = 36,
    KATAGO_GAME_ID = 41,
    KATAGO_KOMI = 47,
    KATAGO_TURN = 51,
    KATAGO_VERSION = 63,
    KATAGO_NARROW_TARGETS,
    KATAGO_WIDE_TARGETS = 80,
};

enum {
    KATAGO_HISTORY = 5,
    KATAGO_POLICIES = 2,
    KATAGO_VALUE_PLANES = 5,
    KATAGO_Q_CHANNELS = 3,
    KATAGO_SCORE_MARGIN = 60, /* The score bins extend this far beyond the number of points. */
    KATAGO_LATEST_VERSION = 3,
};

/* The arrays need not be aligned. */
struct katago_row {
    int side; /* The side length of the buffer. The board lies in its top left corner. */
    size_t target_count;
    const uint8_t *planes, *inputs, *policies, *targets, *scores, *values;
    const uint8_t *q_values; /* NULL if the data has none. */
};

static inline float katago_input(const struct katago_row *row, int column)
{
    return go_float_at(row->inputs, column);
}

static inline float katago_target(const struct katago_row *row, int column)
{
    return go_float_at(row->targets, column);
}

/* Returns one channel of the policies or the Q values. Its last entry is the pass. */
static inline const uint8_t *katago_channel(const uint8_t *channels, int side, int channel)
{
    return channels + (size_t)(channel * (side * side + 1)) * sizeof(int16_t);
}

static inline int16_t katago_entry(const uint8_t *channel, int move)
{
    return (int16_t)load_le16(channel + (size_t)move * sizeof(int16_t));
}

/* Caches the board's shape between rows with the same `side`. Zero this before its first use. */
struct katago_board {
    int width, height;
    int8_t outside[GO_MAX_POINTS + 1]; /* By move: -1 if it is off the board, else 0. */
};

/* Measures the board's width along its top row, and its height by the rows that have any point. */
void katago_measure(const struct go_plane *board, int *width, int *height);

/* Checks the whole row. The caller reports NaN and infinity; the rules that need such an array are
 * skipped. */
void katago_check(const struct katago_row *row, struct katago_board *board,
                  struct go_findings *findings);
/* The part of katago_check that concerns neither the stones nor the policy. All floats must be
 * finite. */
void katago_check_targets(const struct katago_row *row, const struct katago_board *board,
                          struct go_findings *findings);

/* Decodes the 128-bit game ID, with the low half first. Returns false if a piece is out of
 * range. */
bool katago_game_id(const uint8_t *targets, uint64_t id[2]);

#endif
