// Which link a vehicle takes, and which lane it needs.
#include <limits.h>
#include <stdlib.h>

#include "scenario/paths.h"
#include "traffic/simulator.h"

int gw_nearest_usable_lane(const gw_traffic *t, int lane, int next_road) {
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
int gw_choose_link(const gw_traffic *t, int lane, int road_at, int last_road_at) {
    if (road_at == last_road_at) return GW_NONE;
    const gw_network *network = t->network;
    const int *route = &t->demand->route_roads[road_at];
    const gw_lane *from = &network->lanes[lane];
    int best = GW_NONE, best_changes = INT_MAX, best_shift = INT_MAX;
    for (int i = from->first_exit; i < from->first_exit + from->exit_count; i++) {
        int link = network->exits[i], to = network->links[link].to_lane;
        if (network->lanes[to].road != route[1]) continue;
        int changes = road_at + 1 == last_road_at ? 0 : abs(gw_nearest_usable_lane(t, to, route[2]) - to);
        int shift = abs(network->lanes[to].index - from->index);
        if (changes > best_changes || (changes == best_changes && shift >= best_shift)) continue;
        best = link;
        best_changes = changes;
        best_shift = shift;
    }
    return best;
}
