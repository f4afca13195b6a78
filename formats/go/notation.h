/* Names Go points, draws boards and lists policies. */
#ifndef FORMATS_GO_NOTATION_H
#define FORMATS_GO_NOTATION_H

#include "base/json.h"
#include "formats/arrays/table.h"
#include "kernels/go/board.h"
#include "kernels/go/findings.h"
#include "kernels/numeric/numeric.h"

/* How a format numbers its points. */
struct go_grid {
    int side;
    bool is_gtp; /* Row 0 is the bottom, and points have names such as K12. */
};

struct go_point_name {
    char text[48];
};

/* Names a point for a message. The point just past the board is the pass. */
struct go_point_name go_point_name(struct go_grid grid, int point);
/* Returns the point's GTP name, or its index if the grid is not GTP's. */
json_t *go_point_to_json(struct go_grid grid, int point);

/* Adds both sides' stones, and draws them. */
void go_show_position(struct go_grid grid, const struct go_position *position, json_t **values,
                      struct buffer *picture);
/* Returns the moves of the highest weight as [move, weight] pairs, the highest first. */
json_t *go_policy_to_json(struct go_grid grid, struct numbers policy);

/* Gives record `index` a fault and a message for each finding, and then empties `findings`. */
void go_report(struct table *table, size_t index, struct go_grid grid,
               struct go_findings *findings);

#endif
