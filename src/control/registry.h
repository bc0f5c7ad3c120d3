// Controllers by name. To add one, write a gw_controller_constructor and give it a row in registry.c.
#ifndef GW_CONTROL_REGISTRY_H
#define GW_CONTROL_REGISTRY_H

#include <jansson.h>
#include <stdint.h>

#include "base/file.h"
#include "episode/controller.h"

typedef struct gw_controller_def {
    const gw_layout *layout;  // with its protocol; it must outlive the controller
    const char *model;  // its folder or URL; set by gw_controller_create, and valid only during that call
    uint64_t seed;
    int threads;
    bool tried;  // one like it was made before, so a hosted model that fails now is only having trouble
    const json_t *config;                   // the whole --config file, for gw_settings_read; may be NULL
    const struct gw_controller_kind *kind;  // NULL, unless it is one that the registry does not list
} gw_controller_def;

// A controller is made for one episode.
typedef gw_controller *gw_controller_constructor(const gw_controller_def *def, gw_error *err);

typedef struct gw_controller_kind {
    const char *name;
    const char *method;  // that trains its models, if that has another name
    gw_controller_constructor *create;
    bool follows_plan;   // it decides nothing, so no rule of a protocol applies to it
    bool pretimed;       // its greens end by the clock
    bool learned;        // it takes :MODEL, as no other kind does
    bool shipped;        // it may leave :MODEL out, for the one that ships
    bool hosted;         // it takes :URL
    bool takes_plan;     // it may take :PLAN, a timing plan
    bool takes_log;      // it takes :LOG, a decision log
    bool threaded;       // it is large and uses def->threads itself, so a study runs one of them at a time
    bool ranks;          // it has the config's ranker label its areas
    bool reports_areas;  // its results have each junction's queueing figures
    const struct gw_own_kind *own;  // only for a caller's function (api/scene.h)
} gw_controller_kind;

// The kind that NAME[:MODEL] names. Fails if it is unknown, or wrongly has or lacks a model.
const gw_controller_kind *gw_controller_find(const char *spec, gw_error *err);

// The folder of a learned controller's model: its MODEL, or else the one that ships for the protocol.
bool gw_controller_model(gw_path *folder, const char *spec, const gw_protocol *protocol, gw_error *err);

gw_controller *gw_controller_create(const char *spec, const gw_controller_def *def, gw_error *err);

// Adds the available names, as "plan, random, ..., colight:MODEL".
void gw_controller_list(gw_text *text);

// Advanced max pressure, for gw_episode_def.fallback. It has no state and fits any layout, so any number of
// episodes and threads may share one. It needs no destroying.
gw_controller gw_fallback_controller(void);

#endif
