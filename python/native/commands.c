#include "python/native/native.h"

#include <stdlib.h>
#include <string.h>

sv_options *options_from_pairs(PyObject *pairs)
{
    sv_options *options = sv_options_new();
    if (!options)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; !PyErr_Occurred() && i < PyList_Size(pairs); i++) {
        const char *name;
        const char *value = NULL;
        PyObject *given;
        if (!PyArg_ParseTuple(PyList_GetItem(pairs, i), "yO", &name, &given) ||
            (given != Py_None && !PyArg_Parse(given, "y", &value)) ||
            sv_options_set(options, name, value) == SV_PASS)
            continue;
        PyErr_Format(PyExc_ValueError, "%s", sv_options_error(options));
    }
    if (!PyErr_Occurred())
        return options;
    sv_options_free(options);
    return NULL;
}

const char **paths_from_tuple(PyObject *names)
{
    const Py_ssize_t count = PyTuple_Size(names);
    const char **paths = calloc((size_t)count + 1, sizeof *paths);
    if (!paths)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; !PyErr_Occurred() && i < count; i++)
        PyArg_Parse(PyTuple_GetItem(names, i), "y", &paths[i]);
    if (!PyErr_Occurred())
        return paths;
    free((void *)paths);
    return NULL;
}

int run_signal_handlers(void *saved, uint64_t records, uint64_t bytes, uint64_t total_bytes)
{
    PyThreadState **state = saved;
    (void)records, (void)bytes, (void)total_bytes;
    PyEval_RestoreThread(*state);
    const bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    *state = PyEval_SaveThread();
    return has_raised;
}

struct watcher {
    PyThreadState *state;
    PyObject *callback; /* May be None. */
};

/* Runs signal handlers and the callback. If one raises, the exception stays set and the job is
 * cancelled. */
static int watch_job(void *context, uint64_t records, uint64_t bytes, uint64_t total_bytes)
{
    struct watcher *watcher = context;
    PyEval_RestoreThread(watcher->state);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && watcher->callback != Py_None)
        Py_XDECREF(PyObject_CallFunction(watcher->callback, "KKK", (unsigned long long)records,
                                         (unsigned long long)bytes,
                                         (unsigned long long)total_bytes));
    const bool has_raised = PyErr_Occurred() != NULL;
    watcher->state = PyEval_SaveThread();
    return has_raised;
}

static sv_report *call(const char *command, const char *const *paths, size_t count,
                       const char *output, const sv_options *options)
{
    if (strcmp(command, "check") == 0)
        return sv_check(paths, count, options);
    if (strcmp(command, "clean") == 0)
        return sv_clean(paths, count, output, options);
    if (strcmp(command, "convert") == 0)
        return sv_convert(paths, count, output, options);
    if (strcmp(command, "init") == 0)
        return sv_init(paths, count, output, options);
    return strcmp(command, "merge") == 0 ? sv_merge(paths, count, output, options) : sv_formats();
}

PyObject *report_as_python(const sv_report *report)
{
    const char *text = sv_report_text(report, 0);
    return report ? Py_BuildValue("(yyyK)", sv_report_json(report), text, sv_report_html(report),
                                  (unsigned long long)sv_report_stamp(report))
                  : PyErr_NoMemory();
}

PyObject *run_command(PyObject *module, PyObject *arguments)
{
    const char *command;
    const char *output = NULL;
    PyObject *names, *target, *pairs;
    struct watcher watcher;
    unsigned extras;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "sOOO!OI", &command, &names, &target, &PyList_Type, &pairs,
                          &watcher.callback, &extras) ||
        (target != Py_None && !PyArg_Parse(target, "y", &output)))
        return NULL;
    const bool is_memory = PyList_Check(names);
    const Py_ssize_t count = PyObject_Length(names);
    const char **paths = is_memory ? NULL : paths_from_tuple(names);
    sv_array *arrays = is_memory ? arrays_from_pairs(names) : NULL;
    sv_options *options = PyErr_Occurred() ? NULL : options_from_pairs(pairs);
    sv_report *report = NULL;
    if (options) {
        sv_options_set_extras(options, extras);
        sv_options_on_progress(options, watch_job, &watcher);
        watcher.state = PyEval_SaveThread();
        report = is_memory ? sv_check_arrays(arrays, (size_t)count, options)
                           : call(command, paths, (size_t)count, output, options);
        PyEval_RestoreThread(watcher.state);
    }
    PyObject *result = PyErr_Occurred() ? NULL : report_as_python(report);
    sv_report_free(report);
    sv_options_free(options);
    free(paths);
    free(arrays);
    return result;
}
