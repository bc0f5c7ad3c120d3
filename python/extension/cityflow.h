// greenwise.cityflow.Engine. Scripts ask for every vehicle at every step, so making Python objects is most of
// the cost. An engine keeps those that it has made, and hands out copies of whatever can be changed.
#ifndef GW_PYTHON_CITYFLOW_H
#define GW_PYTHON_CITYFLOW_H

#include "module.h"

enum { GW_PY_QUANTITY_COUNT = GW_CITYFLOW_WAITING_TIME_S + 1 };

typedef struct gw_py_number {
    PyObject *object;  // NULL until it is first wanted
    double value;
} gw_py_number;

// The last get_vehicle_info of one vehicle.
typedef struct gw_py_vehicle {
    PyObject *route, *speed, *distance;  // as text, or NULL
    gw_cityflow_vehicle told;            // what they say
    int next;                            // the vehicle that was named after it, the last time
} gw_py_vehicle;

// A dict by lane of which few values change in a step.
typedef struct gw_py_counts {
    PyObject *dict;
    int *shown;  // [lane count] its values, by lane
} gw_py_counts;

// A dict by vehicle, kept only if some step has asked for it twice.
typedef struct gw_py_answer {
    PyObject *dict;
    uint64_t moment;  // when it was last asked for
    bool is_repeated;
} gw_py_answer;

typedef struct gw_py_engine {
    PyObject ob_base;
    gw_cityflow *engine;  // NULL until __init__ succeeds
    unsigned long user;   // the thread that is in a method, or 0
    uint64_t moment;      // counts the steps, resets and loads

    gw_cityflow_list lanes;
    int drivable_count;
    PyObject **lane_ids;     // [lanes.count] by lane
    PyObject **blank_infos;  // [drivable_count] each NULL until it is first wanted
    PyObject *distance_key, *speed_key, *route_key;
    gw_py_counts counts[2];  // of all vehicles, and of the stopped
    int *new_counts;         // [lanes.count] scratch

    uint64_t era;
    int vehicle_bound;
    PyObject **ids;            // [vehicle_bound] each NULL until it is first wanted
    gw_py_number *numbers[2];  // [vehicle_bound] speeds, and distances
    gw_py_vehicle *vehicles;   // [vehicle_bound]
    double *values;            // [vehicle_bound] scratch
    int last_named;            // the vehicle that a call named last
    PyObject *found;           // the number of each vehicle that has been named, by id
    gw_py_answer answers[GW_PY_QUANTITY_COUNT];
} gw_py_engine;

// ---- cityflow_objects.c. Each returns false, -1 or NULL if it has raised, unless it says otherwise. ----

bool gw_py_engine_keep(gw_py_engine *self);  // once it has its engine
void gw_py_engine_forget(gw_py_engine *self);

// A method lies between these two, and other threads wait for it. Leaving returns `result`.
bool gw_py_engine_enter(gw_py_engine *self);

static inline PyObject *gw_py_engine_leave(gw_py_engine *self, PyObject *result) {
    self->user = 0;
    return result;
}

// Both give a borrowed id.
PyObject *gw_py_name_vehicle(gw_py_engine *self, int vehicle);

static inline PyObject *gw_py_vehicle_id(gw_py_engine *self, int vehicle) {
    return self->ids[vehicle] ? self->ids[vehicle] : gw_py_name_vehicle(self, vehicle);
}

// A vehicle that is running or waiting, and its state. If there is none, it raises as CityFlow does.
int gw_py_find_vehicle(gw_py_engine *self, PyObject *id, gw_cityflow_vehicle *state);

// ---- cityflow_getters.c. They need an engine that has been entered. ----

PyObject *gw_py_id_list(gw_py_engine *self, gw_cityflow_list vehicles);
PyObject *gw_py_lane_counts(gw_py_engine *self, bool only_stopped);
PyObject *gw_py_lane_vehicles(gw_py_engine *self);
PyObject *gw_py_by_vehicle(gw_py_engine *self, gw_cityflow_quantity quantity);
PyObject *gw_py_vehicle_info(gw_py_engine *self, PyObject *id);

// ---- cityflow_commands.c and cityflow_archive.c: methods ----

#define GW_PY_METHOD(name) PyObject *name(PyObject *object, PyObject *args, PyObject *keywords)

GW_PY_METHOD(gw_py_set_tl_phase);
GW_PY_METHOD(gw_py_set_vehicle_speed);
GW_PY_METHOD(gw_py_set_vehicle_route);
GW_PY_METHOD(gw_py_push_vehicle);
GW_PY_METHOD(gw_py_set_random_seed);
GW_PY_METHOD(gw_py_set_save_replay);
GW_PY_METHOD(gw_py_set_replay_file);
GW_PY_METHOD(gw_py_load);
GW_PY_METHOD(gw_py_load_from_file);
PyObject *gw_py_snapshot(PyObject *object, PyObject *unused);

// Leaves the engine, and gives None or raises. What the config has turned off is only a warning, as in
// CityFlow.
PyObject *gw_py_engine_done(gw_py_engine *self, bool ok, const gw_error *err);

// Frees an instance of one of the two classes.
void gw_py_free_instance(PyObject *object);

extern PyType_Spec gw_py_archive_spec;
#define GW_PY_ARCHIVE_CLASS "_Archive"  // the attribute of Engine that holds it

#define GW_PY_KEYWORDS(...) ((char *[]){__VA_ARGS__, NULL})
#define GW_PY_WITH_KEYWORDS(function) (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

#endif
