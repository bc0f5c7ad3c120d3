#include "episode/observer.h"

#include <float.h>

static double least(double a, double b) {
    return a < b ? a : b;
}

static gw_lane_observation count_vehicles(gw_vehicles vehicles, const gw_lane *lane, const gw_layout *layout,
                                          int steps) {
    gw_lane_observation seen = {0};
    double near_from_m = layout->network->roads[lane->road].length_m - GW_NEAR_ZONE_M;
    double bins_per_m = 1 / (lane->max_speed_mps * GW_ARRIVAL_BIN_S);
    int first_stop = steps;
    for (int i = 0; i < vehicles.count; i++) {
        const gw_vehicle *vehicle = &vehicles.at[i];
        if (vehicle->stop_step != GW_NONE) {
            seen.queue++;
            if (vehicle->stop_step < first_stop) first_stop = vehicle->stop_step;
            continue;
        }
        seen.moving_near += vehicle->position_m >= near_from_m;
        double to_line_m = lane->length_m - vehicle->position_m;
        seen.arrivals[(int)least(to_line_m * bins_per_m, GW_ARRIVAL_BINS - 1)]++;
        if (seen.moving++ == 0) seen.next_arrival_s = to_line_m / lane->max_speed_mps;
    }
    seen.longest_wait_s = (steps - first_stop) * layout->step_s;
    return seen;
}

static double room_behind_queue_m(gw_vehicles vehicles, const gw_lane *lane, const gw_demand *demand) {
    for (int i = vehicles.count - 1; i >= 0; i--) {
        if (vehicles.at[i].stop_step == GW_NONE) continue;
        double tail_m = vehicles.at[i].position_m - demand->types[vehicles.at[i].type].length_m;
        return tail_m > 0 ? tail_m : 0;
    }
    return lane->length_m;
}

// A detector cannot tell where a vehicle on a shared lane will turn, so each of the lane's links gets a
// share.
static void add_inbound(gw_road_view *roads, const gw_network *network, const gw_lane *lane, int count) {
    for (int i = 0; i < lane->exit_count; i++) {
        const gw_link *link = &network->links[network->exits[lane->first_exit + i]];
        roads[network->lanes[link->to_lane].road].inbound += (double)count / lane->exit_count;
    }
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
        gw_lane_observation seen = count_vehicles(vehicles, lane, layout, steps);
        if (layout->lane_slots[l] != GW_NONE) {
            seen.departed = observation->lanes[layout->lane_slots[l]].departed;
            observation->lanes[layout->lane_slots[l]] = seen;
        }
        gw_road_view *road = &roads[lane->road];
        road->queue += seen.queue;
        road->room_m =
            least(road->room_m, seen.queue ? room_behind_queue_m(vehicles, lane, demand) : lane->length_m);
        if (vehicles.count > 0) add_inbound(roads, network, lane, vehicles.count);
    }
}

static void look_downstream(gw_lane_observation *seen, const gw_signal *signal, const gw_signal_lane *lane,
                            const gw_road_view *roads, const gw_network *network) {
    gw_set movements = lane->always_green ? lane->movements : lane->movements & ~signal->always_green;
    int count = 0;
    GW_EACH(m, movements) {
        int road = signal->movements[m].network_exit_road;
        seen->exit_queue += roads[road].queue;
        seen->exit_mean_queue += (double)roads[road].queue / network->roads[road].lane_count;
        seen->exit_room_m = count++ ? least(seen->exit_room_m, roads[road].room_m) : roads[road].room_m;
    }
    if (count < 2) return;
    seen->exit_queue /= count;
    seen->exit_mean_queue /= count;
}

static void look_at_signal(gw_observation *observation, int s, const gw_cabinet *cabinet,
                           const gw_road_view *roads, int step) {
    const gw_signal *signal = cabinet->signal;
    const gw_sequencer *sequencer = &cabinet->sequencer;
    observation->signals[s].phase = sequencer->phase;
    observation->signals[s].green_s =
        step > sequencer->green_step ? (step - sequencer->green_step) * observation->layout->step_s : 0;
    gw_set held = ~gw_sequencer_display(sequencer, signal, step).green & ~signal->unserved;
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_signal_lane *lane = &signal->lanes[l];
        gw_lane_observation *seen = &observation->lanes[signal->first_lane + l];
        seen->green = (lane->movements & ~signal->unserved) && !(lane->movements & held);
        seen->upstream = roads[signal->approaches[lane->approach].network_road].inbound;
        look_downstream(seen, signal, lane, roads, observation->layout->network);
    }
}

void gw_observe(gw_observation *observation, gw_road_view *roads, const gw_traffic *traffic,
                const gw_cabinet *cabinets, const gw_demand *demand) {
    observation->time_s = gw_traffic_time_s(traffic);
    look_at_lanes(observation, roads, traffic, demand);
    for (int s = 0; s < observation->layout->signal_count; s++) {
        look_at_signal(observation, s, &cabinets[s], roads, gw_traffic_steps(traffic));
    }
}
