/* SIGINT, SIGTERM and SIGHUP cancel the job, so that it can remove its temporary files. A second
 * signal kills the process at once. */
#ifndef SRC_CLI_SIGNALS_H
#define SRC_CLI_SIGNALS_H

#include <stdbool.h>

void signals_catch(void);
bool signal_has_arrived(void);
/* Raises the signal that arrived, if any, so that a calling shell stops its script too. */
void signals_pass_on(void);

#endif
