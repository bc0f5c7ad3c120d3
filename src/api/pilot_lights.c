#include "api/pilot.h"
#include "traffic/sumo/letters.h"

void gw_pilot_note_decision(gw_pilot *pilot, int signal, const gw_decision *decision,
                            const gw_outcome *outcome) {
    gw_piloted_signal *own = &pilot->signals[signal];
    own->lights.decided = true;
    own->lights.fell_back = outcome->fell_back;
    own->lights.overridden = outcome->override.cause != GW_NOT_OVERRIDDEN;
    gw_text_clear(&own->reason);
    if (own->lights.overridden) {
        gw_override_explain(&own->reason, &outcome->override, pilot->cabinets[signal].signal, outcome->chosen,
                            outcome->phase);
    } else {
        gw_text_add(&own->reason, gw_text_string(&decision->reason));
    }
}

static int light_phase_within(gw_set green, const gw_junction *junction, const gw_network *network) {
    int best = GW_NONE, most = -1;
    for (int p = 0; p < junction->phase_count; p++) {
        gw_set going =
            gw_display_of(network->phases[junction->first_phase + p].lights, junction->movement_count).green;
        if ((going & ~green) || gw_set_size(going) <= most) continue;
        best = p;
        most = gw_set_size(going);
    }
    return best;
}

static int next_turn(const gw_sequencer *sequencer, int step) {
    int turns[] = {sequencer->yellow_step, sequencer->red_step, sequencer->green_step},
        next = sequencer->ask_step;
    for (size_t i = 0; i < GW_COUNT(turns); i++)
        if (turns[i] > step && turns[i] < next) next = turns[i];
    return next;
}

static bool read_lights(gw_pilot *pilot, int s, gw_error *err) {
    const gw_scenario *scenario = pilot->site.scenario;
    const gw_cabinet *cabinet = &pilot->cabinets[s];
    const gw_sequencer *sequencer = &cabinet->guard.sequencer;
    if (cabinet->monitor.faults)
        return gw_fail(err, GW_RUN_FAILED,
                       "the conflict monitor of junction \"%s\" latched a fault; show all red",
                       cabinet->signal->name);
    gw_piloted_signal *own = &pilot->signals[s];
    gw_lights *lights = &own->lights;
    gw_display shown = cabinet->monitor.shown;
    int junction = cabinet->signal->network_junction;
    lights->phase = sequencer->phase;
    lights->changing = pilot->step < sequencer->green_step;
    lights->green = shown.green;
    lights->yellow = shown.yellow;
    lights->permissive = shown.permissive;
    lights->until_s = pilot->origin_s + next_turn(sequencer, pilot->step) * scenario->step_s;
    lights->light_phase =
        lights->changing
            ? light_phase_within(shown.green, &scenario->network->junctions[junction], scenario->network)
            : cabinet->signal->phases[sequencer->phase].light_phase;
    if (scenario->sumo)
        gw_spell_lights(&own->sumo_state, scenario, junction,
                        gw_traffic_lights(gw_outside_traffic(pilot->outside), junction));
    lights->sumo_state = scenario->sumo ? gw_text_string(&own->sumo_state) : NULL;
    lights->reason = gw_text_string(&own->reason);
    lights->violations = cabinet->violations;
    return gw_text_check(&own->sumo_state, err) && gw_text_check(&own->reason, err);
}

bool gw_pilot_read_lights(gw_pilot *pilot, gw_error *err) {
    for (int s = 0; s < pilot->site.layout->signal_count; s++)
        if (!read_lights(pilot, s, err)) return false;
    return true;
}

const gw_lights *gw_pilot_lights(const gw_pilot *pilot, int signal) {
    bool known = pilot->step != GW_NONE && pilot->failure.status == GW_OK &&
                 gw_description_signal(pilot->description, signal);
    return known ? &pilot->signals[signal].lights : NULL;
}
