/* Failures raise RuntimeError, which the Python package converts to its own exception. */
#include "python/native/native.h"

#include <stdlib.h>

#define LOADER_CAPSULE "shardvet.loader"

struct handle {
    sv_loader *loader; /* NULL once it is closed. */
    PyThreadState *state;
    bool is_busy; /* A call is running without the GIL. */
};

static struct handle *enter(PyObject *capsule)
{
    struct handle *handle = PyCapsule_GetPointer(capsule, LOADER_CAPSULE);
    if (!handle)
        return NULL;
    if (handle->is_busy || !handle->loader) {
        PyErr_SetString(PyExc_RuntimeError, handle->is_busy ? "another thread is using this loader"
                                                            : "the loader is closed");
        return NULL;
    }
    handle->is_busy = true;
    handle->state = PyEval_SaveThread();
    return handle;
}

/* Retakes the GIL. Returns false, with an exception set, if the call has failed. */
static bool leave(struct handle *handle, sv_status status)
{
    PyEval_RestoreThread(handle->state);
    handle->is_busy = false;
    if (status != SV_PASS && !PyErr_Occurred())
        PyErr_Format(PyExc_RuntimeError, "%s", sv_loader_error(handle->loader));
    return !PyErr_Occurred();
}

static void free_handle(PyObject *capsule)
{
    struct handle *handle = PyCapsule_GetPointer(capsule, LOADER_CAPSULE);
    sv_loader_close(handle->loader);
    free(handle);
}

static PyObject *open_folders(const char *const *folders, size_t count, uint64_t batch_size,
                              PyObject *pairs)
{
    sv_options *options = options_from_pairs(pairs);
    struct handle *handle = options ? calloc(1, sizeof *handle) : NULL;
    PyObject *capsule = handle ? PyCapsule_New(handle, LOADER_CAPSULE, free_handle) : NULL;
    if (!capsule) {
        sv_options_free(options);
        free(handle);
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    }
    sv_options_on_progress(options, run_signal_handlers, &handle->state);
    handle->state = PyEval_SaveThread();
    handle->loader = sv_loader_open_all(folders, count, batch_size, options);
    sv_options_free(options);
    if (leave(handle, sv_loader_error(handle->loader) ? SV_ERROR : SV_PASS))
        return Py_BuildValue("(NKK)", capsule,
                             (unsigned long long)sv_loader_batches(handle->loader),
                             (unsigned long long)sv_loader_order(handle->loader));
    Py_DECREF(capsule);
    return NULL;
}

PyObject *loader_open(PyObject *module, PyObject *arguments)
{
    unsigned long long batch_size;
    PyObject *names, *pairs;
    (void)module;
    const char **folders = PyArg_ParseTuple(arguments, "O!KO!", &PyTuple_Type, &names, &batch_size,
                                            &PyList_Type, &pairs)
                               ? paths_from_tuple(names)
                               : NULL;
    PyObject *opened =
        folders ? open_folders(folders, (size_t)PyTuple_Size(names), batch_size, pairs) : NULL;
    free((void *)folders);
    return opened;
}

PyObject *loader_start(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    unsigned long long epoch, batch;
    (void)module;
    struct handle *handle =
        PyArg_ParseTuple(arguments, "OKK", &capsule, &epoch, &batch) ? enter(capsule) : NULL;
    return handle && leave(handle, sv_loader_start_at(handle->loader, epoch, batch))
               ? Py_NewRef(Py_None)
               : NULL;
}

/* `streams` is a dictionary whose keys are the streams that the batch's tensors were exported to.
 * Returns NULL if one of them is unknown, or if out of memory. */
static void **list_streams(PyObject *streams)
{
    void **listed = (void **)calloc((size_t)PyDict_Size(streams) + 1, sizeof *listed);
    PyObject *key;
    for (Py_ssize_t place = 0, i = 0; listed && PyDict_Next(streams, &place, &key, NULL); i++) {
        if (key == Py_None) {
            free((void *)listed);
            return NULL;
        }
        listed[i] = PyLong_AsVoidPtr(key);
    }
    return listed;
}

static void release_batch(PyObject *capsule)
{
    sv_batch *batch = PyCapsule_GetPointer(capsule, BATCH_CAPSULE);
    PyObject *streams = PyCapsule_GetContext(capsule);
    const size_t count = (size_t)PyDict_Size(streams);
    void **listed = list_streams(streams);
    const sv_tensor *first = sv_batch_tensor(batch, 0);
    /* This may wait for the GPU, whose work may in turn wait for a callback into Python. */
    PyThreadState *state = first && first->device >= 0 ? PyEval_SaveThread() : NULL;
    if (listed)
        sv_batch_release_after(batch, listed, count);
    else
        sv_batch_release(batch);
    if (state)
        PyEval_RestoreThread(state);
    free((void *)listed);
    Py_DECREF(streams);
}

static PyObject *describe(const sv_tensor *tensor)
{
    PyObject *shape = PyTuple_New((Py_ssize_t)tensor->rank);
    for (size_t i = 0; shape && i < tensor->rank; i++) {
        PyObject *length = PyLong_FromLongLong(tensor->shape[i]);
        if (!length || PyTuple_SetItem(shape, (Py_ssize_t)i, length) != 0)
            Py_CLEAR(shape);
    }
    return shape ? Py_BuildValue("(ssNKi)", tensor->name, tensor->dtype, shape,
                                 (unsigned long long)(uintptr_t)tensor->data, tensor->device)
                 : NULL;
}

/* Returns a capsule that releases the batch, the dictionary of its streams, and its tensors. */
static PyObject *wrap_batch(sv_batch *batch)
{
    PyObject *streams = PyDict_New();
    PyObject *owner = streams ? PyCapsule_New(batch, BATCH_CAPSULE, release_batch) : NULL;
    if (!owner) {
        Py_XDECREF(streams);
        sv_batch_release_after(batch, NULL, 0);
        return NULL;
    }
    PyCapsule_SetContext(owner, streams);
    PyObject *tensors = PyList_New(0);
    for (size_t i = 0; tensors && sv_batch_tensor(batch, i); i++) {
        PyObject *tensor = describe(sv_batch_tensor(batch, i));
        if (!tensor || PyList_Append(tensors, tensor) != 0)
            Py_CLEAR(tensors);
        Py_XDECREF(tensor);
    }
    PyObject *result = tensors ? PyTuple_Pack(3, owner, streams, tensors) : NULL;
    Py_XDECREF(tensors);
    Py_DECREF(owner);
    return result;
}

PyObject *loader_next(PyObject *module, PyObject *capsule)
{
    sv_batch *batch = NULL;
    (void)module;
    struct handle *handle = enter(capsule);
    if (!handle || !leave(handle, sv_loader_next(handle->loader, &batch)))
        return NULL;
    return batch ? wrap_batch(batch) : Py_NewRef(Py_None);
}

PyObject *copy_tensor(PyObject *module, PyObject *arguments)
{
    PyObject *owner;
    Py_ssize_t index;
    int to_host;
    (void)module;
    const sv_batch *batch = PyArg_ParseTuple(arguments, "Onp", &owner, &index, &to_host)
                                ? PyCapsule_GetPointer(owner, BATCH_CAPSULE)
                                : NULL;
    if (!batch)
        return NULL;
    const char *problem;
    PyThreadState *state = PyEval_SaveThread();
    sv_batch *copy = sv_batch_copy(batch, (size_t)index, to_host, &problem);
    PyEval_RestoreThread(state);
    return copy ? wrap_batch(copy) : PyErr_Format(PyExc_BufferError, "%s", problem);
}

PyObject *loader_close(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *handle = enter(capsule);
    if (!handle)
        return NULL;
    sv_loader_close(handle->loader);
    handle->loader = NULL;
    return leave(handle, SV_PASS) ? Py_NewRef(Py_None) : NULL;
}
