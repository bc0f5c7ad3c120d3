// What the parts of greenwise._core share. They use only Python's stable ABI and greenwise's public API.
#ifndef GW_PYTHON_MODULE_H
#define GW_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <greenwise/greenwise.h>

// Raises the exception that fits a failure, unless a callback has raised its own. Returns NULL.
PyObject *gw_py_raise(const gw_error *err);

// From the list that greenwise._options.spell makes. NULL if it has raised. Release with gw_options_destroy.
gw_options *gw_py_options(PyObject *pairs);

extern PyMethodDef gw_py_env_functions[];

#endif
