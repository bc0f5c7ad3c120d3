// What each movement is shown, and the junctions' own plans.
#include "traffic/simulator.h"

static void show_movement(gw_traffic *t, int index, uint8_t light) {
    bool go = gw_light_is_go(light), changed = go != gw_light_is_go(t->lights[index]);
    t->lights[index] = light;
    if (!changed) return;
    const gw_movement *movement = &t->network->movements[index];
    for (int link = movement->first_link; link < movement->first_link + movement->link_count; link++) {
        const gw_piece *lane = &t->pieces[t->crossings[link].from_lane];
        gw_bits_put(t->green, t->crossings[link].bit, go);
        if (go && lane->count > 0) gw_wake(t, lane->first);
    }
}

// With `lights` NULL, all is green.
static void show(gw_traffic *t, const gw_junction *junction, const uint8_t *lights) {
    for (int i = 0; i < junction->movement_count; i++) {
        show_movement(t, junction->first_movement + i, lights ? lights[i] : GW_LIGHT_GREEN);
    }
}

void gw_traffic_set_lights(gw_traffic *traffic, int junction, const uint8_t *lights) {
    traffic->clocks[junction].overridden = true;
    show(traffic, &traffic->network->junctions[junction], lights);
}

void gw_traffic_follow_plan(gw_traffic *traffic, int junction) {
    const gw_junction *at = &traffic->network->junctions[junction];
    gw_plan_clock *clock = &traffic->clocks[junction];
    clock->overridden = false;
    show(traffic, at,
         at->phase_count ? traffic->network->phases[at->first_phase + clock->phase].lights : NULL);
}

const uint8_t *gw_traffic_lights(const gw_traffic *traffic, int junction) {
    return &traffic->lights[traffic->network->junctions[junction].first_movement];
}

int gw_traffic_plan_phase(const gw_traffic *traffic, int junction) {
    return traffic->network->junctions[junction].phase_count ? traffic->clocks[junction].phase : GW_NONE;
}

void gw_start_plans(gw_traffic *t) {
    for (int i = 0; i < t->network->junction_count; i++) {
        const gw_junction *junction = &t->network->junctions[i];
        t->clocks[i].remaining_s =
            junction->phase_count ? t->network->phases[junction->first_phase].duration_s : INFINITY;
        gw_traffic_follow_plan(t, i);
    }
}

void gw_advance_plans(gw_traffic *t) {
    for (int i = 0; i < t->network->junction_count; i++) {
        gw_plan_clock *clock = &t->clocks[i];
        clock->remaining_s -= t->step_s;
        if (clock->remaining_s > 0) continue;
        const gw_junction *junction = &t->network->junctions[i];
        while (clock->remaining_s <= 0) {
            clock->phase = (clock->phase + 1) % junction->phase_count;
            clock->remaining_s += t->network->phases[junction->first_phase + clock->phase].duration_s;
        }
        if (!clock->overridden) gw_traffic_follow_plan(t, i);
    }
}
