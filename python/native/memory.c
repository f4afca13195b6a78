/* Describes Python's arrays to the C API, without copying them. Each comes as a pair of a name and
 * a capsule, which is NumPy's __array_struct__ or one from __dlpack__. */
#include "python/native/dlpack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_CAPSULE "shardvet.guard"

enum {
    MAX_DIMENSIONS = 64,
    NUMPY_NOT_SWAPPED = 0x200,
    DEVICE_PINNED = 3,
};

/* It has the layout of NumPy's PyArrayInterface. */
struct numpy_array {
    int two, rank;
    char kind;
    int item_size, flags;
    const int64_t *shape, *strides;
    void *data;
};

struct description {
    char dtype[16];
    int64_t strides[MAX_DIMENSIONS];
};

struct guard_handle {
    sv_options *options;
    sv_guard *guard;
};

/* Returns the name of a number type of DLPack, or NULL. */
static const char *name_of_type(unsigned code, unsigned bits)
{
    static const char *const names[][4] = {
        [0] = {"I8", "I16", "I32", "I64"},
        [1] = {"U8", "U16", "U32", "U64"},
        [2] = {NULL, "F16", "F32", "F64"},
        [4] = {NULL, "BF16"},
        [5] = {NULL, NULL, NULL, "<c8"},
        [6] = {"BOOL"},
        [10] = {"F8_E4M3"},
        [12] = {"F8_E5M2"},
    };
    for (unsigned i = 0; code < sizeof names / sizeof *names && i < 4; i++) {
        if (bits == 8U << i)
            return names[code][i];
    }
    return NULL;
}

static void describe_numpy(const struct numpy_array *from, sv_array *array, char dtype[16])
{
    static const char kinds[] = "iuf...b"; /* A kind's place is its code in DLPack. */
    const bool is_native = from->flags & NUMPY_NOT_SWAPPED;
    const char *kind = strchr(kinds, from->kind);
    array->dtype = is_native && kind
                       ? name_of_type((unsigned)(kind - kinds), 8 * (unsigned)from->item_size)
                       : NULL;
    if (!array->dtype) {
        snprintf(dtype, 16, "%c%c%d", is_native ? '<' : '>', from->kind,
                 from->item_size / (from->kind == 'U' ? 4 : 1));
        array->dtype = dtype;
    }
    array->rank = (size_t)from->rank;
    array->shape = from->shape;
    array->strides = from->strides;
    array->data = from->data;
    array->is_on_gpu = 0;
}

static bool describe_dlpack(const struct dl_tensor *from, sv_array *array, int64_t *strides)
{
    array->dtype = from->lanes == 1 ? name_of_type(from->type_code, from->bits) : NULL;
    array->is_on_gpu = from->device_type == DEVICE_CUDA && from->device_id == sv_current_gpu();
    const bool is_on_host = from->device_type == DEVICE_CPU || from->device_type == DEVICE_PINNED;
    const char *problem = !is_on_host && !array->is_on_gpu
                              ? "is neither on the host nor on the current GPU"
                          : !array->dtype               ? "has a dtype that cannot be checked"
                          : from->rank > MAX_DIMENSIONS ? "has too many dimensions"
                                                        : NULL;
    if (problem)
        return PyErr_Format(PyExc_TypeError, "\"%s\" %s", array->name ? array->name : "data",
                            problem);
    for (int32_t i = 0; from->strides && i < from->rank; i++)
        strides[i] = from->strides[i] * (from->bits / 8);
    array->rank = (size_t)from->rank;
    array->shape = from->shape;
    array->strides = from->strides ? strides : NULL;
    array->data = from->data ? (const char *)from->data + from->byte_offset : NULL;
    return true;
}

static bool describe(PyObject *pair, sv_array *array, struct description *description)
{
    PyObject *capsule;
    if (!PyArg_ParseTuple(pair, "zO", &array->name, &capsule))
        return false;
    if (PyCapsule_IsValid(capsule, NULL)) {
        describe_numpy(PyCapsule_GetPointer(capsule, NULL), array, description->dtype);
        return true;
    }
    const struct versioned_tensor *versioned =
        PyCapsule_IsValid(capsule, UNUSED_VERSIONED_CAPSULE)
            ? PyCapsule_GetPointer(capsule, UNUSED_VERSIONED_CAPSULE)
            : NULL;
    const struct dl_tensor *tensor =
        versioned ? &versioned->tensor : PyCapsule_GetPointer(capsule, UNUSED_CAPSULE);
    return tensor && describe_dlpack(tensor, array, description->strides);
}

sv_array *arrays_from_pairs(PyObject *pairs)
{
    const size_t count = (size_t)PyList_Size(pairs);
    sv_array *arrays = malloc(count * (sizeof *arrays + sizeof(struct description)) + 1);
    if (!arrays)
        PyErr_NoMemory();
    for (size_t i = 0; arrays && i < count; i++) {
        if (!describe(PyList_GetItem(pairs, (Py_ssize_t)i), &arrays[i],
                      (struct description *)(arrays + count) + i)) {
            free(arrays);
            return NULL;
        }
    }
    return arrays;
}

PyObject *current_gpu(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromLong(sv_current_gpu());
}

static void free_guard(PyObject *capsule)
{
    struct guard_handle *handle = PyCapsule_GetPointer(capsule, GUARD_CAPSULE);
    sv_guard_free(handle->guard);
    sv_options_free(handle->options);
    free(handle);
}

PyObject *guard_open(PyObject *module, PyObject *pairs)
{
    (void)module;
    struct guard_handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(handle, GUARD_CAPSULE, free_guard);
    if (!capsule) {
        free(handle);
        return NULL;
    }
    handle->options = options_from_pairs(pairs);
    handle->guard = handle->options ? sv_guard_new(handle->options) : NULL;
    if (handle->guard)
        return capsule;
    Py_DECREF(capsule);
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

PyObject *guard_check(PyObject *module, PyObject *arguments)
{
    PyObject *capsule, *pairs;
    (void)module;
    const struct guard_handle *handle =
        PyArg_ParseTuple(arguments, "OO!", &capsule, &PyList_Type, &pairs)
            ? PyCapsule_GetPointer(capsule, GUARD_CAPSULE)
            : NULL;
    sv_array *arrays = handle ? arrays_from_pairs(pairs) : NULL;
    if (!arrays)
        return NULL;
    const size_t count = (size_t)PyList_Size(pairs);
    sv_report *report;
    PyThreadState *state = PyEval_SaveThread();
    const sv_status status = sv_guard_check(handle->guard, arrays, count, &report);
    PyEval_RestoreThread(state);
    free(arrays);
    PyObject *result = status == SV_PASS ? Py_NewRef(Py_None) : report_as_python(report);
    sv_report_free(report);
    return result;
}
