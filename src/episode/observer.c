#include "episode/observer.h"

#include <float.h>
#include <limits.h>

#include "base/least.h"
#include "signal/reach.h"

static const double STAND_IN_M = 5;  // the length of a vehicle that is only supposed

static double least(double a, double b) {
    return a < b ? a : b;
}

static int arrival_bin(double to_line_m, double bins_per_m) {
    return gw_most((int)least(to_line_m * bins_per_m, GW_ARRIVAL_BINS - 1), 0);
}

static void add_moving(gw_lane_observation *seen, const gw_lane *lane, double to_line_m, bool near) {
    double bins_per_m = 1 / (lane->max_speed_mps * GW_ARRIVAL_BIN_S),
           to_line_s = to_line_m / lane->max_speed_mps;
    seen->moving_near += near;
    seen->arrivals[arrival_bin(to_line_m, bins_per_m)]++;
    if (seen->moving++ == 0 || to_line_s < seen->next_arrival_s) seen->next_arrival_s = to_line_s;
}

static void add_stopped(gw_lane_observation *seen, double wait_s) {
    seen->queue++;
    if (wait_s > seen->longest_wait_s) seen->longest_wait_s = wait_s;
}

// What add_stopped and add_moving would give one by one, with the longest wait and next arrival found once.
static void count_vehicles(gw_lane_observation *seen, gw_vehicles vehicles, const gw_lane *lane,
                           const gw_layout *layout, int steps) {
    double near_from_m = layout->network->roads[lane->road].length_m - GW_NEAR_ZONE_M, nearest_m = DBL_MAX;
    double bins_per_m = 1 / (lane->max_speed_mps * GW_ARRIVAL_BIN_S);
    int first_stop_step = steps, moving = 0, near = 0;
    for (const gw_vehicle *vehicle = vehicles.at; vehicle < vehicles.at + vehicles.count; vehicle++) {
        bool moves = vehicle->stop_step == GW_NONE;
        double to_line_m = lane->length_m - vehicle->position_m;
        moving += moves;
        near += moves & (vehicle->position_m >= near_from_m);
        seen->arrivals[arrival_bin(to_line_m, bins_per_m)] += moves;
        nearest_m = least(nearest_m, moves ? to_line_m : DBL_MAX);
        first_stop_step = gw_least(first_stop_step, moves ? steps : vehicle->stop_step);
    }
    seen->queue = vehicles.count - moving;
    seen->moving = moving;
    seen->moving_near = near;
    seen->longest_wait_s = (steps - first_stop_step) * layout->step_s;
    seen->next_arrival_s = moving > 0 ? nearest_m / lane->max_speed_mps : 0;
}

static double room_behind_queue_m(gw_vehicles vehicles, const gw_lane *lane, const gw_demand *demand) {
    for (int i = vehicles.count - 1; i >= 0; i--) {
        if (vehicles.at[i].stop_step == GW_NONE) continue;
        int type = vehicles.at[i].type;
        double tail_m =
            vehicles.at[i].position_m - (type == GW_NONE ? STAND_IN_M : demand->types[type].length_m);
        return tail_m > 0 ? tail_m : 0;
    }
    return lane->length_m;
}

// A detector cannot tell where a vehicle on a shared lane will turn, so each of the lane's links gets a
// share.
static void add_inbound(gw_road_view *roads, const gw_network *network, const gw_lane *lane, int count) {
    for (int exit = lane->first_exit; exit < lane->first_exit + lane->exit_count; exit++)
        roads[network->exit_roads[exit]].inbound += (double)count / lane->exit_count;
}

static void look_at_lanes(gw_observation *observation, gw_road_view *roads, const gw_traffic *traffic,
                          const gw_demand *demand) {
    const gw_layout *layout = observation->layout;
    const gw_network *network = layout->network;
    int steps = gw_traffic_steps(traffic);
    for (int r = 0; r < network->road_count; r++) roads[r] = (gw_road_view){.room_m = DBL_MAX};
    for (int l = 0; l < network->lane_count; l++) {
        const gw_lane *lane = &network->lanes[l];
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, l);
        int slot = layout->lane_slots[l], queue;
        if (slot == GW_NONE) {
            queue = gw_stopped_among(vehicles);
        } else {
            gw_lane_observation *seen = &observation->lanes[slot];
            *seen = (gw_lane_observation){.departed = seen->departed};
            if (vehicles.count > 0) count_vehicles(seen, vehicles, lane, layout, steps);
            queue = seen->queue;
        }
        gw_road_view *road = &roads[lane->road];
        road->queue += queue;
        road->room_m =
            least(road->room_m, queue ? room_behind_queue_m(vehicles, lane, demand) : lane->length_m);
        if (vehicles.count > 0) add_inbound(roads, network, lane, vehicles.count);
    }
}

// ---- Behind the entering lanes. Where a stretch leads to several, a detector can only guess. ----

// One approach's lanes, as its stretches' vehicles join them from the front.
typedef struct joining {
    const gw_signal *signal;
    gw_lane_observation *lanes;       // the signal's
    gw_set through;                   // the lanes that lead straight on
    double tails_m[GW_SET_CAPACITY];  // from the line to the front of each one's last stopped vehicle
} joining;

static int likeliest_lane(const joining *join, gw_set among) {
    int emptiest = 0, fewest = INT_MAX;
    GW_EACH(l, among & join->through ? among & join->through : among) {
        int count = join->lanes[l].queue + join->lanes[l].moving;
        if (count >= fewest) continue;
        emptiest = l;
        fewest = count;
    }
    return emptiest;
}

// It stands in a queue that reaches back to it, if need be a neighbour's that bars its way. At the head, it
// waits for any lane that is red.
static void join_queue(joining *join, const gw_stretch *stretch, double to_line_m, double wait_s) {
    static const double LONGEST_SPACING_M = 20;
    gw_set lanes = stretch->lanes, backed_up = 0, headed = 0;
    GW_EACH(l, lanes | stretch->blockers) {
        if (join->lanes[l].queue > 0 && to_line_m - join->tails_m[l] < LONGEST_SPACING_M)
            backed_up |= gw_set_of(l);
        if (join->lanes[l].queue == 0 && !join->lanes[l].green && to_line_m < GW_STOP_LINE_ZONE_M)
            headed |= gw_set_of(l) & lanes;
    }
    gw_set queues = backed_up & lanes ? backed_up & lanes : backed_up;
    gw_set joined =
        headed && !(backed_up & lanes) ? headed : gw_set_of(likeliest_lane(join, queues ? queues : lanes));
    GW_EACH(l, joined) {
        add_stopped(&join->lanes[l], wait_s);
        join->tails_m[l] = to_line_m;
    }
}

static void start_joining(joining *join, const gw_approach *approach, const gw_traffic *traffic,
                          const gw_network *network) {
    join->through = 0;
    GW_EACH(l, approach->lanes) {
        const gw_signal_lane *lane = &join->signal->lanes[l];
        GW_EACH(m, lane->movements) {
            if (join->signal->movements[m].turn == GW_TURN_STRAIGHT) join->through |= gw_set_of(l);
        }
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane->network_lane);
        join->tails_m[l] = 0;
        for (int i = 0; i < vehicles.count; i++) {
            if (vehicles.at[i].stop_step != GW_NONE)
                join->tails_m[l] = network->lanes[lane->network_lane].length_m - vehicles.at[i].position_m;
        }
    }
}

static void look_behind(gw_lane_observation *lanes, const gw_signal *signal, const gw_approach *approach,
                        const gw_traffic *traffic, const gw_network *network) {
    joining join;
    join.signal = signal;
    join.lanes = lanes;
    start_joining(&join, approach, traffic, network);
    for (int i = 0; i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        gw_vehicles vehicles = gw_stretch_vehicles(stretch, traffic);
        for (const gw_vehicle *vehicle = vehicles.at; vehicle < vehicles.at + vehicles.count; vehicle++) {
            double to_line_m = stretch->start_m - least(vehicle->position_m, stretch->start_m);
            if (vehicle->stop_step != GW_NONE) {
                join_queue(&join, stretch, to_line_m, gw_traffic_stop_s(traffic, vehicle));
                continue;
            }
            int l = likeliest_lane(&join, stretch->lanes);
            add_moving(&lanes[l], &network->lanes[signal->lanes[l].network_lane], to_line_m,
                       to_line_m <= GW_NEAR_ZONE_M);
        }
    }
}

// ---- Beyond the junction ----

typedef struct exit_view {
    double queue, mean_queue, room_m;
} exit_view;

static exit_view look_along_exit(int road, const gw_road_view *roads, const gw_layout *layout) {
    enum { MAX_ROADS = 64 };
    const gw_network *network = layout->network;
    exit_view view = {0};
    double covered_m = 0;
    for (int i = 0; i < MAX_ROADS; i++) {
        if (view.queue == 0) view.room_m = covered_m + roads[road].room_m;
        view.queue += roads[road].queue;
        view.mean_queue += (double)roads[road].queue / network->roads[road].lane_count;
        if (layout->onward_links[road] == GW_NONE) break;
        const gw_link *link = &network->links[layout->onward_links[road]];
        covered_m += network->lanes[link->from_lane].length_m + link->length_m;
        if (covered_m >= GW_REACH_M) break;
        road = network->lanes[link->to_lane].road;
    }
    return view;
}

static void look_downstream(gw_lane_observation *seen, const gw_signal *signal, const gw_signal_lane *lane,
                            const gw_road_view *roads, const gw_layout *layout) {
    gw_set movements = lane->always_green ? lane->movements : lane->movements & ~signal->always_green;
    int count = 0;
    GW_EACH(m, movements) {
        exit_view view = look_along_exit(signal->movements[m].network_exit_road, roads, layout);
        seen->exit_queue += view.queue;
        seen->exit_mean_queue += view.mean_queue;
        seen->exit_room_m = count++ ? least(seen->exit_room_m, view.room_m) : view.room_m;
    }
    if (count < 2) return;
    seen->exit_queue /= count;
    seen->exit_mean_queue /= count;
}

// ---- A signal ----

static void find_neglected(gw_signal_observation *seen, const gw_cabinet *cabinet, gw_set held, int step) {
    seen->neglected_movement = GW_NONE;
    seen->neglected_s = 0;
    GW_EACH(m, held & gw_set_below(cabinet->signal->movement_count)) {
        double red_s = (step - cabinet->monitor.since_step[m]) * cabinet->layout->step_s;
        if (red_s <= seen->neglected_s) continue;
        GW_EACH(l, cabinet->signal->movements[m].lanes) {
            double waited_s = least(red_s, seen->lanes[l].longest_wait_s);
            if (waited_s <= seen->neglected_s) continue;
            seen->neglected_movement = m;
            seen->neglected_s = waited_s;
        }
    }
}

static void look_at_signal(gw_observation *observation, int s, const gw_cabinet *cabinet,
                           const gw_road_view *roads, const gw_traffic *traffic) {
    int step = gw_traffic_steps(traffic);
    const gw_signal *signal = cabinet->signal;
    const gw_sequencer *sequencer = &cabinet->guard.sequencer;
    observation->signals[s].phase = sequencer->phase;
    observation->signals[s].summons = gw_guard_summons(&cabinet->guard);
    observation->signals[s].green_s =
        step > sequencer->green_step ? (step - sequencer->green_step) * observation->layout->step_s : 0;
    gw_set held = ~gw_sequencer_display(sequencer, signal, step).green & ~signal->unserved;
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_signal_lane *lane = &signal->lanes[l];
        gw_lane_observation *seen = &observation->lanes[signal->first_lane + l];
        seen->green = (lane->movements & ~signal->unserved) && !(lane->movements & held);
        seen->upstream = roads[signal->approaches[lane->approach].network_far_road].inbound;
        look_downstream(seen, signal, lane, roads, observation->layout);
    }
    for (int a = 0; signal->reaches_back && a < signal->approach_count; a++) {
        look_behind(&observation->lanes[signal->first_lane], signal, &signal->approaches[a], traffic,
                    observation->layout->network);
    }
    find_neglected(&observation->signals[s], cabinet, held, step);
}

void gw_observe(gw_observation *observation, gw_road_view *roads, const gw_traffic *traffic,
                const gw_cabinet *cabinets, const gw_demand *demand) {
    observation->time_s = gw_traffic_time_s(traffic);
    look_at_lanes(observation, roads, traffic, demand);
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (cabinets[s].signal) look_at_signal(observation, s, &cabinets[s], roads, traffic);
    }
}
