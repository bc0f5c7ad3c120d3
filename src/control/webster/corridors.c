// Platoons are taken heaviest first, and each joins two groups of signals unless they are already one. That
// gives a maximum spanning tree, on which every offset can be chosen freely.
#include "control/webster/corridors.h"

#include <math.h>
#include <stdlib.h>

enum { PLATOON_SAMPLES = 8 };

// The traffic that one signal's busiest stage for a street sends to the next signal.
typedef struct platoon {
    int from, to;
    int from_stage, to_stage;
    double flow_vph, travel_s;
    int order;  // settles ties
} platoon;

typedef struct member {
    int group;  // one of its signals, which holds the group's size and cycle
    int next;   // round the group
    int size;
    double cycle_s;
} member;

typedef struct district {
    const gw_layout *layout;
    const double *flows_vph;
    gw_timing_plan *plans;
    member *members;  // [signal_count]
    platoon *platoons;
    int platoon_count;
} district;

// ---- Platoons ----

// The stage that passes the most of some movements' traffic. A lane's is spread evenly over its movements.
static int busiest_stage(const district *area, int s, gw_set movements, double *flow_vph) {
    const gw_timing_plan *plan = &area->plans[s];
    const gw_signal *signal = plan->signal;
    double flows_vph[GW_MAX_PHASES] = {0};
    for (int i = 0; i < plan->stages.count; i++) {
        GW_EACH(m, movements & signal->phases[plan->stages.phases[i]].movements) {
            GW_EACH(l, signal->movements[m].lanes)
            flows_vph[i] += area->flows_vph[signal->first_lane + l] / gw_set_size(signal->lanes[l].movements);
        }
    }
    int stage = gw_best_phase(flows_vph, gw_set_below(plan->stages.count));
    *flow_vph = flows_vph[stage];
    return stage;
}

// The approach has a neighbour.
static platoon platoon_on(const district *area, int to, int a) {
    const gw_signal *signal = &area->layout->signals[to];
    const gw_approach *approach = &signal->approaches[a];
    const gw_signal *upstream = &area->layout->signals[approach->neighbour];
    gw_set sent = 0, received = 0;
    for (int m = 0; m < upstream->movement_count; m++) {
        if (upstream->movements[m].network_exit_road == approach->network_neighbour_exit)
            sent |= gw_set_of(m);
    }
    GW_EACH(l, approach->lanes) received |= signal->lanes[l].movements;
    platoon found = {
        .from = approach->neighbour, .to = to, .travel_s = approach->travel_s, .order = area->platoon_count};
    double sent_vph, received_vph;
    found.from_stage = busiest_stage(area, found.from, sent, &sent_vph);
    found.to_stage = busiest_stage(area, to, received, &received_vph);
    found.flow_vph = fmin(sent_vph, received_vph);
    return found;
}

// The platoon that goes the other way; on a one-way street it has no flow.
static platoon opposite(const district *area, const platoon *forth) {
    const gw_signal *signal = &area->layout->signals[forth->from];
    for (int a = 0; a < signal->approach_count; a++) {
        if (signal->approaches[a].neighbour == forth->to) return platoon_on(area, forth->from, a);
    }
    return (platoon){.from = forth->to, .to = forth->from};
}

static int heavier_first(const void *a, const void *b) {
    const platoon *first = a, *second = b;
    if (first->flow_vph != second->flow_vph) return first->flow_vph > second->flow_vph ? -1 : 1;
    return first->order - second->order;
}

static void list_platoons(district *area, double min_flow_vph) {
    for (int s = 0; s < area->layout->signal_count; s++) {
        const gw_signal *signal = &area->layout->signals[s];
        for (int a = 0; a < signal->approach_count; a++) {
            if (signal->approaches[a].neighbour == GW_NONE) continue;
            platoon found = platoon_on(area, s, a);
            if (found.flow_vph > min_flow_vph) area->platoons[area->platoon_count++] = found;
        }
    }
    qsort(area->platoons, (size_t)area->platoon_count, sizeof(platoon), heavier_first);
}

// ---- Offsets ----

// In proportion to the time that a platoon, spread over its green, waits at the next red, if that signal
// runs later_s behind its plan.
static double waiting(const district *area, const platoon *moving, double later_s) {
    const gw_timing_plan *from = &area->plans[moving->from], *to = &area->plans[moving->to];
    const gw_stage_timing *sending = &from->timings[moving->from_stage],
                          *receiving = &to->timings[moving->to_stage];
    double lag_s =
        from->origin_s + sending->start_s + moving->travel_s - (to->origin_s + later_s + receiving->start_s);
    double total_s = 0;
    for (int i = 0; i < PLATOON_SAMPLES; i++) {
        double arrival_s = lag_s + sending->green_s * (i + 0.5) / PLATOON_SAMPLES;
        arrival_s -= floor(arrival_s / to->cycle_s) * to->cycle_s;
        if (arrival_s > receiving->green_s) total_s += to->cycle_s - arrival_s;
    }
    return moving->flow_vph * total_s;
}

// How much later the platoon's next signal should run, for the least waiting in both directions.
static double best_shift_s(const district *area, const platoon *forth) {
    const gw_timing_plan *to = &area->plans[forth->to];
    platoon back = opposite(area, forth);
    double best_s = 0, least = INFINITY;
    for (int slot = 0; slot < gw_steps_covering(to->cycle_s, to->slot_s); slot++) {
        double shift_s = slot * to->slot_s,
               cost = waiting(area, forth, shift_s) + waiting(area, &back, -shift_s);
        if (cost >= least) continue;
        least = cost;
        best_s = shift_s;
    }
    return best_s;
}

// ---- Groups ----

static void separate(district *area) {
    for (int s = 0; s < area->layout->signal_count; s++)
        area->members[s] = (member){s, s, 1, area->plans[s].cycle_s};
}

static bool are_joined(const district *area, const platoon *tie) {
    return area->members[tie->from].group == area->members[tie->to].group;
}

// Makes the platoon's far end run shift_s later against its near end. The smaller group is the one to move.
static void join(district *area, const platoon *tie, double shift_s) {
    member *members = area->members;
    int from = members[tie->from].group, to = members[tie->to].group;
    int moved = members[to].size <= members[from].size ? to : from, kept = from + to - moved;
    for (int i = 0, s = moved; i < members[moved].size; i++, s = members[s].next) {
        members[s].group = kept;
        area->plans[s].origin_s += moved == to ? shift_s : -shift_s;
    }
    int after_kept = members[kept].next;
    members[kept].next = members[moved].next;
    members[moved].next = after_kept;
    members[kept].size += members[moved].size;
    members[kept].cycle_s = fmax(members[kept].cycle_s, members[moved].cycle_s);
}

static void share_cycles(district *area, const gw_webster_def *def) {
    separate(area);
    for (int i = 0; i < area->platoon_count; i++) {
        if (!are_joined(area, &area->platoons[i])) join(area, &area->platoons[i], 0);
    }
    for (int s = 0; s < area->layout->signal_count; s++)
        gw_webster_split(&area->plans[s], area->members[area->members[s].group].cycle_s, def);
}

static void set_offsets(district *area) {
    separate(area);
    for (int i = 0; i < area->platoon_count; i++) {
        const platoon *tie = &area->platoons[i];
        if (are_joined(area, tie)) continue;
        join(area, tie, best_shift_s(area, tie));
        if (area->plans[tie->to].leader == GW_NONE) area->plans[tie->to].leader = tie->from;
    }
}

bool gw_webster_coordinate(gw_timing_plan *plans, const gw_layout *layout, const double *flows_vph,
                           const gw_webster_def *def, gw_error *err) {
    size_t approach_count = 0;
    for (int s = 0; s < layout->signal_count; s++)
        approach_count += (size_t)layout->signals[s].approach_count;
    district area = {.layout = layout,
                     .flows_vph = flows_vph,
                     .plans = plans,
                     .members = gw_alloc((size_t)layout->signal_count, sizeof(member), err),
                     .platoons = gw_alloc(approach_count, sizeof(platoon), err)};
    bool ok = area.members && area.platoons;
    if (ok) {
        list_platoons(&area, def->min_platoon_vph);
        share_cycles(&area, def);
        set_offsets(&area);
    }
    free(area.members);
    free(area.platoons);
    return ok;
}
