// After a move: who has stopped or started, and who has left a zone.
#include "traffic/builtin/groups.h"

// GW_NONE counts as the latest.
static inline int earlier_step(unsigned a, unsigned b) {
    return (int)(a < b ? a : b);
}

// Starts and ends stops, wakes those whose leaders have moved off, and puts to sleep those who are stuck.
static void handle_stopped(gw_simulator *t, int *places, int count, int *starting) {
    int step = t->now.step, longest_steps = t->now.longest_stop_steps;
    size_t resting_count = 0, starting_count = 0;
    for (int i = 0; i < count; i++) {
        int at = places[i];
        gw_vehicle *vehicle = &t->vehicles[at];
        int since = earlier_step(vehicle->stop_step, step);
        longest_steps = step - since > longest_steps ? step - since : longest_steps;
        bool stopped = vehicle->speed_mps < GW_STOPPED_BELOW_MPS;
        t->pieces[t->journeys[at].piece].stopped_count += stopped - (vehicle->stop_step != GW_NONE);
        vehicle->stop_step = since | -!stopped;  // GW_NONE is all ones
        bool moving = vehicle->speed_mps > 0;
        places[resting_count] = starting[starting_count] = at;
        resting_count += !moving & (vehicle[-1].speed_mps == 0) & !gw_is_on_link(t, &t->journeys[at]);
        starting_count += moving & gw_has_sleeping_follower(t, at);
    }
    t->now.longest_stop_steps = longest_steps;
    for (size_t i = 0; i < starting_count; i++) gw_wake(t, starting[i] + 1);
    for (size_t i = 0; i < resting_count; i++) gw_sleep_if_stuck(t, places[i]);
}

// Marks those past the end of their pieces for transfer, and regroups the rest.
static void handle_leaving(gw_simulator *t, int *places, int count) {
    size_t nearing_count = 0;
    for (int i = 0; i < count; i++) {
        int at = places[i], index = t->journeys[at].piece;
        bool left = t->vehicles[at].position_m > t->pieces[index].length_m;
        t->pieces[index].leaver_count += left;
        gw_bits_add_if(t->left, index, left);
        places[nearing_count] = at;
        nearing_count += !left;
    }
    for (size_t i = 0; i < nearing_count; i++) {
        gw_group_leave(t, places[i]);
        gw_group_join(t, places[i]);
    }
}

// Lists where a set of movers lie in the pool, and returns how many they are.
static int list_places(const gw_simulator *t, const uint64_t *slots, int *places) {
    int count = 0;
    for (const gw_group *group = t->now.groups; group < t->now.groups + GW_GROUP_COUNT; group++) {
        for (int first = group->first; first < group->end; first += GW_BATCH)
            count += gw_bits_list(slots[first / GW_BATCH], first, &places[count]);
    }
    for (int i = 0; i < count; i++) {
        places[i] = (int)t->movers.at[places[i]];
        __builtin_prefetch(&t->vehicles[places[i]]);
        __builtin_prefetch(&t->journeys[places[i]]);
    }
    return count;
}

GW_FOR_EACH_PROCESSOR void gw_update_zones(gw_simulator *t) {
    int *leaving = t->lists[0], *stopped = t->lists[1];
    int leaving_count = list_places(t, t->leaving, leaving),
        stopped_count = list_places(t, t->stopped, stopped);
    handle_leaving(t, leaving, leaving_count);
    handle_stopped(t, stopped, stopped_count, leaving);
}
