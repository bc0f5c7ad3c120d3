// What each movement is shown, and the junctions' own plans.
#include "traffic/builtin/simulator.h"

static void show_movement(gw_simulator *t, int index, uint8_t light) {
    bool go = gw_light_is_go(light), changed = go != gw_light_is_go(t->lights[index]);
    t->lights[index] = light;
    if (!changed) return;
    gw_movement_bits links = t->movement_bits[index];
    for (int i = 0; i < links.link_count; i++) {
        gw_bits_put(t->green, links.first_bit + i, go);
        if (go && gw_bits_has(t->approached, links.first_bit + i))
            gw_wake(t, t->pieces[t->crossings[links.first_link + i].from_lane].first);
    }
}

// With `lights` NULL, all is green.
static void show(gw_simulator *t, const gw_junction *junction, const uint8_t *lights) {
    for (int i = 0; i < junction->movement_count; i++) {
        show_movement(t, junction->first_movement + i, lights ? lights[i] : GW_LIGHT_GREEN);
    }
}

void gw_override_plan(gw_simulator *t, int junction, const uint8_t *lights) {
    t->clocks[junction].overridden = true;
    show(t, &t->network->junctions[junction], lights);
}

void gw_follow_plan(gw_simulator *t, int junction) {
    const gw_junction *at = &t->network->junctions[junction];
    gw_plan_clock *clock = &t->clocks[junction];
    clock->overridden = false;
    show(t, at, at->phase_count ? t->network->phases[at->first_phase + clock->phase].lights : NULL);
}

void gw_start_plans(gw_simulator *t) {
    for (int i = 0; i < t->network->junction_count; i++) {
        const gw_junction *junction = &t->network->junctions[i];
        t->clocks[i].remaining_s =
            junction->phase_count ? t->network->phases[junction->first_phase].duration_s : INFINITY;
        gw_follow_plan(t, i);
    }
}

void gw_advance_plans(gw_simulator *t) {
    for (int i = 0; i < t->network->junction_count; i++) {
        gw_plan_clock *clock = &t->clocks[i];
        clock->remaining_s -= t->step_s;
        if (clock->remaining_s > 0) continue;
        const gw_junction *junction = &t->network->junctions[i];
        while (clock->remaining_s <= 0) {
            clock->phase = (clock->phase + 1) % junction->phase_count;
            clock->remaining_s += t->network->phases[junction->first_phase + clock->phase].duration_s;
        }
        if (!clock->overridden) gw_follow_plan(t, i);
    }
}
