#include "module.h"

gw_options *gw_py_options(PyObject *pairs) {
    Py_ssize_t count = PyList_Size(pairs);
    if (count < 0) return NULL;
    gw_options *options = gw_options_create();
    if (!options) PyErr_NoMemory();
    for (Py_ssize_t i = 0; options && i < count; i++) {
        const char *name, *value;
        PyObject *decider = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(pairs, i), "sy|O", &name, &value, &decider)) {
            gw_options_destroy(options);
            return NULL;
        }
        if (decider) {
            gw_options_add_controller(options, value, gw_py_decide, decider);
        } else {
            gw_options_set(options, name, value);
        }
    }
    return options;
}
