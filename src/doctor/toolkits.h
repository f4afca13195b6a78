/* Tells which CUDA toolkits, drivers and compiled code work with which GPUs. A capability is the
 * GPU's compute capability, as 10 * major + minor. */
#ifndef SRC_DOCTOR_TOOLKITS_H
#define SRC_DOCTOR_TOOLKITS_H

#include "base/bytes.h"

/* How well compiled code suits a GPU, from worst to best. */
enum code_fit {
    CODE_NONE,
    CODE_PTX, /* The driver must compile it first. */
    CODE_NATIVE,
};

/* Returns the best fit of any entry in a list such as "sm_80 sm_90a compute_90". */
enum code_fit architectures_fit(const char *architectures, int capability);
/* Returns the best fit that code built with this toolkit can have. */
enum code_fit toolkit_fit(int toolkit, int capability);
bool driver_runs_toolkit(int driver, int toolkit);
/* Returns the oldest driver release that runs a toolkit, or 0 if it is not known. */
int least_driver_release(int toolkit);

struct cuda_text {
    char text[48];
};

/* Formats 12040 as "12.4". */
struct cuda_text version_text(int version);
/* Formats 86 as "8.6". */
struct cuda_text capability_text(int capability);
/* Names the toolkits that make machine code for a GPU, such as "CUDA 11.8 or later". */
struct cuda_text toolkits_text(int capability);

#endif
