/* Extra passes over the inputs of a family whose verdicts or output depend on all of its records:
 * class names, outlying labels, image sizes. */
#ifndef SRC_ENGINE_CENSUS_H
#define SRC_ENGINE_CENSUS_H

#include "src/engine/run.h"

/* Comes before a pass that writes anything or is a part. The inputs are identified. */
bool census_take(struct run *run, struct error *err);
/* Comes after a pass. One that wrote nothing was its own census, and is repeated in the rare case
 * that it has brought news. */
bool census_review(struct run *run, struct error *err);

#endif
