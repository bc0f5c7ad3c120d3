#include "episode/standstill.h"

#include <math.h>
#include <stdio.h>

static const double LEAST_STAND_S = 600;
static const double FULL_WITHIN_M = 10;  // of a lane's start: the tail of its last vehicle

// How long a lane has had no room, or 0.
static double full_s(const gw_traffic *traffic, int lane) {
    gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane);
    if (vehicles.count == 0) return 0;
    const gw_vehicle *last = &vehicles.at[vehicles.count - 1];
    return last->position_m - gw_traffic_length_m(traffic, last) <= FULL_WITHIN_M
               ? gw_traffic_stop_s(traffic, last)
               : 0;
}

static int count_standing(const gw_traffic *traffic, gw_vehicles vehicles) {
    int count = 0;
    for (int i = 0; i < vehicles.count; i++)
        count += gw_traffic_stop_s(traffic, &vehicles.at[i]) >= LEAST_STAND_S;
    return count;
}

// The longest that a vehicle has been held within a link, or at its start by the lane beyond.
static double blocked_s(const gw_traffic *traffic, const gw_network *network, int link) {
    gw_vehicles within = gw_traffic_on_link(traffic, link);
    gw_vehicles before = gw_traffic_on_lane(traffic, network->links[link].from_lane);
    double longest_s = within.count > 0 ? gw_traffic_stop_s(traffic, within.at) : 0;
    if (before.count == 0 || before.at->link != link) return longest_s;
    return fmax(longest_s,
                fmin(gw_traffic_stop_s(traffic, before.at), full_s(traffic, network->links[link].to_lane)));
}

gw_standstill gw_find_standstill(const gw_traffic *traffic, const gw_network *network) {
    gw_standstill found = {0};
    int oldest = GW_NONE;
    double longest_s = 0;
    for (int link = 0; link < network->link_count; link++) {
        double held_s = blocked_s(traffic, network, link);
        if (held_s > longest_s) oldest = link, longest_s = held_s;
    }
    if (longest_s < LEAST_STAND_S) return found;
    for (int l = 0; l < network->lane_count; l++)
        found.vehicles += count_standing(traffic, gw_traffic_on_lane(traffic, l));
    for (int l = 0; l < network->link_count; l++)
        found.vehicles += count_standing(traffic, gw_traffic_on_link(traffic, l));
    found.since_s = gw_traffic_time_s(traffic) - longest_s;
    (void)snprintf(found.junction, sizeof found.junction, "%s",
                   network->junctions[network->movements[network->links[oldest].movement].junction].name);
    return found;
}
