// Which link a vehicle takes, and which lane it needs.
#include <limits.h>
#include <stdlib.h>

#include "scenario/paths.h"
#include "traffic/builtin/simulator.h"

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
        if (network->exit_roads[i] != next_road) continue;
        int link = network->exits[i], to = network->links[link].to_lane;
        int changes = road_after == GW_NONE ? 0 : abs(gw_nearest_usable_lane(t, to, road_after) - to);
        int shift = abs(network->lanes[to].index - from->index);
        if (changes > best_changes || (changes == best_changes && shift >= best_shift)) continue;
        best = link;
        best_changes = changes;
        best_shift = shift;
    }
    return best;
}

// ---- The same, worked out beforehand ----

typedef struct choice_list {
    gw_link_choice *items;
    size_t count, capacity;
    size_t first;  // of the lane being listed
} choice_list;

static bool is_listed(const choice_list *list, int next_road, int road_after) {
    for (size_t i = list->count; i-- > list->first;) {
        if (list->items[i].next_road == next_road && list->items[i].road_after == road_after) return true;
    }
    return false;
}

static bool add_choice(const gw_simulator *t, choice_list *list, int lane, int next_road, int road_after,
                       gw_error *err) {
    if (!gw_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items, err)) return false;
    list->items[list->count++] =
        (gw_link_choice){next_road, road_after, best_link(t, lane, next_road, road_after)};
    return true;
}

static bool add_choices(const gw_simulator *t, choice_list *list, int lane, int next_road, gw_error *err) {
    const gw_network *network = t->network;
    const gw_road *road = &network->roads[next_road];
    const gw_lane *first = &network->lanes[road->first_lane], *last = first + road->lane_count - 1;
    if (!add_choice(t, list, lane, next_road, GW_NONE, err)) return false;
    for (int exit = first->first_exit; exit < last->first_exit + last->exit_count; exit++) {
        int after = network->exit_roads[exit];
        if (!is_listed(list, next_road, after) && !add_choice(t, list, lane, next_road, after, err))
            return false;
    }
    return true;
}

bool gw_list_link_choices(gw_simulator *t, gw_error *err) {
    choice_list list = {0};
    t->first_choices = gw_arena_alloc(&t->arena, t->lane_count + 1, sizeof *t->first_choices, err);
    bool ok = t->first_choices != NULL;
    for (int lane = 0; ok && lane < t->lane_count; lane++) {
        const gw_lane *from = &t->network->lanes[lane];
        list.first = list.count;
        for (int exit = from->first_exit; ok && exit < from->first_exit + from->exit_count; exit++) {
            int next_road = t->network->exit_roads[exit];
            ok = is_listed(&list, next_road, GW_NONE) || add_choices(t, &list, lane, next_road, err);
        }
        t->first_choices[lane + 1] = (int)list.count;
    }
    t->choices = ok ? gw_arena_copy(&t->arena, list.items, list.count, sizeof *list.items, err) : NULL;
    free(list.items);
    return t->choices != NULL;
}

int gw_choose_link(const gw_simulator *t, int lane, int road_at, int last_road_at) {
    if (road_at == last_road_at) return GW_NONE;
    const int *route = &t->demand->route_roads[road_at];
    bool goes_on = road_at + 1 < last_road_at;
    int next_road = route[1], road_after = route[1 + goes_on] | -!goes_on;  // GW_NONE is all ones
    int link = GW_NONE;
    for (int i = t->first_choices[lane]; i < t->first_choices[lane + 1]; i++) {
        const gw_link_choice *choice = &t->choices[i];
        link = gw_pick_index((choice->next_road == next_road) & (choice->road_after == road_after),
                             choice->link, link);
    }
    return link;
}
