/* The formats of Go training data, which are arrays with rules of their own. */
#ifndef FORMATS_GO_GO_H
#define FORMATS_GO_GO_H

#include "base/span.h"
#include "formats/arrays/known_schema.h"
#include "kernels/go/board.h"
#include "kernels/go/findings.h"

extern const struct format katago_format, leelazero_format;
extern const struct known_schema katago_known_schema, leelazero_known_schema;

#define KATAGO_TARGET_ARRAY "globalTargetsNC"
#define KATAGO_Q_ARRAY "qValueTargetsNCMove"
#define KATAGO_METADATA_ARRAY "metadataInputNC"

/* Tells whether a name, with or without .npy, is that of one of KataGo's arrays. */
bool is_katago_member(struct span name);
/* Tells whether a schema that fits has the current encoding, which the rules assume. */
bool katago_is_current(const struct schema *schema);

/* How a format numbers its points. */
struct go_grid {
    int side;
    bool is_gtp; /* Row 0 is the bottom, and points have names such as K12. */
};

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
