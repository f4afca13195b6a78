/* Points, boards and policies for people. */
#ifndef FORMATS_GO_NOTATION_H
#define FORMATS_GO_NOTATION_H

#include "base/json.h"
#include "kernels/go/board.h"
#include "kernels/numeric/numeric.h"

/* How a format numbers its points. */
struct go_grid {
    int side;
    bool is_gtp; /* Row 0 is the bottom, and points have names such as K12. */
};

struct go_point_name {
    char text[48];
};

/* For messages. The number of points stands for the pass. */
struct go_point_name go_point_name(struct go_grid grid, int point);
/* A name in GTP, and else the index. */
json_t *go_point_to_json(struct go_grid grid, int point);

/* Adds both sides' stones, and draws them. */
void go_show_position(struct go_grid grid, const struct go_position *position, json_t **values,
                      struct buffer *picture);
/* The heaviest moves as [move, weight], the heaviest first. */
json_t *go_policy_to_json(struct go_grid grid, struct numbers policy);

#endif
