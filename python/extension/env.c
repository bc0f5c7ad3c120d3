// greenwise/env.h for greenwise.env, which owns the arrays, passes their addresses, and lets one thread in at
// a time.
#include "module.h"

static const char CAPSULE_NAME[] = "greenwise.env";

static void destroy(PyObject *capsule) {
    gw_env_destroy(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

static int as_env(PyObject *capsule, void *env) {
    return (*(gw_env **)env = PyCapsule_GetPointer(capsule, CAPSULE_NAME)) != NULL;
}

static int as_address(PyObject *number, void *address) {
    return (*(void **)address = PyLong_AsVoidPtr(number)) || !PyErr_Occurred();
}

static int as_buffers(PyObject *addresses, void *buffers) {
    gw_env_buffers *b = buffers;
    return PyArg_ParseTuple(addresses, "O&O&O&O&O&O&O&O&", as_address, &b->observations, as_address,
                            &b->rewards, as_address, &b->action_masks, as_address, &b->due, as_address,
                            &b->phases, as_address, &b->overridden, as_address, &b->times_s, as_address,
                            &b->ended);
}

// ---- Creating ----

// The strings stay the tuples' own.
static bool read_lists(const char **names, gw_env_reward *terms, PyObject *signals, PyObject *rewards) {
    for (Py_ssize_t i = 0; signals != Py_None && i < PyTuple_Size(signals); i++) {
        if (!PyArg_Parse(PyTuple_GetItem(signals, i), "s", &names[i])) return false;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(rewards); i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(rewards, i), "sd", &terms[i].name, &terms[i].weight))
            return false;
    }
    return true;
}

static PyObject *open_env(PyObject *pairs, const gw_env_def *def) {
    gw_options *options = gw_py_options(pairs);
    if (!options) return NULL;
    gw_error err;
    PyThreadState *thread = PyEval_SaveThread();
    gw_env *env = gw_env_create(options, def, &err);
    PyEval_RestoreThread(thread);
    gw_options_destroy(options);
    if (!env) return gw_py_raise(&err);
    PyObject *capsule = PyCapsule_New(env, CAPSULE_NAME, destroy);
    if (!capsule) {
        gw_env_destroy(env);
        return NULL;
    }
    gw_env_shape shape = gw_env_get_shape(env);
    return Py_BuildValue("N(iiiii)Ndi", capsule, shape.episodes, shape.agents, shape.features, shape.lanes,
                         shape.phases, gw_py_description(gw_env_description(env)), gw_env_step_s(env),
                         gw_env_is_seeded(env));
}

static PyObject *create(PyObject *module, PyObject *args) {
    (void)module;
    gw_env_def def = gw_default_env_def();
    PyObject *pairs, *signals, *rewards;
    int until_asked, unpadded, autoreset;
    if (!PyArg_ParseTuple(args, "OiOssO!dp(ii)pp", &pairs, &def.episode_count, &signals, &def.others,
                          &def.observation, &PyTuple_Type, &rewards, &def.step_s, &until_asked,
                          &def.min_lane_count, &def.min_phase_count, &unpadded, &autoreset))
        return NULL;
    def.until_asked = until_asked;
    def.unpadded = unpadded;
    def.autoreset = autoreset;
    def.signal_count = signals == Py_None ? 0 : (int)PyTuple_Size(signals);
    def.reward_count = (int)PyTuple_Size(rewards);
    if (def.signal_count < 0) return NULL;
    const char **names = (const char **)PyMem_Malloc(def.signal_count * sizeof *names);
    gw_env_reward *terms = PyMem_Malloc(def.reward_count * sizeof *terms);
    def.signals = signals == Py_None ? NULL : names;
    def.rewards = terms;
    PyObject *opened = NULL;
    if (!names || !terms) {
        PyErr_NoMemory();
    } else if (read_lists(names, terms, signals, rewards)) {
        opened = open_env(pairs, &def);
    }
    PyMem_Free((void *)names);
    PyMem_Free(terms);
    return opened;
}

static PyObject *agent(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    int a;
    if (!PyArg_ParseTuple(args, "O&i", as_env, &env, &a)) return NULL;
    return Py_BuildValue("ii", gw_env_agent_signal(env, a), gw_env_agent_features(env, a));
}

static PyObject *lane_id(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    int lane;
    if (!PyArg_ParseTuple(args, "O&i", as_env, &env, &lane)) return NULL;
    return gw_py_text((void *)gw_env_lane_id(env, lane));
}

// ---- Using ----

static PyObject *finish(PyThreadState *thread, bool ok, const gw_error *err) {
    PyEval_RestoreThread(thread);
    if (!ok) return gw_py_raise(err);
    Py_RETURN_NONE;
}

static PyObject *reset(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    void *seeds, *chosen;
    gw_env_buffers buffers;
    gw_error err;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", as_env, &env, as_address, &seeds, as_address, &chosen, as_buffers,
                          &buffers))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    return finish(thread, gw_env_reset(env, seeds, chosen, &buffers, &err), &err);
}

static PyObject *step(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    void *actions;
    gw_env_buffers buffers;
    gw_error err;
    if (!PyArg_ParseTuple(args, "O&O&O&", as_env, &env, as_address, &actions, as_buffers, &buffers))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    return finish(thread, gw_env_step(env, actions, &buffers, &err), &err);
}

static PyObject *metrics(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    int episode;
    gw_error err;
    if (!PyArg_ParseTuple(args, "O&i", as_env, &env, &episode)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const char *json = gw_env_metrics(env, episode, &err);
    PyEval_RestoreThread(thread);
    return json ? PyUnicode_FromString(json) : gw_py_raise(&err);
}

static PyObject *lanes(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    int truly, figure_count;
    void *figures;
    gw_error err;
    if (!PyArg_ParseTuple(args, "O&pO&i", as_env, &env, &truly, as_address, &figures, &figure_count))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    return finish(thread, gw_env_read_lanes(env, truly, figures, figure_count, &err), &err);
}

static PyObject *vehicles(PyObject *module, PyObject *args) {
    (void)module;
    gw_env *env;
    int episode;
    gw_error err;
    if (!PyArg_ParseTuple(args, "O&i", as_env, &env, &episode)) return NULL;
    int count = gw_env_read_vehicles(env, episode, NULL, 0, &err);
    if (count < 0) return gw_py_raise(&err);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(gw_env_vehicle)));
    if (bytes) gw_env_read_vehicles(env, episode, (void *)PyByteArray_AsString(bytes), count, &err);
    return bytes;
}

PyMethodDef gw_py_env_functions[] = {
    {"env_create", create, METH_VARARGS, NULL},
    {"env_agent", agent, METH_VARARGS, NULL},
    {"env_lane_id", lane_id, METH_VARARGS, NULL},
    {"env_reset", reset, METH_VARARGS, NULL},
    {"env_step", step, METH_VARARGS, NULL},
    {"env_metrics", metrics, METH_VARARGS, NULL},
    {"env_lanes", lanes, METH_VARARGS, NULL},
    {"env_vehicles", vehicles, METH_VARARGS, NULL},
    {0},
};
