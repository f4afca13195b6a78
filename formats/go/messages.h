/* Gives the flaws of Go records their rules and their words. */
#ifndef FORMATS_GO_MESSAGES_H
#define FORMATS_GO_MESSAGES_H

#include "formats/arrays/table.h"
#include "formats/go/notation.h"
#include "kernels/go/findings.h"

/* Takes the flaws, which can then be used again. */
void go_complain(struct table *table, size_t index, struct go_grid grid,
                 struct go_findings *findings);

#endif
