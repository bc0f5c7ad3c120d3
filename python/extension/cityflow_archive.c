// greenwise.cityflow.Archive, and the methods of an engine that make and load one.
#include "cityflow.h"

typedef struct archive_object {
    PyObject ob_base;
    gw_cityflow_archive *archive;
} archive_object;

static PyObject *take(PyTypeObject *type, gw_py_engine *engine) {
    archive_object *self = (archive_object *)PyType_GenericAlloc(type, 0);
    gw_error err;
    if (self && gw_py_engine_enter(engine)) {
        self->archive = gw_cityflow_snapshot(engine->engine, &err);
        gw_py_engine_leave(engine, NULL);
        if (self->archive) return (PyObject *)self;
        gw_py_raise(&err);
    }
    Py_XDECREF((PyObject *)self);
    return NULL;
}

static PyObject *archive_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)type;
    PyObject *engine;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O:Archive", GW_PY_KEYWORDS("engine"), &engine))
        return NULL;
    if (!PyObject_HasAttrString(engine, "snapshot"))
        return PyErr_Format(PyExc_TypeError,
                            "Archive takes an Engine; for a path, use Engine.load_from_file");
    return PyObject_CallMethod(engine, "snapshot", NULL);
}

static void archive_dealloc(PyObject *object) {
    gw_cityflow_archive_destroy(((archive_object *)object)->archive);
    gw_py_free_instance(object);
}

static bool is_archive(PyObject *object) {
    return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) &&
           PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == (void *)archive_dealloc;
}

static GW_PY_METHOD(dump) {
    PyObject *path;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&:dump", GW_PY_KEYWORDS("path"), PyUnicode_FSConverter,
                                     &path))
        return NULL;
    const char *text = PyBytes_AsString(path);
    gw_error err;
    PyThreadState *state = PyEval_SaveThread();
    bool ok = gw_cityflow_dump(((archive_object *)object)->archive, text, &err);
    PyEval_RestoreThread(state);
    Py_DECREF(path);
    return ok ? Py_BuildValue("") : gw_py_raise(&err);
}

static PyMethodDef methods[] = {
    {"dump", GW_PY_WITH_KEYWORDS(dump),
     "dump($self, /, path)\n--\n\nWrites a file for Engine.load_from_file."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Archive(engine)\n--\n\nAn engine's state at one moment."},
    {Py_tp_new, (void *)archive_new},
    {Py_tp_dealloc, (void *)archive_dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec gw_py_archive_spec = {"greenwise.cityflow.Archive", sizeof(archive_object), 0, Py_TPFLAGS_DEFAULT,
                                  slots};

// ---- Engine's methods ----

PyObject *gw_py_snapshot(PyObject *object, PyObject *unused) {
    (void)unused;
    PyObject *type = PyObject_GetAttrString((PyObject *)Py_TYPE(object), GW_PY_ARCHIVE_CLASS);
    PyObject *archive = type ? take((PyTypeObject *)type, (gw_py_engine *)object) : NULL;
    Py_XDECREF(type);
    return archive;
}

static PyObject *loaded(gw_py_engine *self, bool ok, const gw_error *err) {
    self->moment++;
    return gw_py_engine_leave(self, ok ? Py_BuildValue("") : gw_py_raise(err));
}

GW_PY_METHOD(gw_py_load) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *archive;
    gw_error err;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O:load", GW_PY_KEYWORDS("archive"), &archive))
        return NULL;
    if (!is_archive(archive))
        return PyErr_Format(PyExc_TypeError,
                            "load takes an Archive from snapshot(); for a path, use load_from_file");
    if (!gw_py_engine_enter(self)) return NULL;
    return loaded(self, gw_cityflow_load(self->engine, ((archive_object *)archive)->archive, &err), &err);
}

GW_PY_METHOD(gw_py_load_from_file) {
    gw_py_engine *self = (gw_py_engine *)object;
    PyObject *path, *result = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&:load_from_file", GW_PY_KEYWORDS("path"),
                                     PyUnicode_FSConverter, &path))
        return NULL;
    if (gw_py_engine_enter(self)) {
        const char *text = PyBytes_AsString(path);
        gw_error err;
        PyThreadState *state = PyEval_SaveThread();
        bool ok = gw_cityflow_load_file(self->engine, text, &err);
        PyEval_RestoreThread(state);
        result = loaded(self, ok, &err);
    }
    Py_DECREF(path);
    return result;
}
