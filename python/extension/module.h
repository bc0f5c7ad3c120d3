// What the parts of greenwise._core share. They use only Python's stable ABI and greenwise's public API.
#ifndef GW_PYTHON_MODULE_H
#define GW_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <greenwise/greenwise.h>

// In Python 3.12's headers these take no reference, so an extension built there would crash an older Python.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define Py_RETURN_NONE return Py_BuildValue("")
#define Py_RETURN_TRUE return PyBool_FromLong(1)
#define Py_RETURN_FALSE return PyBool_FromLong(0)

// Raises the exception that fits a failure, unless a callback has raised its own. Returns NULL.
PyObject *gw_py_raise(const gw_error *err);

// From the list that greenwise._options.spell makes. NULL if it has raised. Release with gw_options_destroy.
// A row may have a third member, a greenwise.functions.Decider, which must outlive whatever uses the options.
gw_options *gw_py_options(PyObject *pairs);

// For Py_BuildValue's "O&": any bytes, or NULL, as a str or None; and the bits of a uint64_t as a tuple.
PyObject *gw_py_text(void *text);
PyObject *gw_py_members(void *set);

// What Network and NetworkObservation are made from.
PyObject *gw_py_description(const gw_description *description);
PyObject *gw_py_scene(const gw_scene *scene);

gw_decider gw_py_decide;

extern PyMethodDef gw_py_command_functions[], gw_py_pilot_functions[];

extern PyMethodDef gw_py_env_functions[];
int gw_py_add_cityflow(PyObject *module);

#endif
