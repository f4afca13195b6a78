/* Exports a tensor as a DLPack capsule, in the versioned form or the one from before version 1. */
#include "python/native/dlpack.h"

#include <stdlib.h>

struct managed {
    union {
        struct unversioned_tensor unversioned;
        struct versioned_tensor versioned;
    };
    int64_t strides[];
};

/* A consumer may call a deleter on any thread, and after Python has shut down. */
static void release_tensor(PyObject *owner, void *managed)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(owner);
        PyGILState_Release(state);
    }
    free(managed);
}

static void delete_unversioned(struct unversioned_tensor *self)
{
    release_tensor(self->owner, self);
}

static void delete_versioned(struct versioned_tensor *self)
{
    release_tensor(self->owner, self);
}

static void free_unless_taken(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, UNUSED_CAPSULE))
        delete_unversioned(PyCapsule_GetPointer(capsule, UNUSED_CAPSULE));
    else if (PyCapsule_IsValid(capsule, UNUSED_VERSIONED_CAPSULE))
        delete_versioned(PyCapsule_GetPointer(capsule, UNUSED_VERSIONED_CAPSULE));
}

static struct dl_tensor describe(const sv_tensor *tensor, uint8_t type_code, uint8_t bits,
                                 int64_t *strides)
{
    int64_t stride = 1;
    for (size_t i = tensor->rank; i-- > 0; stride *= tensor->shape[i])
        strides[i] = stride;
    return (struct dl_tensor){.data = tensor->data,
                              .device_type = tensor->device < 0 ? DEVICE_CPU : DEVICE_CUDA,
                              .device_id = tensor->device < 0 ? 0 : tensor->device,
                              .rank = (int32_t)tensor->rank,
                              .type_code = type_code,
                              .bits = bits,
                              .lanes = 1,
                              .shape = tensor->shape,
                              .strides = strides};
}

PyObject *export_tensor(PyObject *module, PyObject *arguments)
{
    PyObject *owner;
    Py_ssize_t index;
    unsigned char type_code, bits;
    unsigned major, minor;
    int is_copied;
    (void)module;
    const sv_batch *batch = PyArg_ParseTuple(arguments, "Onbb(II)p", &owner, &index, &type_code,
                                             &bits, &major, &minor, &is_copied)
                                ? PyCapsule_GetPointer(owner, BATCH_CAPSULE)
                                : NULL;
    const sv_tensor *tensor = sv_batch_tensor(batch, (size_t)index);
    if (!tensor)
        return batch ? PyErr_Format(PyExc_IndexError, "there is no such tensor") : NULL;
    struct managed *managed = malloc(sizeof *managed + tensor->rank * sizeof *managed->strides);
    if (!managed)
        return PyErr_NoMemory();
    const struct dl_tensor described = describe(tensor, type_code, bits, managed->strides);
    Py_INCREF(owner);
    if (major == 0)
        managed->unversioned = (struct unversioned_tensor){described, owner, delete_unversioned};
    else
        managed->versioned = (struct versioned_tensor){.major = major,
                                                       .minor = minor,
                                                       .owner = owner,
                                                       .deleter = delete_versioned,
                                                       .flags = is_copied ? FLAG_IS_COPIED : 0,
                                                       .tensor = described};
    PyObject *capsule = PyCapsule_New(
        managed, major == 0 ? UNUSED_CAPSULE : UNUSED_VERSIONED_CAPSULE, free_unless_taken);
    if (!capsule)
        release_tensor(owner, managed);
    return capsule;
}
