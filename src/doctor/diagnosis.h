/* Derives problems and their cures from the facts. Nothing here looks at the machine. */
#ifndef SRC_DOCTOR_DIAGNOSIS_H
#define SRC_DOCTOR_DIAGNOSIS_H

#include "base/buffer.h"
#include "src/doctor/facts.h"

enum {
    NO_GPU = -1,
};

/* The texts may quote another program, so they can contain any bytes. */
struct problem {
    const char *name;
    int gpu;               /* NO_GPU if the problem concerns no single GPU. */
    const char *framework; /* The framework's module name, or NULL. */
    struct error message, cure;
};

/* Appends a struct problem for each problem, except those that only follow from another. */
void diagnose(const struct facts *facts, struct buffer *problems);

/* True if the framework lists its architectures, and has no machine code for one of the GPUs. */
bool lists_no_code(const struct facts *facts, const struct framework_facts *framework);

/* machine_diagnosis.c: `diagnose` calls the first, and shares the other two. */
void diagnose_machine(const struct facts *facts, struct buffer *problems);
bool is_nearly_full(const struct gpu_facts *gpu);
/* Returns the start of a cure, such as "Update the NVIDIA driver to release 580 or later". */
struct error driver_update(int toolkit);

#endif
