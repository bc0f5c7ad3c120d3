// Turn bays. A driver bound for one stays in the lane beside it, follows the bay's last vehicle as well as
// its own leader, and moves across at the mouth. So a full bay blocks that lane, and a long queue the bay.
#include "scenario/paths.h"
#include "traffic/builtin/simulator.h"

typedef struct opening {
    int bay;           // or GW_NONE
    double speed_mps;  // that the driver could have behind its last vehicle
} opening;

// Of the bays that lead to its next road, the one that slows it least.
static opening best_opening(const gw_simulator *t, int at) {
    const gw_network *network = t->network;
    const gw_vehicle *vehicle = &t->vehicles[at];
    const gw_journey *journey = &t->journeys[at];
    const gw_road *road = &network->roads[network->lanes[journey->piece].road];
    opening best = {GW_NONE, -INFINITY};
    for (int lane = road->first_lane; lane < road->first_lane + road->lane_count; lane++) {
        if (network->lanes[lane].bay_m == 0 ||
            !gw_lane_leads_to(network, lane, t->demand->route_roads[journey->road_at + 1]))
            continue;
        const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[lane]);
        double gap_m = last->position_m - gw_vehicle_length_m(t, last) - vehicle->position_m;
        double speed_mps = gap_m < 0 ? GW_NO_SAFE_SPEED
                                     : gw_following_speed(gw_driver_of(t, vehicle), vehicle->speed_mps,
                                                          gw_driver_of(t, last), last->speed_mps, gap_m);
        if (speed_mps > best.speed_mps) best = (opening){lane, speed_mps};
    }
    return best;
}

double gw_bay_speed_mps(const gw_simulator *t, int at) {
    return best_opening(t, at).speed_mps;
}

// One that could also turn from its own lane takes the bay if that has the shorter queue.
static bool try_entering(gw_simulator *t, int lane, int place) {
    int at = t->pieces[lane].first + place;
    const gw_vehicle *vehicle = &t->vehicles[at];
    bool has_choice = vehicle->link != GW_NONE;
    if (has_choice && t->crossings[vehicle->link].turn == GW_TURN_STRAIGHT) return false;
    opening best = best_opening(t, at);
    if (best.bay == GW_NONE || t->journeys[at].arrival_step == t->now.step) return false;
    const gw_piece *bay = &t->pieces[best.bay];
    double position_m = vehicle->position_m;
    if (position_m < bay->length_m - t->network->lanes[best.bay].bay_m ||
        best.speed_mps < vehicle->speed_mps - gw_driver_of(t, vehicle)->loss_mps ||
        (has_choice && bay->count >= place))
        return false;
    gw_transfer changer;
    gw_piece_remove(t, lane, place, &changer);
    gw_put_across(t, &changer, best.bay, bay->count, position_m);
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
