/* Ctrl-C and its kin cancel the job, so that it can clear up. A second one kills at once. */
#ifndef SRC_CLI_SIGNALS_H
#define SRC_CLI_SIGNALS_H

#include <stdbool.h>

void signals_catch(void);
bool signal_has_arrived(void);
/* Dies of the signal that arrived, if any, so that a calling shell stops its script too. */
void signals_pass_on(void);

#endif
