#include "signal/reach.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STRETCHES = 256 };  // of one approach; the nearest are kept

static const gw_link *exit_of(const gw_network *network, const gw_lane *lane, int i) {
    return &network->links[network->exits[lane->first_exit + i]];
}

static bool turns_back(const gw_network *network, const gw_link *link) {
    const gw_movement *movement = &network->movements[link->movement];
    return network->roads[movement->from_road].from_junction == network->roads[movement->to_road].to_junction;
}

// Whether a vehicle on the link's first lane is likely to take it: it goes straight on, or the only way.
static bool is_way_on(const gw_network *network, const gw_link *link) {
    const gw_movement *movement = &network->movements[link->movement];
    if (movement->turn == GW_TURN_STRAIGHT) return true;
    const gw_lane *lane = &network->lanes[link->from_lane];
    for (int i = 0; i < lane->exit_count; i++) {
        const gw_link *other = exit_of(network, lane, i);
        if (network->lanes[other->to_lane].road != movement->to_road && !turns_back(network, other))
            return false;
    }
    return !turns_back(network, link);
}

static bool crosses_plain_junction(const gw_layout *layout, const gw_link *link) {
    return layout->lane_signals[link->from_lane] == GW_NONE;
}

// ---- Upstream ----

typedef struct walk {
    const gw_layout *layout;
    gw_stretch stretches[MAX_STRETCHES];
    int count;
    bool widened;  // a known stretch was found to lead to more lanes
} walk;

static void add_stretch(walk *w, gw_stretch stretch) {
    for (int i = 0; i < w->count; i++) {
        gw_stretch *known = &w->stretches[i];
        if (known->network_lane != stretch.network_lane || known->network_link != stretch.network_link)
            continue;
        w->widened |= (stretch.lanes & ~known->lanes) != 0;
        known->lanes |= stretch.lanes;
        return;
    }
    if (w->count < MAX_STRETCHES) w->stretches[w->count++] = stretch;
}

// Adds the links into a lane, and the lanes that mostly feed them.
static void add_feeders(walk *w, gw_stretch fed) {
    const gw_network *network = w->layout->network;
    if (fed.start_m >= GW_REACH_M) return;
    const gw_road *road = &network->roads[network->lanes[fed.network_lane].road];
    const gw_junction *junction = &network->junctions[road->from_junction];
    for (int k = junction->first_link; k < junction->first_link + junction->link_count; k++) {
        const gw_link *link = &network->links[k];
        if (link->to_lane != fed.network_lane || !crosses_plain_junction(w->layout, link)) continue;
        double link_start_m = fed.start_m + link->length_m;
        add_stretch(w, (gw_stretch){GW_NONE, k, fed.start_m, link_start_m, fed.lanes, 0});
        if (!is_way_on(network, link)) continue;
        add_stretch(w, (gw_stretch){link->from_lane, GW_NONE, link_start_m,
                                    link_start_m + network->lanes[link->from_lane].length_m, fed.lanes, 0});
    }
}

static int compare_stretches(const void *first, const void *second) {
    const gw_stretch *a = first, *b = second;
    if (a->end_m != b->end_m) return a->end_m < b->end_m ? -1 : 1;
    return a->network_lane != b->network_lane ? a->network_lane - b->network_lane
                                              : a->network_link - b->network_link;
}

static void find_blockers(walk *w) {
    for (gw_stretch *way = w->stretches; way < w->stretches + w->count; way++) {
        if (way->network_link == GW_NONE) continue;
        int from_lane = w->layout->network->links[way->network_link].from_lane;
        for (int i = 0; i < w->count; i++) {
            if (w->stretches[i].network_lane == from_lane) way->blockers = w->stretches[i].lanes;
        }
    }
}

static void note_far_ends(gw_signal *signal, gw_approach *approach, const gw_network *network) {
    double furthest_m = 0;
    for (int i = 0; i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        if (stretch->network_lane == GW_NONE) continue;
        GW_EACH(l, stretch->lanes)
        signal->lanes[l].reach_m = fmax(signal->lanes[l].reach_m, stretch->start_m);
        if (stretch->start_m <= furthest_m) continue;
        furthest_m = stretch->start_m;
        approach->network_far_road = network->lanes[stretch->network_lane].road;
    }
}

static bool reach_back(gw_layout *layout, gw_signal *signal, gw_approach *approach, gw_error *err) {
    walk w;
    w.layout = layout;
    w.count = 0;
    w.widened = false;
    approach->network_far_road = approach->network_road;
    GW_EACH(l, approach->lanes) {
        gw_signal_lane *lane = &signal->lanes[l];
        lane->reach_m = layout->network->lanes[lane->network_lane].length_m;
        add_feeders(&w, (gw_stretch){lane->network_lane, GW_NONE, 0, lane->reach_m, gw_set_of(l), 0});
    }
    if (w.count == 0) return true;
    do {
        w.widened = false;
        for (int i = 0; i < w.count; i++) {
            if (w.stretches[i].network_lane != GW_NONE) add_feeders(&w, w.stretches[i]);
        }
    } while (w.widened);
    find_blockers(&w);
    qsort(w.stretches, (size_t)w.count, sizeof *w.stretches, compare_stretches);
    approach->stretches = gw_arena_alloc(&layout->arena, (size_t)w.count, sizeof(gw_stretch), err);
    if (!approach->stretches) return false;
    memcpy(approach->stretches, w.stretches, (size_t)w.count * sizeof(gw_stretch));
    approach->stretch_count = w.count;
    signal->reaches_back = true;
    note_far_ends(signal, approach, layout->network);
    return true;
}

// ---- Downstream ----

// Of the ways on from a road, the one that most lanes take, and straight on before a turn.
static int rank_of(const gw_network *network, int link) {
    const gw_movement *movement = &network->movements[network->links[link].movement];
    return (movement->turn == GW_TURN_STRAIGHT) * GW_SET_CAPACITY + movement->link_count;
}

static bool find_onward_links(gw_layout *layout, gw_error *err) {
    const gw_network *network = layout->network;
    int *onward = layout->onward_links =
        gw_arena_alloc(&layout->arena, (size_t)network->road_count, sizeof(int), err);
    if (!onward) return false;
    for (int r = 0; r < network->road_count; r++) onward[r] = GW_NONE;
    for (int k = 0; k < network->link_count; k++) {
        const gw_link *link = &network->links[k];
        if (!crosses_plain_junction(layout, link) || !is_way_on(network, link)) continue;
        int *best = &onward[network->lanes[link->from_lane].road];
        if (*best == GW_NONE || rank_of(network, k) > rank_of(network, *best)) *best = k;
    }
    return true;
}

bool gw_find_reaches(gw_layout *layout, gw_error *err) {
    for (int s = 0; s < layout->signal_count; s++) {
        gw_signal *signal = &layout->signals[s];
        for (int a = 0; a < signal->approach_count; a++) {
            if (!reach_back(layout, signal, &signal->approaches[a], err)) return false;
        }
    }
    return find_onward_links(layout, err);
}
