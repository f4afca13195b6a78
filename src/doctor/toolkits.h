/* Which CUDA toolkits, drivers and compiled code go with which GPUs. A capability is
 * 10 * major + minor. */
#ifndef SRC_DOCTOR_TOOLKITS_H
#define SRC_DOCTOR_TOOLKITS_H

#include "base/bytes.h"

/* From worst to best. */
enum code_fit {
    CODE_NONE,
    CODE_PTX, /* The driver must compile it first. */
    CODE_NATIVE,
};

/* Of a list such as "sm_80 sm_90a compute_90". */
enum code_fit architectures_fit(const char *architectures, int capability);
/* The best that anything built with this toolkit can have. */
enum code_fit toolkit_fit(int toolkit, int capability);
bool driver_runs_toolkit(int driver, int toolkit);
/* The least release of the driver for a toolkit, or 0 if it is not known. */
int least_driver_release(int toolkit);

struct cuda_text {
    char text[48];
};

/* 12040 as "12.4". */
struct cuda_text version_text(int version);
/* 86 as "8.6". */
struct cuda_text capability_text(int capability);
/* The toolkits that make machine code for a GPU, as "CUDA 11.8 or later". */
struct cuda_text toolkits_text(int capability);

#endif
