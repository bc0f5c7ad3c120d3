// Which link a vehicle takes, and which lane it needs.
#include <limits.h>
#include <stdlib.h>

#include "scenario/paths.h"
#include "traffic/builtin/simulator.h"

static const uint64_t GOLDEN_RATIO_BITS = 0x9e3779b97f4a7c15;  // spreads keys over a table

int gw_nearest_usable_lane(const gw_simulator *t, int lane, int next_road) {
    const gw_network *network = t->network;
    if (gw_lane_leads_to(network, lane, next_road)) return lane;
    int index = network->lanes[lane].index, count = network->roads[network->lanes[lane].road].lane_count;
    for (int apart = 1; apart < count; apart++) {
        if (index - apart >= 0 && gw_lane_leads_to(network, lane - apart, next_road)) return lane - apart;
        if (index + apart < count && gw_lane_leads_to(network, lane + apart, next_road)) return lane + apart;
    }
    return lane;  // not reached: a link joins each road of a route to the next
}

// The link that leaves the fewest lane changes to make on the next road, then the one that shifts least.
static int best_link(const gw_simulator *t, int lane, int next_road, int road_after) {
    const gw_network *network = t->network;
    const gw_lane *from = &network->lanes[lane];
    int best = GW_NONE, best_changes = INT_MAX, best_shift = INT_MAX;
    for (int i = from->first_exit; i < from->first_exit + from->exit_count; i++) {
        int link = network->exits[i], to = network->links[link].to_lane;
        if (network->lanes[to].road != next_road) continue;
        int changes = road_after == GW_NONE ? 0 : abs(gw_nearest_usable_lane(t, to, road_after) - to);
        int shift = abs(network->lanes[to].index - from->index);
        if (changes > best_changes || (changes == best_changes && shift >= best_shift)) continue;
        best = link;
        best_changes = changes;
        best_shift = shift;
    }
    return best;
}

int gw_choose_link(gw_simulator *t, int lane, int road_at, int last_road_at) {
    if (road_at == last_road_at) return GW_NONE;
    const int *route = &t->demand->route_roads[road_at];
    bool goes_on = road_at + 1 < last_road_at;
    int next_road = route[1], road_after = route[1 + goes_on] | -!goes_on;  // GW_NONE is all ones
    uint64_t key = ((uint64_t)lane << 42) + ((uint64_t)next_road << 21) + (uint64_t)road_after;
    gw_link_choice *choice = &t->choices[key * GOLDEN_RATIO_BITS >> (64 - t->choice_bits)];
    if (choice->lane != lane || choice->next_road != next_road || choice->road_after != road_after) {
        *choice = (gw_link_choice){lane, next_road, road_after, best_link(t, lane, next_road, road_after)};
    }
    return choice->link;
}
