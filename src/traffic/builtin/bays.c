// Turn bays. A driver bound for one stays in the lane beside it, follows the bay's last vehicle as well as
// its own leader, and moves across at the mouth. So a full bay blocks that lane, and a long queue the bay.
#include "scenario/paths.h"
#include "traffic/builtin/simulator.h"

// Of the bays that lead to its next road, the one with the most room; GW_NONE if there is none.
static int bay_for(const gw_simulator *t, const gw_journey *journey) {
    const gw_network *network = t->network;
    const gw_road *road = &network->roads[network->lanes[journey->piece].road];
    int best = GW_NONE;
    for (int lane = road->first_lane; lane < road->first_lane + road->lane_count; lane++) {
        if (network->lanes[lane].bay_m == 0 ||
            !gw_lane_leads_to(network, lane, t->demand->route_roads[journey->road_at + 1]))
            continue;
        if (best == GW_NONE || gw_last_vehicle(t, &t->pieces[lane])->position_m >
                                   gw_last_vehicle(t, &t->pieces[best])->position_m)
            best = lane;
    }
    return best;
}

static double gap_into_m(const gw_simulator *t, int bay, const gw_vehicle *vehicle) {
    const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[bay]);
    return last->position_m - gw_vehicle_length_m(t, last) - vehicle->position_m;
}

void gw_follow_into_bays(gw_simulator *t) {
    gw_group group = t->now.groups[GW_APPROACH];
    for (int slot = group.first; slot < group.end; slot++) {
        const gw_vehicle *vehicle = gw_mover(t, slot);
        if (vehicle->link != GW_NONE) continue;
        int bay = bay_for(t, &t->journeys[t->movers.at[slot]]);
        const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[bay]);
        gw_lower_limit(t, slot,
                       gw_following_speed(gw_driver_of(t, vehicle), vehicle->speed_mps, gw_driver_of(t, last),
                                          last->speed_mps, gap_into_m(t, bay, vehicle)));
    }
}

// One that could also turn from its own lane takes the bay if that has the shorter queue.
static bool try_entering(gw_simulator *t, int lane, int place) {
    int at = t->pieces[lane].first + place;
    const gw_vehicle *vehicle = &t->vehicles[at];
    if (t->crossings[vehicle->link].turn == GW_TURN_STRAIGHT && vehicle->link != GW_NONE) return false;
    int bay = bay_for(t, &t->journeys[at]);
    if (bay == GW_NONE || t->journeys[at].arrival_step == t->now.step) return false;
    double position_m = vehicle->position_m, gap_m = gap_into_m(t, bay, vehicle);
    if (position_m < t->pieces[bay].length_m - t->network->lanes[bay].bay_m || gap_m < 0) return false;
    if (vehicle->link != GW_NONE &&
        (t->pieces[bay].count >= place || gap_m < gw_vehicle_braking_m(t, vehicle)))
        return false;
    gw_transfer changer;
    gw_piece_remove(t, lane, place, &changer);
    gw_put_across(t, &changer, bay, t->pieces[bay].count, position_m);
    return true;
}

void gw_enter_bays(gw_simulator *t) {
    const gw_lane *lanes = t->network->lanes;
    for (int lane = 0; lane < t->lane_count; lane++) {
        const gw_road *road = &t->network->roads[lanes[lane].road];
        bool has_bays =
            lanes[road->first_lane].bay_m > 0 || lanes[road->first_lane + road->lane_count - 1].bay_m > 0;
        if (!has_bays || lanes[lane].bay_m > 0) continue;
        for (int place = 0; place < t->pieces[lane].count;) place += !try_entering(t, lane, place);
    }
}
