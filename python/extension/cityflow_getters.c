// The lists and dicts that an engine's getters return. Each is the caller's own.
#include "cityflow.h"

// Takes over `value`, which is NULL if it has raised.
static bool put(PyObject *dict, PyObject *key, PyObject *value) {
    bool ok = value && PyDict_SetItem(dict, key, value) == 0;
    Py_XDECREF(value);
    return ok;
}

static PyObject *discard(PyObject *object) {
    Py_XDECREF(object);
    return NULL;
}

// The caller's work between steps empties the cache, and loads that are asked for together overlap.
static void prefetch_ids(const gw_py_engine *self, gw_cityflow_list vehicles) {
    for (int i = 0; i < vehicles.count; i++) __builtin_prefetch(self->ids[vehicles.at[i]], 1);
}

PyObject *gw_py_id_list(gw_py_engine *self, gw_cityflow_list vehicles) {
    prefetch_ids(self, vehicles);
    PyObject *list = PyList_New(vehicles.count);
    for (int i = 0; list && i < vehicles.count; i++) {
        PyObject *id = gw_py_vehicle_id(self, vehicles.at[i]);
        if (!id) return discard(list);
        Py_INCREF(id);
        PyList_SetItem(list, i, id);
    }
    return list;
}

// ---- By lane. Copying a dict takes a fraction of the time of filling one. ----

PyObject *gw_py_lane_counts(gw_py_engine *self, bool only_stopped) {
    gw_py_counts *counts = &self->counts[only_stopped];
    gw_cityflow_count_on_lanes(self->engine, only_stopped, self->new_counts);
    for (int lane = 0; lane < self->lanes.count; lane++) {
        if (self->new_counts[lane] == counts->shown[lane]) continue;
        if (!put(counts->dict, self->lane_ids[lane], PyLong_FromLong(self->new_counts[lane]))) return NULL;
        counts->shown[lane] = self->new_counts[lane];
    }
    return PyDict_Copy(counts->dict);
}

PyObject *gw_py_lane_vehicles(gw_py_engine *self) {
    for (int lane = 0; lane < self->lanes.count; lane++) {
        __builtin_prefetch(self->lane_ids[lane], 1);
        prefetch_ids(self, gw_cityflow_vehicles_on(self->engine, lane));
    }
    PyObject *dict = PyDict_Copy(self->counts[0].dict);
    for (int i = 0; dict && i < self->lanes.count; i++) {
        int lane = self->lanes.at[i];
        if (!put(dict, self->lane_ids[lane],
                 gw_py_id_list(self, gw_cityflow_vehicles_on(self->engine, lane))))
            return discard(dict);
    }
    return dict;
}

// ---- By vehicle ----

// Most vehicles stand or cruise, so their last float will do again.
static PyObject *float_of(gw_py_engine *self, int vehicle, gw_cityflow_quantity quantity, double value) {
    if (quantity > GW_CITYFLOW_DISTANCE_M) return PyFloat_FromDouble(value);
    gw_py_number *kept = &self->numbers[quantity][vehicle];
    if (!kept->object || kept->value != value) {
        Py_XDECREF(kept->object);
        *kept = (gw_py_number){PyFloat_FromDouble(value), value};
    }
    Py_XINCREF(kept->object);
    return kept->object;
}

static PyObject *measure(gw_py_engine *self, gw_cityflow_quantity quantity) {
    gw_cityflow_list running = gw_cityflow_vehicles(self->engine, GW_CITYFLOW_RUNNING_BY_ID);
    prefetch_ids(self, running);
    for (int i = 0; quantity <= GW_CITYFLOW_DISTANCE_M && i < running.count; i++)
        __builtin_prefetch(self->numbers[quantity][running.at[i]].object, 1);
    gw_cityflow_measure(self->engine, running, quantity, self->values);
    PyObject *dict = PyDict_New();
    for (int i = 0; dict && i < running.count; i++) {
        PyObject *id = gw_py_vehicle_id(self, running.at[i]);
        if (!id || !put(dict, id, float_of(self, running.at[i], quantity, self->values[i])))
            return discard(dict);
    }
    return dict;
}

PyObject *gw_py_by_vehicle(gw_py_engine *self, gw_cityflow_quantity quantity) {
    gw_py_answer *answer = &self->answers[quantity];
    bool again = answer->moment == self->moment;
    answer->moment = self->moment;
    answer->is_repeated |= again;
    if (!answer->is_repeated) return measure(self, quantity);
    if (!again || !answer->dict) {
        Py_XDECREF(answer->dict);
        answer->dict = measure(self, quantity);
    }
    return answer->dict ? PyDict_Copy(answer->dict) : NULL;
}

// ---- One vehicle ----

// Borrowed. It has its keys in CityFlow's order, and the values that all on the drivable share.
static PyObject *blank_info(gw_py_engine *self, int drivable) {
    PyObject **blank = &self->blank_infos[drivable];
    if (*blank) return *blank;
    gw_cityflow_ids ids = gw_cityflow_drivable_ids(self->engine, drivable);
    const char *const pairs[][2] = {{"distance", ""},
                                    {"drivable", ids.drivable},
                                    {"intersection", ids.intersection},
                                    {"road", ids.road},
                                    {"route", ""},
                                    {"running", "1"},
                                    {"speed", ""}};
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < sizeof pairs / sizeof *pairs; i++) {
        if (!pairs[i][1]) continue;
        PyObject *key = PyUnicode_InternFromString(pairs[i][0]);
        if (!key || !put(dict, key, PyUnicode_InternFromString(pairs[i][1]))) dict = discard(dict);
        Py_XDECREF(key);
    }
    return *blank = dict;
}

static PyObject *route_text(gw_py_engine *self, int vehicle, int road_count) {
    size_t length = 0;
    for (int i = 0; i < road_count; i++)
        length += strlen(gw_cityflow_route_road(self->engine, vehicle, i)) + 1;
    char *text = PyMem_Malloc(length + 1), *at = text;
    if (!text) return PyErr_NoMemory();
    for (int i = 0; i < road_count; i++)
        at = stpcpy(stpcpy(at, gw_cityflow_route_road(self->engine, vehicle, i)), " ");
    PyObject *route = PyUnicode_FromStringAndSize(text, (Py_ssize_t)length);
    PyMem_Free(text);
    return route;
}

static bool respell(PyObject **text, double told, double number) {
    if (*text && number == told) return true;
    char digits[GW_CITYFLOW_NUMBER_BYTES];
    Py_XDECREF(*text);
    *text = PyUnicode_DecodeLatin1(digits, gw_cityflow_spell(number, digits), NULL);
    return *text != NULL;
}

static bool tell(gw_py_engine *self, int number, gw_cityflow_vehicle now) {
    gw_py_vehicle *vehicle = &self->vehicles[number];
    gw_cityflow_vehicle told = vehicle->told;
    vehicle->told = now;
    if (!vehicle->route || told.roads_left != now.roads_left) {
        Py_XDECREF(vehicle->route);
        vehicle->route = route_text(self, number, now.roads_left);
    }
    if (vehicle->route && respell(&vehicle->speed, told.speed_mps, now.speed_mps) &&
        respell(&vehicle->distance, told.distance_m, now.distance_m)) {
        return true;
    }
    vehicle->told.speed_mps = vehicle->told.distance_m = NAN;
    return false;
}

PyObject *gw_py_vehicle_info(gw_py_engine *self, PyObject *id) {
    gw_cityflow_vehicle now;
    int number = gw_py_find_vehicle(self, id, &now);
    if (number < 0) return NULL;
    if (now.drivable == GW_CITYFLOW_WAITING) return Py_BuildValue("{ss}", "running", "0");
    const gw_py_vehicle *vehicle = &self->vehicles[number];
    PyObject *blank = tell(self, number, now) ? blank_info(self, now.drivable) : NULL;
    PyObject *info = blank ? PyDict_Copy(blank) : NULL;
    bool ok = info && PyDict_SetItem(info, self->route_key, vehicle->route) == 0 &&
              PyDict_SetItem(info, self->speed_key, vehicle->speed) == 0 &&
              PyDict_SetItem(info, self->distance_key, vehicle->distance) == 0;
    return ok ? info : discard(info);
}
