// Descriptions and scenes as plain Python values, and a Python function as a gw_decider.
#include "module.h"

enum { SIGNAL_FIGURES = GW_SIGNAL_NEGLECTED_S + 1, LANE_FIGURES = GW_LANE_GREEN + 1, MOST_PHASES = 64 };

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
        int lane_count = gw_description_signal(description, s)->lane_count;
        for (int figure = 0; figure < SIGNAL_FIGURES; figure++) *next++ = gw_scene_signal(scene, s, figure);
        for (int figure = 0; figure < LANE_FIGURES; figure++)
            for (int l = 0; l < width; l++) *next++ = l < lane_count ? gw_scene_lane(scene, s, l, figure) : 0;
    }
    return Py_BuildValue("NKdN", PyBool_FromLong(gw_scene_is_first(scene)),
                         (unsigned long long)gw_scene_seed(scene), gw_scene_time_s(scene), bytes);
}

// ---- Deciding ----

static bool give_scores(gw_scene *scene, int s, PyObject *list, const char *reason) {
    double scores[MOST_PHASES];
    Py_ssize_t count = PyList_Size(list);
    for (Py_ssize_t p = 0; p < count && p < MOST_PHASES; p++)
        if (!PyArg_Parse(PyList_GetItem(list, p), "d", &scores[p])) return false;
    return count <= MOST_PHASES && gw_scene_score(scene, s, scores, (int)count, reason);
}

// (signal, a phase or a list of scores, reason). A wrong one is a bug, which a fallback would only hide.
static bool give_answer(gw_scene *scene, PyObject *answer) {
    int s, phase;
    PyObject *choice;
    const char *reason;
    if (!PyArg_ParseTuple(answer, "iOz", &s, &choice, &reason)) return false;
    if (PyList_Check(choice) ? give_scores(scene, s, choice, reason)
                             : PyLong_Check(choice) && PyArg_Parse(choice, "i", &phase) &&
                                   gw_scene_choose(scene, s, phase, reason))
        return true;
    PyErr_Clear();
    const gw_signal_info *signal = gw_description_signal(gw_scene_description(scene), s);
    PyErr_Format(PyExc_ValueError,
                 "%s at %lld s: the controller answered %R, which is not a phase's name, an int from 0 to "
                 "%d, or %d finite scores",
                 signal->name, (long long)gw_scene_time_s(scene), choice, signal->phase_count - 1,
                 signal->phase_count);
    return false;
}

static bool ask(PyObject *function, gw_scene *scene) {
    PyObject *described =
        gw_scene_is_first(scene) ? gw_py_description(gw_scene_description(scene)) : Py_BuildValue("");
    PyObject *answers =
        described ? PyObject_CallFunction(function, "NN", described, gw_py_scene(scene)) : NULL;
    Py_ssize_t count = answers ? PyList_Size(answers) : -1;
    bool ok = count >= 0;
    for (Py_ssize_t i = 0; ok && i < count; i++) ok = give_answer(scene, PyList_GetItem(answers, i));
    Py_XDECREF(answers);
    return ok;
}

bool gw_py_decide(void *function, gw_scene *scene) {
    PyGILState_STATE state = PyGILState_Ensure();
    bool ok = !PyErr_Occurred() && ask(function, scene);
    PyGILState_Release(state);
    return ok;
}
