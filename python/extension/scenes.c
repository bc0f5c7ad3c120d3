// Descriptions and scenes as plain Python values.
#include "module.h"

enum { SIGNAL_FIGURES = GW_SIGNAL_NEGLECTED_S + 1, LANE_FIGURES = GW_LANE_GREEN + 1 };

// ---- Descriptions. Each tuple has the fields of a class in greenwise/network.py. ----

typedef PyObject *part_builder(const gw_description *description, int signal, int index);

static PyObject *build_all(part_builder *build, const gw_description *description, int signal, int count) {
    PyObject *parts = PyTuple_New(count);
    for (int i = 0; parts && i < count; i++) {
        PyObject *part = build(description, signal, i);
        if (!part || PyTuple_SetItem(parts, i, part) < 0) Py_CLEAR(parts);
    }
    return parts;
}

static PyObject *build_lane(const gw_description *description, int signal, int index) {
    const gw_lane_info *lane = gw_description_lane(description, signal, index);
    return Py_BuildValue("sO&O&ddi", lane->name, gw_py_text, lane->id, gw_py_members, &lane->movements,
                         lane->length_m, lane->speed_limit_mps, lane->upstream_signal);
}

static PyObject *build_movement(const gw_description *description, int signal, int index) {
    const gw_movement_info *movement = gw_description_movement(description, signal, index);
    return Py_BuildValue("sO&O&", movement->name, gw_py_text, movement->exit_road, gw_py_members,
                         &movement->lanes);
}

static PyObject *build_phase(const gw_description *description, int signal, int index) {
    const gw_phase_info *phase = gw_description_phase(description, signal, index);
    return Py_BuildValue("sO&O&iddd", phase->name, gw_py_members, &phase->green, gw_py_members, &phase->lanes,
                         phase->light_phase, phase->min_green_s, phase->yellow_s, phase->all_red_s);
}

static PyObject *build_signal(const gw_description *description, int unused, int s) {
    (void)unused;
    const gw_signal_info *signal = gw_description_signal(description, s);
    PyObject *lanes = build_all(build_lane, description, s, signal->lane_count);
    PyObject *movements = lanes ? build_all(build_movement, description, s, signal->movement_count) : NULL;
    PyObject *phases = movements ? build_all(build_phase, description, s, signal->phase_count) : NULL;
    return Py_BuildValue("O&NNNdd", gw_py_text, signal->name, lanes, movements, phases, signal->x_m,
                         signal->y_m);
}

PyObject *gw_py_description(const gw_description *description) {
    return Py_BuildValue("Nd",
                         build_all(build_signal, description, 0, gw_description_signal_count(description)),
                         gw_description_step_s(description));
}

PyObject *gw_py_members(void *set) {
    uint64_t left = *(const uint64_t *)set;
    PyObject *members = PyTuple_New(__builtin_popcountll(left));
    for (int i = 0; members && left; i++, left &= left - 1) {
        PyObject *member = PyLong_FromLong(__builtin_ctzll(left));
        if (!member || PyTuple_SetItem(members, i, member) < 0) Py_CLEAR(members);
    }
    return members;
}

// ---- Scenes ----

static int most_lanes(const gw_description *description) {
    int most = 0;
    for (int s = 0; s < gw_description_signal_count(description); s++) {
        int count = gw_description_signal(description, s)->lane_count;
        if (count > most) most = count;
    }
    return most;
}

// A row for each signal: its own figures, then each figure of its lanes, padded with zeros.
PyObject *gw_py_scene(const gw_scene *scene) {
    const gw_description *description = gw_scene_description(scene);
    int signal_count = gw_description_signal_count(description), width = most_lanes(description);
    Py_ssize_t count = (Py_ssize_t)signal_count * (SIGNAL_FIGURES + LANE_FIGURES * width);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(double));
    if (!bytes) return NULL;
    double *next = (double *)PyByteArray_AsString(bytes);
    for (int s = 0; s < signal_count; s++) {
        for (int figure = 0; figure < SIGNAL_FIGURES; figure++) *next++ = gw_scene_signal(scene, s, figure);
        (void)gw_scene_read_lanes(scene, s, next, LANE_FIGURES, width);
        next += (Py_ssize_t)LANE_FIGURES * width;
    }
    return Py_BuildValue("NKdN", PyBool_FromLong(gw_scene_is_first(scene)),
                         (unsigned long long)gw_scene_seed(scene), gw_scene_time_s(scene), bytes);
}
