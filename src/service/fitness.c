#include "service/fitness.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "lm/hosted.h"

static const struct {
    const char *name, *reason;
} unfit[] = {
    {"plan", "it makes no decisions, and leaves each junction on its own plan; use fixed for a cycle of "
             "equal greens"},
    {"replay", "a log holds the decisions for one simulated run, and knows nothing of the street"},
    {"webster",
     "it times the whole network at once, from an unbroken count of every lane on one clock, so one "
     "silent junction would upset the rest; use actuated, or load a fixed plan into the junction's own "
     "controller"},
    {"ddr", "it ranks the whole network at once, from an unbroken count of every lane on one clock; use "
            "ddr-unranked, which runs the same model at every junction"},
};

bool gw_check_fit_to_serve(const char *controller, const gw_layout *layout, gw_error *err) {
    const gw_controller_kind *kind = gw_controller_find(controller, err);
    if (!kind) return false;
    for (size_t i = 0; i < GW_COUNT(unfit); i++) {
        if (strcmp(kind->name, unfit[i].name) == 0)
            return gw_fail(err, GW_BAD_USAGE, "%s cannot be served: %s", kind->name, unfit[i].reason);
    }
    const gw_protocol *protocol = &layout->protocol;
    if (protocol->asking != GW_ASK_ON_DEMAND || protocol->clearance != GW_CLEAR_YELLOW_RED) {
        return gw_fail(err, GW_BAD_USAGE,
                       "protocol %s cannot be served: it copies a benchmark's rules, which lack "
                       "a street's clearances; use " GW_DEFAULT_PROTOCOL,
                       protocol->name);
    }
    return layout->signal_count > 0 ||
           gw_fail(err, GW_BAD_INPUT,
                   "the scenario has no signal with two phases or more, so there is nothing to advise");
}

gw_controller *gw_served_controller_create(const char *spec, const gw_controller_def *def, double deadline_s,
                                           gw_error *err) {
    gw_hosted_def hosted = gw_default_hosted_def();
    if (!gw_settings_read(&hosted, gw_hosted_settings, def->config, GW_HOSTED_SECTION, err)) return NULL;
    json_t *config = def->config ? json_deep_copy(def->config) : json_object();
    json_t *change = json_pack("{s{sf}}", GW_HOSTED_SECTION, "timeout_s", fmin(hosted.timeout_s, deadline_s));
    gw_controller_def hurried = *def;
    hurried.config = config;
    bool ok = json_object_update_recursive(config, change) == 0 || gw_json_built(NULL, err);
    gw_controller *controller = ok ? gw_controller_create(spec, &hurried, err) : NULL;
    json_decref(change);
    json_decref(config);
    return controller;
}
