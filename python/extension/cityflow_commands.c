// The methods of an engine that set something.
#include "cityflow.h"

// For "O&". Like CityFlow, it takes an array or tensor of one number, which is how agents often give an
// action.
static int whole_number(PyObject *object, void *address) {
    bool convertible = PyNumber_Check(object) && !PyFloat_Check(object);
    PyObject *number = convertible ? PyNumber_Long(object) : PyNumber_Index(object);
    long long value = number ? PyLong_AsLongLong(number) : -1;
    Py_XDECREF(number);
    *(long long *)address = value;
    return value != -1 || !PyErr_Occurred();
}

GW_PY_METHOD(gw_py_set_tl_phase) {
    gw_py_engine *self = (gw_py_engine *)object;
    const char *id;
    long long phase;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "sO&:set_tl_phase",
                                     GW_PY_KEYWORDS("intersection_id", "phase_id"), &id, whole_number,
                                     &phase)) {
        return NULL;
    }
    if (phase != (int)phase) return PyErr_Format(PyExc_OverflowError, "there is no phase %lld", phase);
    if (!gw_py_engine_enter(self)) return NULL;
    return gw_py_engine_done(self, gw_cityflow_set_phase(self->engine, id, (int)phase, &err), &err);
}

GW_PY_METHOD(gw_py_set_random_seed) {
    gw_py_engine *self = (gw_py_engine *)object;
    long long seed;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&:set_random_seed", GW_PY_KEYWORDS("seed"),
                                     whole_number, &seed) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    gw_cityflow_set_seed(self->engine, (uint32_t)seed);
    return gw_py_engine_leave(self, Py_BuildValue(""));
}

// ---- Vehicles ----

GW_PY_METHOD(gw_py_set_vehicle_speed) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *id;
    double speed_mps;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "Ud:set_vehicle_speed",
                                     GW_PY_KEYWORDS("vehicle_id", "speed"), &id, &speed_mps) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    gw_cityflow_vehicle state;
    gw_error err;
    int vehicle = gw_py_find_vehicle(self, id, &state);
    if (vehicle < 0) return gw_py_engine_leave(self, NULL);
    return gw_py_engine_done(self, gw_cityflow_set_speed(self->engine, vehicle, speed_mps, &err), &err);
}

// The ids of some roads, which last until it is freed. A zeroed struct is empty.
typedef struct road_list {
    PyObject *tuple;
    const char **ids;
    int count;
} road_list;

static bool read_roads(road_list *roads, PyObject *sequence) {
    if (PyUnicode_Check(sequence))
        return PyErr_Format(PyExc_TypeError, "a route is a list of road ids, not a str");
    roads->tuple = PySequence_Tuple(sequence);
    if (!roads->tuple) return false;
    roads->count = (int)PyTuple_Size(roads->tuple);
    roads->ids = (const char **)PyMem_Malloc(roads->count * sizeof *roads->ids);
    if (!roads->ids) return PyErr_NoMemory();
    for (int i = 0; i < roads->count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(roads->tuple, i), "s;a road's id is a str", &roads->ids[i]))
            return false;
    }
    return true;
}

static void free_roads(road_list *roads) {
    Py_XDECREF(roads->tuple);
    PyMem_Free(roads->ids);
}

static PyObject *reroute(gw_py_engine *self, const char *id, const road_list *roads) {
    if (!gw_py_engine_enter(self)) return NULL;
    gw_error err;
    int vehicle = gw_cityflow_find_vehicle(self->engine, id);
    bool ok = gw_cityflow_set_route(self->engine, vehicle, roads->ids, roads->count, &err);
    if (ok) Py_CLEAR(self->vehicles[vehicle].route);
    gw_py_engine_leave(self, NULL);
    if (!ok && err.status == GW_NO_MEMORY) return gw_py_raise(&err);
    if (!ok && PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "the route was refused: %s", err.message) < 0)
        return NULL;
    return PyBool_FromLong(ok);
}

GW_PY_METHOD(gw_py_set_vehicle_route) {
    const char *id;
    PyObject *route;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "sO:set_vehicle_route",
                                     GW_PY_KEYWORDS("vehicle_id", "route"), &id, &route))
        return NULL;
    road_list roads = {0};
    PyObject *result = read_roads(&roads, route) ? reroute((gw_py_engine *)object, id, &roads) : NULL;
    free_roads(&roads);
    return result;
}

// `items` is a list of pairs.
static PyObject *push(gw_py_engine *self, PyObject *items, const road_list *roads) {
    int count = (int)PyList_Size(items);
    gw_cityflow_setting *settings = PyMem_Malloc(count * sizeof *settings);
    if (!settings) return PyErr_NoMemory();
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = PyArg_Parse(PyList_GetItem(items, i), "(sd);info maps names to numbers", &settings[i].name,
                         &settings[i].value);
    }
    gw_error err;
    PyObject *result = NULL;
    if (ok && gw_py_engine_enter(self)) {
        ok = gw_cityflow_push_vehicle(self->engine, settings, count, roads->ids, roads->count, &err);
        result = gw_py_engine_done(self, ok, &err);
    }
    PyMem_Free(settings);
    return result;
}

GW_PY_METHOD(gw_py_push_vehicle) {
    PyObject *info, *route;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO:push_vehicle", GW_PY_KEYWORDS("info", "roads"),
                                     &info, &route)) {
        return NULL;
    }
    if (!PyObject_HasAttrString(info, "items"))
        return PyErr_Format(PyExc_TypeError, "info maps names to numbers, as a dict does");
    road_list roads = {0};
    PyObject *items = read_roads(&roads, route) ? PyMapping_Items(info) : NULL;
    PyObject *result = items ? push((gw_py_engine *)object, items, &roads) : NULL;
    Py_XDECREF(items);
    free_roads(&roads);
    return result;
}

// ---- Replays ----

GW_PY_METHOD(gw_py_set_save_replay) {
    gw_py_engine *self = (gw_py_engine *)object;
    int on;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "p:set_save_replay", GW_PY_KEYWORDS("open"), &on) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    return gw_py_engine_done(self, gw_cityflow_set_save_replay(self->engine, on, &err), &err);
}

GW_PY_METHOD(gw_py_set_replay_file) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *file, *result = NULL;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&:set_replay_file", GW_PY_KEYWORDS("replay_file"),
                                     PyUnicode_FSConverter, &file)) {
        return NULL;
    }
    if (gw_py_engine_enter(self))
        result = gw_py_engine_done(
            self, gw_cityflow_set_replay_file(self->engine, PyBytes_AsString(file), &err), &err);
    Py_DECREF(file);
    return result;
}
