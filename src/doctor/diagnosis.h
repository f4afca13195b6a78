/* From facts to problems and their cures. Nothing here looks at the machine. */
#ifndef SRC_DOCTOR_DIAGNOSIS_H
#define SRC_DOCTOR_DIAGNOSIS_H

#include "base/buffer.h"
#include "src/doctor/facts.h"

enum {
    NO_GPU = -1,
};

/* Its texts may quote a foreign program, and so hold any bytes. */
struct problem {
    const char *name;
    int gpu;               /* Or NO_GPU. */
    const char *framework; /* Its module, or NULL. */
    struct error message, cure;
};

/* Appends to a buffer of struct problem. What merely follows from another problem is left out. */
void diagnose(const struct facts *facts, struct buffer *problems);

/* Whether a framework lists its architectures, and has no machine code for one of the GPUs. */
bool lists_no_code(const struct facts *facts, const struct framework_facts *framework);

/* The two halves of `diagnose`, and what they share. */
void diagnose_machine(const struct facts *facts, struct buffer *problems);
void diagnose_framework(const struct facts *facts, enum framework which, struct buffer *problems);
bool is_nearly_full(const struct gpu_facts *gpu);
/* The start of a cure: "Update the NVIDIA driver to release 580 or later". */
struct error driver_update(int toolkit);

#endif
