// The class greenwise.cityflow.Engine.
#include "cityflow.h"

// A step with fewer is so short that winning the interpreter's lock back from a busy thread would cost far
// more.
enum { LEAST_VEHICLES_TO_UNLOCK = 4000 };

static int engine_init(PyObject *object, PyObject *args, PyObject *keywords) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *path;
    int thread_count = 1;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|i:Engine",
                                     GW_PY_KEYWORDS("config_file", "thread_num"), PyUnicode_FSConverter,
                                     &path, &thread_count)) {
        return -1;
    }
    const char *text = PyBytes_AsString(path);
    gw_error err;
    PyThreadState *state = PyEval_SaveThread();
    gw_cityflow *engine = gw_cityflow_create(text, &err);
    PyEval_RestoreThread(state);
    Py_DECREF(path);
    if (!engine) {
        gw_py_raise(&err);
        return -1;
    }
    if (self->engine && !gw_py_engine_enter(self)) {
        gw_cityflow_destroy(engine);
        return -1;
    }
    gw_py_engine_forget(self);
    self->engine = engine;
    self->user = PyThread_get_thread_ident();
    bool ok = gw_py_engine_keep(self);
    if (!ok) gw_py_engine_forget(self);
    gw_py_engine_leave(self, NULL);
    return ok ? 0 : -1;
}

static void engine_dealloc(PyObject *object) {
    gw_py_engine_forget((gw_py_engine *)object);
    gw_py_free_instance(object);
}

static PyObject *next_step(PyObject *object, PyObject *unused) {
    (void)unused;
    gw_py_engine *self = (gw_py_engine *)object;
    if (!gw_py_engine_enter(self)) return NULL;
    gw_error err;
    self->moment++;
    PyThreadState *state =
        gw_cityflow_running_count(self->engine) >= LEAST_VEHICLES_TO_UNLOCK ? PyEval_SaveThread() : NULL;
    bool ok = gw_cityflow_step(self->engine, &err);
    if (state) PyEval_RestoreThread(state);
    return gw_py_engine_done(self, ok, &err);
}

static GW_PY_METHOD(reset) {
    gw_py_engine *self = (gw_py_engine *)object;
    int reseed = 0;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|p:reset", GW_PY_KEYWORDS("seed"), &reseed) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    self->moment++;
    return gw_py_engine_done(self, gw_cityflow_reset(self->engine, reseed, &err), &err);
}

// ---- Getters ----

#define GETTER(name, answer)                                                                                 \
    static PyObject *name(PyObject *object, PyObject *unused) {                                              \
        (void)unused;                                                                                        \
        gw_py_engine *self = (gw_py_engine *)object;                                                         \
        return gw_py_engine_enter(self) ? gw_py_engine_leave(self, answer) : NULL;                           \
    }

GETTER(get_vehicle_count, PyLong_FromLong(gw_cityflow_running_count(self->engine)))
GETTER(get_current_time, PyFloat_FromDouble(gw_cityflow_time_s(self->engine)))
GETTER(get_average_travel_time, PyFloat_FromDouble(gw_cityflow_average_travel_time_s(self->engine)))
GETTER(get_lane_vehicle_count, gw_py_lane_counts(self, false))
GETTER(get_lane_waiting_vehicle_count, gw_py_lane_counts(self, true))
GETTER(get_lane_vehicles, gw_py_lane_vehicles(self))
GETTER(get_vehicle_speed, gw_py_by_vehicle(self, GW_CITYFLOW_SPEED_MPS))
GETTER(get_vehicle_distance, gw_py_by_vehicle(self, GW_CITYFLOW_DISTANCE_M))
GETTER(get_vehicle_travel_time, gw_py_by_vehicle(self, GW_CITYFLOW_TRAVEL_TIME_S))
GETTER(get_vehicle_waiting_time, gw_py_by_vehicle(self, GW_CITYFLOW_WAITING_TIME_S))

static GW_PY_METHOD(get_vehicles) {
    gw_py_engine *self = (gw_py_engine *)object;
    int with_waiting = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|p:get_vehicles", GW_PY_KEYWORDS("include_waiting"),
                                     &with_waiting) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    gw_cityflow_listing listing = with_waiting ? GW_CITYFLOW_WITH_WAITING : GW_CITYFLOW_RUNNING;
    return gw_py_engine_leave(self, gw_py_id_list(self, gw_cityflow_vehicles(self->engine, listing)));
}

// It spares a call its tuple. The stable ABI names it from 3.10, and 3.9 treats it alike.
#ifndef METH_FASTCALL
#define METH_FASTCALL 0x0080
#endif

#define VEHICLE_METHOD(name)                                                                                 \
    static PyObject *name(PyObject *object, PyObject *const *args, Py_ssize_t count, PyObject *keywords)

// Borrowed.
static PyObject *id_argument(PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                             const char *method) {
    Py_ssize_t named = keywords ? PyTuple_Size(keywords) : 0;
    bool fits = count + named == 1 &&
                (!named || PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "vehicle_id") == 0);
    return fits ? args[0] : PyErr_Format(PyExc_TypeError, "%s() takes one argument, vehicle_id", method);
}

VEHICLE_METHOD(get_vehicle_info) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *id = id_argument(args, count, keywords, "get_vehicle_info");
    return id && gw_py_engine_enter(self) ? gw_py_engine_leave(self, gw_py_vehicle_info(self, id)) : NULL;
}

VEHICLE_METHOD(get_leader) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *id = id_argument(args, count, keywords, "get_leader");
    if (!id || !gw_py_engine_enter(self)) return NULL;
    gw_cityflow_vehicle state;
    int vehicle = gw_py_find_vehicle(self, id, &state);
    if (vehicle < 0) return gw_py_engine_leave(self, NULL);
    int leader = gw_cityflow_leader(self->engine, vehicle);
    return gw_py_engine_leave(self, leader < 0 ? PyUnicode_FromString("")
                                               : Py_BuildValue("O", gw_py_vehicle_id(self, leader)));
}

static GW_PY_METHOD(get_tl_phase) {
    gw_py_engine *self = (gw_py_engine *)object;
    const char *id;
    int phase;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "s:get_tl_phase", GW_PY_KEYWORDS("intersection_id"),
                                     &id) ||
        !gw_py_engine_enter(self)) {
        return NULL;
    }
    bool ok = gw_cityflow_phase(self->engine, id, &phase, &err);
    return gw_py_engine_leave(self, ok ? PyLong_FromLong(phase) : gw_py_raise(&err));
}

// ---- The class ----

#define PLAIN(name, function, doc) {name, function, METH_NOARGS, name "($self, /)\n--\n\n" doc}
#define TAKING(name, function, parameters, doc)                                                              \
    {name, GW_PY_WITH_KEYWORDS(function), name "($self, /, " parameters ")\n--\n\n" doc}
#define OF_VEHICLE(name, function, doc)                                                                      \
    {name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS,                           \
     name "($self, /, vehicle_id)\n--\n\n" doc}

static PyMethodDef methods[] = {
    PLAIN("next_step", next_step, "Advances by the config's interval."),
    TAKING("reset", reset, "seed=False", "Returns to time 0 and, with `seed`, to the config's seed."),
    PLAIN("get_vehicle_count", get_vehicle_count, "How many are running."),
    TAKING("get_vehicles", get_vehicles, "include_waiting=False", "The ids of those that are running."),
    PLAIN("get_lane_vehicle_count", get_lane_vehicle_count, "By lane."),
    PLAIN("get_lane_waiting_vehicle_count", get_lane_waiting_vehicle_count, "Those under 0.1 m/s, by lane."),
    PLAIN("get_lane_vehicles", get_lane_vehicles, "Ids from front to back, by lane."),
    PLAIN("get_vehicle_speed", get_vehicle_speed, "In m/s, by running vehicle."),
    PLAIN("get_vehicle_distance", get_vehicle_distance, "Metres along its lane or lane link, by vehicle."),
    PLAIN("get_vehicle_travel_time", get_vehicle_travel_time, "Seconds since it was due, by vehicle."),
    PLAIN("get_vehicle_waiting_time", get_vehicle_waiting_time, "Seconds of its current stop, by vehicle."),
    OF_VEHICLE("get_vehicle_info", get_vehicle_info, "Its place, speed and route, all as text."),
    OF_VEHICLE("get_leader", get_leader, "The id of the vehicle ahead, or an empty string."),
    PLAIN("get_current_time", get_current_time, "In seconds."),
    PLAIN("get_average_travel_time", get_average_travel_time, "Over finished, running and waiting vehicles."),
    TAKING("get_tl_phase", get_tl_phase, "intersection_id", "The index of its phase, or -1 if it has none."),
    TAKING("set_tl_phase", gw_py_set_tl_phase, "intersection_id, phase_id", "Needs rlTrafficLight."),
    TAKING("set_vehicle_speed", gw_py_set_vehicle_speed, "vehicle_id, speed",
           "For one step, as far as is safe."),
    TAKING("set_vehicle_route", gw_py_set_vehicle_route, "vehicle_id, route",
           "False, with a warning, if refused."),
    TAKING("push_vehicle", gw_py_push_vehicle, "info, roads", "Adds a vehicle, which is due at once."),
    TAKING("set_random_seed", gw_py_set_random_seed, "seed", "Starts the random draws anew."),
    TAKING("set_save_replay", gw_py_set_save_replay, "open", "Pauses or resumes the replay."),
    TAKING("set_replay_file", gw_py_set_replay_file, "replay_file", "Relative to the config's dir."),
    PLAIN("snapshot", gw_py_snapshot, "An Archive of this moment."),
    TAKING("load", gw_py_load, "archive", "Returns to a snapshot."),
    TAKING("load_from_file", gw_py_load_from_file, "path", "Returns to a snapshot that was dumped."),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Engine(config_file, thread_num=1)\n--\n\nCityFlow's Engine, on greenwise's simulator."},
    {Py_tp_new, (void *)PyType_GenericNew},
    {Py_tp_init, (void *)engine_init},
    {Py_tp_dealloc, (void *)engine_dealloc},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"greenwise.cityflow.Engine", sizeof(gw_py_engine), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};

int gw_py_add_cityflow(PyObject *module) {
    PyObject *engine = PyType_FromSpec(&spec),
             *archive = engine ? PyType_FromSpec(&gw_py_archive_spec) : NULL;
    bool ok = archive && PyObject_SetAttrString(engine, GW_PY_ARCHIVE_CLASS, archive) == 0 &&
              PyObject_SetAttrString(module, "Engine", engine) == 0 &&
              PyObject_SetAttrString(module, "Archive", archive) == 0;
    Py_XDECREF(engine);
    Py_XDECREF(archive);
    return ok ? 0 : -1;
}
