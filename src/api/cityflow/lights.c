// An engine's phases.
#include "api/cityflow/engine.h"
#include "base/suggest.h"
#include "base/text.h"

void gw_engine_show_phase(gw_cityflow *engine, int junction, int phase) {
    const gw_network *network = engine->scenario->network;
    engine->phases[junction] = phase;
    gw_traffic_set_lights(engine->fleet->traffic, junction,
                          network->phases[network->junctions[junction].first_phase + phase].lights);
}

int gw_engine_phase(const gw_cityflow *engine, int junction) {
    int planned = gw_traffic_plan_phase(engine->fleet->traffic, junction);
    return engine->controls_lights && planned != GW_NONE ? engine->phases[junction] : planned;
}

static bool find_junction(const gw_network *network, const char *name, int *junction, gw_error *err) {
    *junction = gw_find_junction(network, name);
    if (*junction != GW_NONE) return true;
    gw_text names = {0};
    for (int i = 0; i < network->junction_count; i++) {
        if (network->junctions[i].phase_count > 0)
            gw_text_addf(&names, "%s%s", names.length ? ", " : "", network->junctions[i].name);
    }
    const char *listed = gw_text_string(&names);
    gw_error_set(err, GW_BAD_USAGE, "there is no intersection \"%.100s\"%s; those with signals are: %.700s%s",
                 name, gw_suggest(name, listed).text, names.length ? listed : "none",
                 names.length > 700 ? "..." : "");
    gw_text_free(&names);
    return false;
}

bool gw_cityflow_set_phase(gw_cityflow *engine, const char *intersection, int phase, gw_error *err) {
    if (!engine->controls_lights) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "the lights keep to their own plans unless the config has \"rlTrafficLight\": true");
    }
    int junction;
    if (!find_junction(engine->scenario->network, intersection, &junction, err)) return false;
    int count = engine->scenario->network->junctions[junction].phase_count;
    if (count == 0) return true;
    if (phase < 0 || phase >= count) {
        return gw_fail(err, GW_BAD_USAGE, "intersection \"%.200s\" has no phase %d; use 0 to %d",
                       intersection, phase, count - 1);
    }
    if (phase != engine->phases[junction]) gw_engine_show_phase(engine, junction, phase);
    return true;
}

bool gw_cityflow_phase(const gw_cityflow *engine, const char *intersection, int *phase, gw_error *err) {
    int junction;
    if (!find_junction(engine->scenario->network, intersection, &junction, err)) return false;
    *phase = gw_engine_phase(engine, junction);
    return true;
}
