// A Python function as a gw_decider, and what its answers mean.
#include <limits.h>
#include <strings.h>

#include "module.h"

enum { MOST_PHASES = 64 };

typedef struct question {
    gw_scene *scene;
    int signal;
    const gw_signal_info *info;
    bool padded;  // scores may go on past the signal's phases
} question;

// True more likely means "change" than phase 1.
static bool give_index(question asked, PyObject *index, const char *reason) {
    if (PyBool_Check(index)) return false;
    long phase = PyLong_AsLong(index);
    return phase >= 0 && phase <= INT_MAX && gw_scene_choose(asked.scene, asked.signal, (int)phase, reason);
}

static bool give_name(question asked, PyObject *text, const char *reason) {
    const char *name;
    if (!PyArg_Parse(text, "s", &name)) return false;
    const gw_description *description = gw_scene_description(asked.scene);
    for (int p = 0; p < asked.info->phase_count; p++) {
        if (strcasecmp(name, gw_description_phase(description, asked.signal, p)->name) == 0)
            return gw_scene_choose(asked.scene, asked.signal, p, reason);
    }
    return false;
}

static bool give_scores(question asked, PyObject *sequence, const char *reason) {
    int count = asked.info->phase_count;
    Py_ssize_t given = PySequence_Size(sequence);
    if (given < count || (given > count && !asked.padded)) return false;
    double scores[MOST_PHASES];
    for (int p = 0; p < count; p++) {
        PyObject *score = PySequence_GetItem(sequence, p);
        scores[p] = score ? PyFloat_AsDouble(score) : -1;
        Py_XDECREF(score);
        if (scores[p] == -1 && PyErr_Occurred()) return false;
    }
    return gw_scene_score(asked.scene, asked.signal, scores, count, reason);
}

static bool is_plain(PyObject *choice) {
    return PyLong_Check(choice) || PyList_Check(choice) || PyTuple_Check(choice) || PyUnicode_Check(choice) ||
           choice == Py_None;
}

static bool give_plain(question asked, PyObject *choice, const char *reason) {
    if (PyLong_Check(choice)) return give_index(asked, choice, reason);
    if (PyList_Check(choice) || PyTuple_Check(choice)) return give_scores(asked, choice, reason);
    return PyUnicode_Check(choice) ? give_name(asked, choice, reason) : choice == Py_None;
}

// Arrays, tensors and their scalars all have `tolist`.
static bool give_choice(question asked, PyObject *choice, const char *reason) {
    if (is_plain(choice)) return give_plain(asked, choice, reason);
    PyObject *plain = PyObject_CallMethod(choice, "tolist", NULL);
    bool ok = plain && give_plain(asked, plain, reason);
    Py_XDECREF(plain);
    return ok;
}

// A wrong answer is a bug, which a fallback would only hide.
static bool refuse(question asked, PyObject *choice) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError) &&
        !PyErr_ExceptionMatches(PyExc_AttributeError) && !PyErr_ExceptionMatches(PyExc_OverflowError))
        return false;
    PyErr_Clear();
    PyErr_Format(
        PyExc_ValueError,
        "%s at %lld s: the controller answered %.300R, which is not a phase's name, an int from 0 to "
        "%d, or %d scores, each finite or -inf",
        asked.info->name, (long long)gw_scene_time_s(asked.scene), choice, asked.info->phase_count - 1,
        asked.info->phase_count);
    return false;
}

static bool give_answer(question asked, PyObject *answer) {
    PyObject *last = PyTuple_Check(answer) && PyTuple_Size(answer) == 2 ? PyTuple_GetItem(answer, 1) : NULL;
    const char *reason = NULL;
    if (last && (PyUnicode_Check(last) || last == Py_None)) {
        if (!PyArg_Parse(last, "z", &reason)) return false;
        answer = PyTuple_GetItem(answer, 0);
    }
    return give_choice(asked, answer, reason) || refuse(asked, answer);
}

// Each answer is read before the next is asked for, since a function may fill the same array again.
static bool ask_each(gw_scene *scene, PyObject *answer_for, bool padded) {
    const gw_description *description = gw_scene_description(scene);
    bool ok = true;
    for (int s = 0, count = gw_description_signal_count(description); ok && s < count; s++) {
        if (gw_scene_signal(scene, s, GW_SIGNAL_ASKED) == 0) continue;
        PyObject *answer = PyObject_CallFunction(answer_for, "i", s);
        ok = answer &&
             give_answer((question){scene, s, gw_description_signal(description, s), padded}, answer);
        Py_XDECREF(answer);
    }
    return ok;
}

static bool ask(PyObject *decider, gw_scene *scene) {
    PyObject *described =
        gw_scene_is_first(scene) ? gw_py_description(gw_scene_description(scene)) : Py_BuildValue("");
    PyObject *ready = described ? PyObject_CallFunction(decider, "NN", described, gw_py_scene(scene)) : NULL;
    PyObject *answer_for;
    int padded;
    bool ok =
        ready && PyArg_ParseTuple(ready, "Op", &answer_for, &padded) && ask_each(scene, answer_for, padded);
    Py_XDECREF(ready);
    return ok;
}

bool gw_py_decide(void *decider, gw_scene *scene) {
    PyGILState_STATE state = PyGILState_Ensure();
    bool ok = !PyErr_Occurred() && ask(decider, scene);
    PyGILState_Release(state);
    return ok;
}
