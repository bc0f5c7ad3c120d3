// A gw_pilot in a capsule. greenwise.Controller keeps its function alive, and lets one thread at a time use
// it.
#include <math.h>

#include "module.h"

static const char CAPSULE[] = "greenwise.pilot";

static void release(PyObject *capsule) {
    gw_pilot_destroy(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *create(PyObject *module, PyObject *pairs) {
    (void)module;
    gw_options *options = gw_py_options(pairs);
    if (!options) return NULL;
    gw_error err;
    PyThreadState *thread = PyEval_SaveThread();
    gw_pilot *pilot = gw_pilot_create(options, &err);
    PyEval_RestoreThread(thread);
    gw_options_destroy(options);
    if (!pilot) return gw_py_raise(&err);
    PyObject *capsule = PyCapsule_New(pilot, CAPSULE, release);
    if (capsule) return Py_BuildValue("NN", capsule, gw_py_description(gw_pilot_description(pilot)));
    gw_pilot_destroy(pilot);
    return NULL;
}

// Python's own complaint would say neither which row nor what it should be.
static bool refuse(PyObject *fields, const char *rule) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "%s, not %.300R", rule, fields);
    return false;
}

static bool see_vehicle(gw_pilot *pilot, PyObject *fields) {
    const char *lane, *id;
    PyObject *any_id;
    double position_m, speed_mps, length_m = 0;
    if (!PyArg_ParseTuple(fields, "sOdd|d", &lane, &any_id, &position_m, &speed_mps, &length_m))
        return refuse(fields, "a vehicle is (lane id, its id, position_m, speed_mps[, length_m])");
    PyObject *text = PyObject_Str(any_id);
    bool ok = text && PyArg_Parse(text, "s", &id);
    if (ok) gw_pilot_see_vehicle(pilot, lane, id, position_m, speed_mps, length_m);
    Py_XDECREF(text);
    return ok;
}

static bool see_lane(gw_pilot *pilot, PyObject *fields) {
    const char *lane;
    int figure;
    double value;
    if (!PyArg_ParseTuple(fields, "i(sd)", &figure, &lane, &value))
        return refuse(PyTuple_GetItem(fields, 1), "a figure's items are (lane id, number)");
    gw_pilot_see_lane(pilot, lane, figure, value);
    return true;
}

static bool see_all(gw_pilot *pilot, bool (*see)(gw_pilot *, PyObject *), PyObject *rows) {
    PyObject *iterator = PyObject_GetIter(rows);
    bool ok = iterator != NULL;
    for (PyObject *row; ok && (row = PyIter_Next(iterator));) {
        PyObject *fields = PySequence_Tuple(row);
        ok = fields && see(pilot, fields);
        Py_XDECREF(fields);
        Py_DECREF(row);
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred();
}

// The fields of greenwise.Lights.
static PyObject *build_lights(const gw_pilot *pilot, int s) {
    const gw_lights *lights = gw_pilot_lights(pilot, s);
    PyObject *truth[] = {Py_False, Py_True};
    return Py_BuildValue(
        "siOO&O&O&dizOOOO&i", gw_description_phase(gw_pilot_description(pilot), s, lights->phase)->name,
        lights->phase, truth[lights->changing], gw_py_members, &lights->green, gw_py_members, &lights->yellow,
        gw_py_members, &lights->permissive, lights->until_s, lights->light_phase, lights->sumo_state,
        truth[lights->decided], truth[lights->overridden], truth[lights->fell_back], gw_py_text,
        lights->reason, lights->violations);
}

static PyObject *step(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule, *rows;
    double time_s;
    int of_lanes;
    if (!PyArg_ParseTuple(arguments, "OdOp", &capsule, &time_s, &rows, &of_lanes)) return NULL;
    gw_pilot *pilot = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!pilot) return NULL;
    if (!see_all(pilot, of_lanes ? see_lane : see_vehicle, rows)) time_s = NAN;  // which drops the report
    gw_error err;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = gw_pilot_step(pilot, time_s, &err);
    PyEval_RestoreThread(thread);
    if (!ok) return gw_py_raise(&err);
    int count = gw_description_signal_count(gw_pilot_description(pilot));
    PyObject *all = PyList_New(count);
    for (int s = 0; all && s < count; s++) {
        PyObject *lights = build_lights(pilot, s);
        if (!lights || PyList_SetItem(all, s, lights) < 0) Py_CLEAR(all);
    }
    return all;
}

static PyObject *scene(PyObject *module, PyObject *capsule) {
    (void)module;
    const gw_pilot *pilot = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!pilot) return NULL;
    return gw_pilot_scene(pilot) ? gw_py_scene(gw_pilot_scene(pilot)) : Py_BuildValue("");
}

PyMethodDef gw_py_pilot_functions[] = {{"pilot_create", create, METH_O, NULL},
                                       {"pilot_step", step, METH_VARARGS, NULL},
                                       {"pilot_scene", scene, METH_O, NULL},
                                       {0}};
