#include "control/registry.h"

#include <string.h>

#include "base/suggest.h"
#include "control/colight/colight.h"
#include "control/critic/critic.h"
#include "control/ddr/ddr.h"
#include "control/language/controller.h"
#include "control/llm/llm.h"
#include "control/replay/replay.h"
#include "control/rules.h"
#include "control/shipped.h"

// What to do when no model ships. It takes the method twice.
#define TRAIN_ONE "make one with `greenwise train %s SCENARIO --out DIR`, then use %s:DIR"

static const gw_controller_kind kinds[] = {
    {.name = "plan", .create = gw_plan_create, .follows_plan = true},
    {.name = "random", .create = gw_random_controller_create},
    {.name = "fixed", .create = gw_fixed_create, .takes_plan = true, .pretimed = true},
    {.name = "maxpressure", .create = gw_max_pressure_create},
    {.name = "advanced-maxpressure", .create = gw_advanced_max_pressure_create},
    {.name = "webster", .create = gw_webster_create, .pretimed = true},
    {.name = "actuated", .create = gw_actuated_create},
    {.name = "sotl", .create = gw_sotl_create},
    {.name = "colight", .create = gw_colight_controller_create, .learned = true},
    {.name = "critic", .create = gw_critic_controller_create, .learned = true, .shipped = true},
    {.name = "dglight",
     .create = gw_dglight_controller_create,
     .learned = true,
     .shipped = true,
     .threaded = true},
    {.name = "oracletsc",
     .create = gw_oracletsc_controller_create,
     .learned = true,
     .shipped = true,
     .threaded = true},
    {.name = "ddr",
     .create = gw_ddr_create,
     .learned = true,
     .shipped = true,
     .ranks = true,
     .reports_areas = true},
    {.name = "ddr-unranked",
     .method = "ddr",
     .create = gw_ddr_unranked_create,
     .learned = true,
     .shipped = true,
     .reports_areas = true},
    {.name = "llm", .create = gw_llm_create, .hosted = true, .threaded = true},
    {.name = "replay", .create = gw_replay_controller_create, .takes_log = true},
};

void gw_controller_list(gw_text *text) {
    for (size_t i = 0; i < GW_COUNT(kinds); i++) {
        gw_text_addf(text, "%s%s", i ? ", " : "", kinds[i].name);
        if (kinds[i].learned) gw_text_add(text, kinds[i].shipped ? "[:MODEL]" : ":MODEL");
        if (kinds[i].hosted) gw_text_add(text, ":URL");
        if (kinds[i].takes_plan) gw_text_add(text, "[:PLAN]");
        if (kinds[i].takes_log) gw_text_add(text, ":LOG");
    }
}

static bool check_known(const gw_controller_kind *kind, const char *spec, gw_error *err) {
    if (kind) return true;
    gw_text names = {0};
    gw_controller_list(&names);
    gw_error_set(err, GW_BAD_USAGE, "unknown controller \"%.*s\"%s; choose from %s", (int)strcspn(spec, ":"),
                 spec, gw_suggest(spec, gw_text_string(&names)).text, gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static const char *model_of(const char *spec) {
    const char *colon = strchr(spec, ':');
    return colon ? colon + 1 : NULL;
}

static bool check_model(const gw_controller_kind *kind, const char *spec, gw_error *err) {
    const char *model = model_of(spec);
    if (kind->hosted) {
        return model ||
               gw_fail(err, GW_BAD_USAGE, "controller %s needs a URL, as in %s:http://localhost:8000/v1",
                       kind->name, kind->name);
    }
    if (kind->takes_log) {
        return (model && *model) ||
               gw_fail(err, GW_BAD_USAGE, "controller %s needs a decision log, as in %s:results", kind->name,
                       kind->name);
    }
    if (model && !kind->learned && !kind->takes_plan)
        return gw_fail(err, GW_BAD_USAGE, "controller %s takes no model; leave out \":%s\"", kind->name,
                       model);
    // An unset shell variable must not quietly choose the shipped model.
    if (model && !*model)
        return gw_fail(err, GW_BAD_USAGE, "controller %s names no model after the colon", spec);
    if (model || !kind->learned || kind->shipped) return true;
    return gw_fail(err, GW_UNSUPPORTED, "no %s model ships with this version; " TRAIN_ONE, kind->name,
                   kind->name, kind->name);
}

const gw_controller_kind *gw_controller_find(const char *spec, gw_error *err) {
    size_t length = strcspn(spec, ":");
    const gw_controller_kind *kind = NULL;
    for (size_t i = 0; i < GW_COUNT(kinds); i++) {
        if (strlen(kinds[i].name) == length && strncmp(kinds[i].name, spec, length) == 0) kind = &kinds[i];
    }
    return check_known(kind, spec, err) && check_model(kind, spec, err) ? kind : NULL;
}

bool gw_controller_model(gw_path *folder, const char *spec, const gw_protocol *protocol, gw_error *err) {
    const gw_controller_kind *kind = gw_controller_find(spec, err);
    if (!kind) return false;
    if (!kind->learned) return gw_fail(err, GW_BAD_USAGE, "controller %s has no model", kind->name);
    if (model_of(spec)) return gw_path_format(folder, err, "%s", model_of(spec));
    const char *method = kind->method ? kind->method : kind->name;
    return gw_shipped_model(folder, method, protocol, err) ||
           gw_fail(err, err->status, "%s; " TRAIN_ONE, err->message, method, kind->name);
}

gw_controller *gw_controller_create(const char *spec, const gw_controller_def *def, gw_error *err) {
    if (def->kind) return def->kind->create(def, err);
    const gw_controller_kind *kind = gw_controller_find(spec, err);
    gw_path folder;
    if (!kind || (kind->learned && !gw_controller_model(&folder, spec, &def->layout->protocol, err)))
        return NULL;
    gw_controller_def with_model = *def;
    with_model.model = kind->learned ? folder.text : model_of(spec);
    return kind->create(&with_model, err);
}
