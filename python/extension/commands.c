#include <string.h>

#include "module.h"

// Python's signal handlers run only when asked, so this is also how Ctrl-C stops the work.
static bool watch(void *progress, const gw_progress_update *update) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && progress != Py_None && *update->stage) {
        Py_XDECREF(PyObject_CallFunction(progress, "O&ddO&", gw_py_text, update->stage, update->done,
                                         update->total, gw_py_text, update->detail));
    }
    bool goes_on = !PyErr_Occurred();
    PyGILState_Release(state);
    return goes_on;
}

static gw_results *carry_out(const char *command, const char *method, const gw_options *options,
                             gw_error *err) {
    if (strcmp(command, "check") == 0) return gw_command_check(options, err);
    if (strcmp(command, "run") == 0) return gw_command_run(options, err);
    return strcmp(command, "compare") == 0 ? gw_command_compare(options, err)
                                           : gw_command_train(method, options, err);
}

static PyObject *command(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name, *method;
    PyObject *pairs, *progress;
    if (!PyArg_ParseTuple(arguments, "szOO", &name, &method, &pairs, &progress)) return NULL;
    gw_options *options = gw_py_options(pairs);
    if (!options) return NULL;
    gw_options_watch(options, watch, progress);
    gw_error err;
    PyThreadState *thread = PyEval_SaveThread();
    gw_results *results = carry_out(name, method, options, &err);
    PyEval_RestoreThread(thread);
    gw_options_destroy(options);
    PyObject *texts = !results || PyErr_Occurred() ? gw_py_raise(&err)
                                                   : Py_BuildValue("sO&O&", gw_results_json(results),
                                                                   gw_py_text, gw_results_tables(results),
                                                                   gw_py_text, gw_results_warnings(results));
    gw_results_destroy(results);
    return texts;
}

static PyObject *describe(PyObject *module, PyObject *pairs) {
    (void)module;
    gw_options *options = gw_py_options(pairs);
    if (!options) return NULL;
    gw_error err;
    PyThreadState *thread = PyEval_SaveThread();
    gw_description *description = gw_describe(options, &err);
    PyEval_RestoreThread(thread);
    gw_options_destroy(options);
    PyObject *described = description ? gw_py_description(description) : gw_py_raise(&err);
    gw_description_destroy(description);
    return described;
}

PyMethodDef gw_py_command_functions[] = {
    {"command", command, METH_VARARGS, NULL}, {"describe", describe, METH_O, NULL}, {0}};
