/* shardvet._native exposes the C API to Python. _native.pyi gives the functions' types. */
#ifndef PYTHON_NATIVE_NATIVE_H
#define PYTHON_NATIVE_NATIVE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include <stdbool.h>

#include "include/shardvet.h"

#define BATCH_CAPSULE "shardvet.batch"

/* Builds options from a list of (name, value) pairs of bytes. A value may be None. Raises
 * ValueError for a bad option. */
sv_options *options_from_pairs(PyObject *pairs);

/* Returns an array to be freed, which borrows from a tuple of bytes, or NULL after an exception. */
const char **paths_from_tuple(PyObject *names);

/* A progress callback that briefly takes the GIL to run signal handlers. If one raises, the
 * exception stays set and the call is cancelled. `saved` is a PyThreadState **. */
int run_signal_handlers(void *saved, uint64_t records, uint64_t bytes, uint64_t total_bytes);

PyObject *run_command(PyObject *module, PyObject *arguments);
/* Returns what Python's Report is made from. */
PyObject *report_as_python(const sv_report *report);

/* Returns an array to be freed, which borrows from the list. It returns NULL after an exception. */
sv_array *arrays_from_pairs(PyObject *pairs);
PyObject *current_gpu(PyObject *module, PyObject *unused);
PyObject *guard_open(PyObject *module, PyObject *pairs);
PyObject *guard_check(PyObject *module, PyObject *arguments);

PyObject *loader_open(PyObject *module, PyObject *arguments);
PyObject *loader_start(PyObject *module, PyObject *arguments);
PyObject *loader_next(PyObject *module, PyObject *capsule);
PyObject *loader_close(PyObject *module, PyObject *capsule);

PyObject *copy_tensor(PyObject *module, PyObject *arguments);
PyObject *export_tensor(PyObject *module, PyObject *arguments);

#endif
