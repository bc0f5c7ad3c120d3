#include "traffic/sumo/passage.h"

// A road that the search has come to.
typedef struct reached {
    int road, link;  // the link that led to it, or GW_NONE for the first
    int before;      // the road that this link left, among those reached
    double start_m;
    bool settled;
} reached;

typedef struct search {
    const gw_network *network;
    reached roads[GW_MAX_PASSAGE_ROADS];
    int count;
} search;

static void reach(search *s, reached next) {
    int at = 0;
    while (at < s->count && s->roads[at].road != next.road) at++;
    if (at == GW_MAX_PASSAGE_ROADS || (at < s->count && s->roads[at].start_m <= next.start_m)) return;
    s->roads[at] = next;
    s->count += at == s->count;
}

static void reach_onward(search *s, int at, double end_m) {
    const gw_network *network = s->network;
    const gw_road *road = &network->roads[s->roads[at].road];
    for (int l = road->first_lane; l < road->first_lane + road->lane_count; l++) {
        for (int i = 0; i < network->lanes[l].exit_count; i++) {
            int index = network->exits[network->lanes[l].first_exit + i];
            const gw_link *link = &network->links[index];
            reach(s, (reached){network->lanes[link->to_lane].road, index, at, end_m + link->length_m, false});
        }
    }
}

static int nearest_unsettled(const search *s) {
    int nearest = GW_NONE;
    for (int i = 0; i < s->count; i++) {
        if (!s->roads[i].settled && (nearest == GW_NONE || s->roads[i].start_m < s->roads[nearest].start_m))
            nearest = i;
    }
    return nearest;
}

// Returns the goal's place among those reached, or GW_NONE. The first road counts for nothing.
static int find_way(search *s, int goal_road, double limit_m) {
    for (int at = 0; at != GW_NONE && s->roads[at].start_m <= limit_m; at = nearest_unsettled(s)) {
        reached *here = &s->roads[at];
        if (here->road == goal_road) return at;
        here->settled = true;
        double length_m = s->network->lanes[s->network->roads[here->road].first_lane].length_m;
        reach_onward(s, at, at == 0 ? 0 : here->start_m + length_m);
    }
    return GW_NONE;
}

// The lane from which a link's movement leads to `to_lane`, or else the link's own.
static int lane_before(const gw_network *network, int link, int to_lane) {
    const gw_movement *movement = &network->movements[network->links[link].movement];
    for (int i = movement->first_link; i < movement->first_link + movement->link_count; i++) {
        if (network->links[i].to_lane == to_lane) return network->links[i].from_lane;
    }
    return network->links[link].from_lane;
}

void gw_find_passage(gw_passage *passage, const gw_network *network, int from_piece, int to_piece,
                     double limit_m) {
    int lanes = network->lane_count;
    bool from_link = from_piece >= lanes, to_link = to_piece >= lanes;
    int first_lane = from_link ? network->links[from_piece - lanes].to_lane : from_piece;
    int lane = to_link ? network->links[to_piece - lanes].from_lane : to_piece;
    search s;
    s.network = network;
    s.roads[0] = (reached){network->lanes[first_lane].road, GW_NONE, GW_NONE, 0, false};
    s.count = 1;
    int goal = find_way(&s, network->lanes[lane].road, limit_m), backwards[GW_MAX_PASSAGE_ROADS], count = 0;
    for (int at = goal; at != GW_NONE; at = s.roads[at].before) {
        if ((at != goal || to_link) && (at != 0 || from_link)) backwards[count++] = lane;
        if (at != 0) lane = lane_before(network, s.roads[at].link, lane);
    }
    passage->count = count;
    for (int i = 0; i < count; i++) passage->lanes[i] = backwards[count - 1 - i];
}
