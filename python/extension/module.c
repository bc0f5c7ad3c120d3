#include "module.h"

#include <string.h>

static const char *exception_name(gw_status status) {
    switch (status) {
    case GW_BAD_INPUT:
        return "InputError";
    case GW_BAD_USAGE:
        return "UsageError";
    case GW_UNSUPPORTED:
        return "UnsupportedError";
    case GW_IO_FAILED:
        return "FileError";
    default:
        return "RunError";
    }
}

PyObject *gw_py_raise(const gw_error *err) {
    if (PyErr_Occurred()) return NULL;
    if (err->status == GW_NO_MEMORY) return PyErr_Format(PyExc_MemoryError, "%s", err->message);
    PyObject *errors = PyImport_ImportModule("greenwise.errors");
    PyObject *kind = errors ? PyObject_GetAttrString(errors, exception_name(err->status)) : NULL;
    if (kind) PyErr_Format(kind, "%s", err->message);
    Py_XDECREF(kind);
    Py_XDECREF(errors);
    return NULL;
}

PyObject *gw_py_text(void *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_BuildValue("");
}

static PyObject *release_threads(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    gw_release_threads();
    Py_RETURN_NONE;
}

static PyMethodDef own_functions[] = {{"release_threads", release_threads, METH_NOARGS, NULL}, {0}};

static int add_members(PyObject *module) {
    if (PyModule_AddFunctions(module, own_functions) < 0) return -1;
    if (PyModule_AddStringConstant(module, "version", gw_version()) < 0) return -1;
    if (PyModule_AddFunctions(module, gw_py_command_functions) < 0) return -1;
    if (PyModule_AddFunctions(module, gw_py_pilot_functions) < 0) return -1;
    if (PyModule_AddFunctions(module, gw_py_env_functions) < 0) return -1;
    if (gw_py_add_cityflow(module) < 0) return -1;
    return 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_members}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "greenwise._core", .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    return PyModuleDef_Init(&definition);
}
