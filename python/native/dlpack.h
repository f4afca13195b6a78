/* The structs of DLPack, by which frameworks hand tensors to each other. */
#ifndef PYTHON_NATIVE_DLPACK_H
#define PYTHON_NATIVE_DLPACK_H

#include "python/native/native.h"

/* A consumer renames the capsule when it takes the tensor. */
#define UNUSED_CAPSULE "dltensor"
#define UNUSED_VERSIONED_CAPSULE "dltensor_versioned"

enum {
    DEVICE_CPU = 1,
    DEVICE_CUDA = 2,
    FLAG_IS_COPIED = 2,
};

/* These three have the layouts of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides;
    uint64_t byte_offset;
};

struct unversioned_tensor {
    struct dl_tensor tensor;
    PyObject *owner;
    void (*deleter)(struct unversioned_tensor *self);
};

struct versioned_tensor {
    uint32_t major, minor;
    PyObject *owner;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    struct dl_tensor tensor;
};

#endif
