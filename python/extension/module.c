#include "module.h"

PyObject *gw_py_raise(const gw_error *err) {
    if (PyErr_Occurred()) return NULL;
    PyObject *kind = err->status == GW_NO_MEMORY    ? PyExc_MemoryError
                     : err->status == GW_IO_FAILED  ? PyExc_OSError
                     : err->status == GW_RUN_FAILED ? PyExc_RuntimeError
                                                    : PyExc_ValueError;
    return PyErr_Format(kind, "%s", err->message);
}

static int add_members(PyObject *module) {
    if (PyModule_AddStringConstant(module, "version", gw_version()) < 0) return -1;
    if (PyModule_AddFunctions(module, gw_py_env_functions) < 0) return -1;
    return 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_members}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "greenwise._core", .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    return PyModuleDef_Init(&definition);
}
