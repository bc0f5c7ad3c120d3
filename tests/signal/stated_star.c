#include "signal/stated_star.h"

#include <stdlib.h>

#include "support/support.h"

static int read_program(stated_star *stated, const char *program, size_t movement_count) {
    int count = 0;
    for (char *rest; *program; program = rest + strspn(rest, " "), count++) {
        stated->stages[count] = (gw_light_phase){strtod(program, &rest), stated->lights[count]};
        assert_int_equal(strcspn(++rest, " "), movement_count);
        for (size_t m = 0; m < movement_count; m++, rest++) {
            stated->letters[count][m] = *rest;
            stated->lights[count][m] = *rest == 'G'   ? GW_LIGHT_GREEN
                                       : *rest == 'g' ? GW_LIGHT_PERMISSIVE
                                       : *rest == 'y' ? GW_LIGHT_YELLOW
                                                      : GW_LIGHT_RED;
        }
        stated->states[count] = stated->letters[count];
    }
    return count;
}

// Right of way is the star's own, and every turn also gives way to the walks.
static void state_movements(stated_star *stated, const gw_signal *bare, int walk_count) {
    int first_walk = bare->movement_count - walk_count;
    for (int m = 0; m < bare->movement_count; m++) {
        gw_movement *movement = &stated->movements[m];
        *movement = stated->site.scenario->network->movements[m];
        movement->yields_to = bare->movements[m].yields_to;
        if (movement->turn != GW_TURN_STRAIGHT)
            movement->yields_to |= gw_set_below(bare->movement_count) & ~gw_set_below(first_walk);
        if (m < first_walk) continue;
        double bearing_rad = (m - first_walk) * M_PI / 2;
        *movement = (gw_movement){movement->junction,
                                  GW_NONE,
                                  GW_NONE,
                                  GW_TURN_WALK,
                                  .walk_middle = {10 * cos(bearing_rad), 10 * sin(bearing_rad)},
                                  .walk_length_m = WALK_LENGTH_M};
    }
}

bool stated_star_load(stated_star *stated, const star *shape, int walk_count, const char *program,
                      const char *protocol, gw_error *err) {
    star bare = *shape;
    memset(bare.phases, 0, sizeof bare.phases);
    bare.phases[0] = (star_phase){30, "01 10"};
    bare.phases[1] = (star_phase){30, "02 20"};
    *stated = (stated_star){.site = star_site(&bare, "field")};
    const gw_signal *signal = stated->site.layout->signals;
    gw_network *network = &stated->network;
    *network = *stated->site.scenario->network;
    memcpy(stated->junctions, network->junctions, (size_t)network->junction_count * sizeof(gw_junction));
    state_movements(stated, signal, walk_count);
    stated->junctions[signal->network_junction].phase_count =
        read_program(stated, program, (size_t)signal->movement_count);
    stated->sumo_lights[signal->network_junction].states = stated->states;
    stated->sumo.lights = stated->sumo_lights;
    network->stated = true;
    network->link_count = 0;  // no real walk has a link, so none of the star's may be found by a search
    network->junctions = stated->junctions;
    network->movements = stated->movements;
    network->phases = stated->stages;

    gw_scenario scenario = *stated->site.scenario;
    scenario.network = network;
    scenario.sumo = &stated->sumo;
    gw_protocol rules = protocol_named(protocol);
    gw_layout_destroy(stated->site.layout);
    stated->site.layout = gw_layout_create(&scenario, &rules, err);
    return stated->site.layout != NULL;
}
