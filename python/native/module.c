#include "python/native/native.h"

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(bugprone-reserved-identifier): Python's rule. */

PyMODINIT_FUNC PyInit__native(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static PyMethodDef methods[] = {
        {"run", run_command, METH_VARARGS, NULL},
        {"current_gpu", current_gpu, METH_NOARGS, NULL},
        {"guard_open", guard_open, METH_O, NULL},
        {"guard_check", guard_check, METH_VARARGS, NULL},
        {"loader_open", loader_open, METH_VARARGS, NULL},
        {"loader_start", loader_start, METH_VARARGS, NULL},
        {"loader_next", loader_next, METH_O, NULL},
        {"loader_close", loader_close, METH_O, NULL},
        {"copy_tensor", copy_tensor, METH_VARARGS, NULL},
        {"export_tensor", export_tensor, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "shardvet._native",
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", sv_version()) != 0)
        Py_CLEAR(module);
    return module;
}
