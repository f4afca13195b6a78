/* Hands a tensor over as DLPack's unversioned capsule, which every consumer takes. */
#include "python/native/native.h"

#include <stdlib.h>

#define UNUSED_CAPSULE "dltensor"

enum {
    DEVICE_CPU = 1,
    DEVICE_CUDA = 2,
};

/* As DLManagedTensor lies in memory. */
struct managed_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* NULL for C order. */
    uint64_t byte_offset;
    void *owner;
    void (*deleter)(struct managed_tensor *self);
};

/* A consumer may call this on any thread, and after Python has shut down. */
static void let_go(struct managed_tensor *tensor)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)tensor->owner);
        PyGILState_Release(state);
    }
    free(tensor);
}

/* A consumer renames the capsule when it takes the tensor. */
static void free_unless_taken(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, UNUSED_CAPSULE))
        let_go(PyCapsule_GetPointer(capsule, UNUSED_CAPSULE));
}

PyObject *export_tensor(PyObject *module, PyObject *arguments)
{
    PyObject *owner;
    Py_ssize_t index;
    unsigned char type_code, bits;
    (void)module;
    const sv_batch *batch = PyArg_ParseTuple(arguments, "Onbb", &owner, &index, &type_code, &bits)
                                ? PyCapsule_GetPointer(owner, BATCH_CAPSULE)
                                : NULL;
    const sv_tensor *tensor = sv_batch_tensor(batch, (size_t)index);
    if (!tensor)
        return batch ? PyErr_Format(PyExc_IndexError, "there is no such tensor") : NULL;
    struct managed_tensor *managed = malloc(sizeof *managed);
    if (!managed)
        return PyErr_NoMemory();
    *managed = (struct managed_tensor){.data = tensor->data,
                                       .device_type = tensor->device < 0 ? DEVICE_CPU : DEVICE_CUDA,
                                       .device_id = tensor->device < 0 ? 0 : tensor->device,
                                       .rank = (int32_t)tensor->rank,
                                       .type_code = type_code,
                                       .bits = bits,
                                       .lanes = 1,
                                       .shape = tensor->shape,
                                       .owner = Py_NewRef(owner),
                                       .deleter = let_go};
    PyObject *capsule = PyCapsule_New(managed, UNUSED_CAPSULE, free_unless_taken);
    if (!capsule)
        let_go(managed);
    return capsule;
}
