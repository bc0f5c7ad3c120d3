#include "study/advice.h"

// A camera overhead cannot see the lights. The green is taken to be where most vehicles move and fewest
// stand; with nothing to tell, it stays where it was.
static int guess_green(const gw_signal *signal, const gw_lane_sample *lanes, int before) {
    double scores[GW_MAX_PHASES] = {0};
    for (int p = 0; p < signal->phase_count; p++) {
        GW_EACH(l, signal->phases[p].lanes) scores[p] += (lanes[l].present - lanes[l].queue) - lanes[l].queue;
    }
    scores[before] += 0.5;
    return gw_best_phase(scores, gw_set_below(signal->phase_count));
}

// An outline is short, so all that moves in it counts as about to arrive.
static void observe(gw_observation *observation, const gw_lane_sample *lanes) {
    const gw_signal *signal = observation->layout->signals;
    gw_signal_observation *seen = observation->signals;
    int phase = guess_green(signal, lanes, seen->phase);
    seen->green_s = GW_LANE_SAMPLE_S + (phase == seen->phase ? seen->green_s : 0);
    seen->phase = phase;
    seen->asked = true;
    observation->asked_count = 1;
    observation->time_s += GW_LANE_SAMPLE_S;
    for (int l = 0; l < signal->lane_count; l++) {
        int moving = lanes[l].present - lanes[l].queue;
        gw_set held = signal->lanes[l].movements & ~signal->unserved & ~signal->phases[phase].green;
        observation->lanes[l] = (gw_lane_observation){.queue = lanes[l].queue,
                                                      .moving = moving,
                                                      .moving_near = moving,
                                                      .arrivals = {moving},
                                                      .green = !held};
    }
}

bool gw_advise(gw_advice *advice, gw_controller *controller, const gw_counted_area *area, gw_error *err) {
    const gw_layout *layout = area->site.layout;
    *advice = (gw_advice){.seen_phase = GW_NONE, .phase = GW_NONE};
    gw_observation *observation = gw_observation_create(layout, err);
    gw_decision *decision = observation ? gw_decisions_create(layout, err) : NULL;
    bool ok = decision != NULL;
    for (int i = 0; ok && i < area->sample_count; i++) {
        observe(observation, area->samples[i]);
        ok = gw_controller_decide(controller, observation, true, decision, err);
        advice->seen_phase = observation->signals->phase;
        advice->phase = decision->phase;
    }
    if (ok) gw_text_add(&advice->reason, gw_text_string(&decision->reason));
    if (decision) gw_decisions_destroy(decision, layout);
    gw_observation_destroy(observation);
    return ok && gw_text_check(&advice->reason, err);
}
