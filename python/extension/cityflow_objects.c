// The Python objects that an engine keeps, and who may use it.
#include "cityflow.h"

#include <time.h>

static void *zeroed(size_t count, size_t item_bytes) {
    void *items = calloc(count + 1, item_bytes);
    if (!items) PyErr_NoMemory();
    return items;
}

// ---- For an era ----

static void forget_vehicles(gw_py_engine *self) {
    for (int i = 0; i < self->vehicle_bound; i++) {
        if (!self->ids[i]) continue;
        Py_DECREF(self->ids[i]);
        Py_XDECREF(self->vehicles[i].speed);
        Py_XDECREF(self->vehicles[i].distance);
        Py_XDECREF(self->vehicles[i].route);
        Py_XDECREF(self->numbers[0][i].object);
        Py_XDECREF(self->numbers[1][i].object);
    }
    free(self->ids);
    free(self->numbers[0]);
    self->ids = NULL;
    self->numbers[0] = NULL;
    free(self->vehicles);
    free(self->values);
    self->vehicles = NULL;
    self->values = NULL;
    self->vehicle_bound = self->last_named = 0;
}

static bool begin_era(gw_py_engine *self) {
    forget_vehicles(self);
    PyDict_Clear(self->found);
    int bound = gw_cityflow_vehicle_bound(self->engine);
    self->vehicles = zeroed(bound, sizeof *self->vehicles);
    self->values = zeroed(bound, sizeof *self->values);
    self->ids = zeroed(bound, sizeof(PyObject *));
    self->numbers[0] = zeroed(2 * (size_t)bound, sizeof(gw_py_number));
    if (!self->vehicles || !self->values || !self->ids || !self->numbers[0]) return false;
    self->numbers[1] = self->numbers[0] + bound;
    self->vehicle_bound = bound;
    self->era = gw_cityflow_era(self->engine);
    return true;
}

PyObject *gw_py_name_vehicle(gw_py_engine *self, int vehicle) {
    return self->ids[vehicle] = PyUnicode_FromString(gw_cityflow_vehicle_id(self->engine, vehicle));
}

static int look_up(gw_py_engine *self, PyObject *id) {
    const char *text;
    if (!PyArg_Parse(id, "s;a vehicle's id is a str", &text)) return -1;
    int vehicle = gw_cityflow_find_vehicle(self->engine, text);
    if (vehicle < 0) return -1;
    PyObject *own_id = gw_py_vehicle_id(self, vehicle), *number = own_id ? PyLong_FromLong(vehicle) : NULL;
    bool ok = number && PyDict_SetItem(self->found, own_id, number) == 0;
    Py_XDECREF(number);
    return ok ? vehicle : -1;
}

// Scripts name vehicles in much the same order at every step, and their own work empties the cache. So the
// next one is guessed, and fetched while they deal with this one.
static int number_of(gw_py_engine *self, PyObject *id) {
    int *guess = &self->vehicles[self->last_named].next;
    if (self->ids[*guess] != id) {
        PyObject *known = PyDict_GetItemWithError(self->found, id);
        int vehicle = known ? (int)PyLong_AsLong(known) : PyErr_Occurred() ? -1 : look_up(self, id);
        if (vehicle < 0) return -1;
        *guess = vehicle;
    }
    self->last_named = *guess;
    const gw_py_vehicle *next = &self->vehicles[self->vehicles[*guess].next];
    __builtin_prefetch(next->route, 1);
    __builtin_prefetch(next->speed, 1);
    __builtin_prefetch(next->distance, 1);
    __builtin_prefetch(&self->vehicles[next->next], 1);
    __builtin_prefetch(&self->ids[next->next]);
    return *guess;
}

int gw_py_find_vehicle(gw_py_engine *self, PyObject *id, gw_cityflow_vehicle *state) {
    int vehicle = number_of(self, id);
    *state = gw_cityflow_vehicle_state(self->engine, vehicle);
    if (state->drivable != GW_CITYFLOW_GONE) return vehicle;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_RuntimeError, "Vehicle '%S' not found", id);
    return -1;
}

// ---- For the engine's life ----

static bool keep_lanes(gw_py_engine *self) {
    for (int i = 0; i < self->lanes.count; i++) {
        int lane = self->lanes.at[i];
        self->lane_ids[lane] =
            PyUnicode_InternFromString(gw_cityflow_drivable_ids(self->engine, lane).drivable);
        if (!self->lane_ids[lane]) return false;
    }
    for (gw_py_counts *counts = self->counts; counts < self->counts + 2; counts++) {
        counts->shown = zeroed(self->lanes.count, sizeof(int));
        counts->dict = counts->shown ? PyDict_New() : NULL;
        if (!counts->dict) return false;
        for (int i = 0; i < self->lanes.count; i++) {
            counts->shown[i] = -1;
            if (PyDict_SetItem(counts->dict, self->lane_ids[self->lanes.at[i]], Py_None) < 0) return false;
        }
    }
    return true;
}

bool gw_py_engine_keep(gw_py_engine *self) {
    self->moment = 1;
    self->lanes = gw_cityflow_lanes(self->engine);
    self->drivable_count = gw_cityflow_drivable_count(self->engine);
    self->lane_ids = zeroed(self->lanes.count, sizeof(PyObject *));
    self->blank_infos = zeroed(self->drivable_count, sizeof(PyObject *));
    self->new_counts = zeroed(self->lanes.count, sizeof(int));
    return self->lane_ids && self->blank_infos && self->new_counts && keep_lanes(self) &&
           (self->distance_key = PyUnicode_InternFromString("distance")) &&
           (self->speed_key = PyUnicode_InternFromString("speed")) &&
           (self->route_key = PyUnicode_InternFromString("route")) && (self->found = PyDict_New()) &&
           begin_era(self);
}

static void release_all(PyObject **objects, int count) {
    for (int i = 0; objects && i < count; i++) Py_XDECREF(objects[i]);
    free(objects);
}

void gw_py_engine_forget(gw_py_engine *self) {
    forget_vehicles(self);
    release_all(self->lane_ids, self->lanes.count);
    release_all(self->blank_infos, self->drivable_count);
    for (int i = 0; i < 2; i++) {
        Py_XDECREF(self->counts[i].dict);
        free(self->counts[i].shown);
    }
    for (int i = 0; i < GW_PY_QUANTITY_COUNT; i++) Py_XDECREF(self->answers[i].dict);
    Py_XDECREF(self->distance_key);
    Py_XDECREF(self->speed_key);
    Py_XDECREF(self->route_key);
    Py_XDECREF(self->found);
    free(self->new_counts);
    gw_cityflow_destroy(self->engine);
    *self = (gw_py_engine){.ob_base = self->ob_base};
}

// ---- Taking turns. `user` is only touched under the interpreter's lock, which costs a call nothing. ----

bool gw_py_engine_enter(gw_py_engine *self) {
    unsigned long thread = PyThread_get_thread_ident();
    while (self->user && self->user != thread) {
        PyThreadState *state = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
        PyEval_RestoreThread(state);
    }
    if (self->user || !self->engine) {
        PyErr_SetString(PyExc_RuntimeError, self->user
                                                ? "the engine was called from within one of its own methods"
                                                : "Engine.__init__ has not run");
        return false;
    }
    if (self->era != gw_cityflow_era(self->engine) && !begin_era(self)) return false;
    self->user = thread;
    return true;
}

PyObject *gw_py_engine_done(gw_py_engine *self, bool ok, const gw_error *err) {
    gw_py_engine_leave(self, NULL);
    if (!ok && err->status != GW_UNSUPPORTED) return gw_py_raise(err);
    if (!ok && PyErr_WarnEx(PyExc_RuntimeWarning, err->message, 1) < 0) return NULL;
    return Py_BuildValue("");
}

void gw_py_free_instance(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}
