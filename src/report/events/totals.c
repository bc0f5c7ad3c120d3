#include "report/events/totals.h"

#include <string.h>

static void note_display(gw_signal_totals *totals, const gw_heads *heads, const gw_step_record *record,
                         int s) {
    const gw_layout *layout = record->layout;
    gw_display shown = record->signals[s].shown;
    if (memcmp(&shown, &totals->shown, sizeof shown) == 0) return;
    totals->shown = shown;
    totals->green_heads = 0;
    for (int h = 0; h < heads->count; h++) {
        gw_green_total *total = &totals->of_head[h];
        if (gw_head_is_green(&heads->at[h], shown, &layout->signals[s], layout->network)) {
            totals->green_heads |= gw_set_of(h);
            total->greens += total->running_steps == 0;
        } else {
            total->running_steps = 0;
        }
    }
}

static void count_greens(gw_signal_totals *totals, const gw_heads *heads, const gw_step_record *record,
                         int s) {
    note_display(totals, heads, record, s);
    GW_EACH(h, totals->green_heads) {
        totals->of_head[h].steps++;
        totals->of_head[h].running_steps++;
    }
}

static bool is_among(gw_vehicles vehicles, int id) {
    for (int i = 0; i < vehicles.count; i++) {
        if (vehicles.at[i].id == id) return true;
    }
    return false;
}

static bool is_on_road(const gw_traffic *traffic, const gw_road *road, int id) {
    for (int lane = road->first_lane; lane < road->first_lane + road->lane_count; lane++) {
        if (is_among(gw_traffic_on_lane(traffic, lane), id)) return true;
    }
    return false;
}

// The lane from which a vehicle that left one has entered the junction: on SUMO it may be the next one over.
// GW_NONE if it only changed lanes, or ended its trip.
static int lane_of_entry(const gw_traffic *traffic, const gw_network *network, const gw_lane_event *left) {
    const gw_lane *lane = &network->lanes[left->lane];
    for (int exit = lane->first_exit; exit < lane->first_exit + lane->exit_count; exit++) {
        if (is_among(gw_traffic_on_link(traffic, network->exits[exit]), left->vehicle_id)) return left->lane;
    }
    const gw_road *road = &network->roads[lane->road];
    const gw_junction *junction = &network->junctions[road->to_junction];
    for (int k = junction->first_link; k < junction->first_link + junction->link_count; k++) {
        const gw_link *link = &network->links[k];
        if (network->lanes[link->from_lane].road != lane->road) continue;
        if (is_among(gw_traffic_on_link(traffic, k), left->vehicle_id)) return link->from_lane;
        if (is_on_road(traffic, &network->roads[network->lanes[link->to_lane].road], left->vehicle_id))
            return left->lane;
    }
    return GW_NONE;
}

void gw_totals_follow(gw_signal_totals *totals, const gw_heads *heads, const gw_step_record *record) {
    const gw_layout *layout = record->layout;
    const gw_network *network = layout->network;
    for (int s = 0; s < layout->signal_count; s++) count_greens(&totals[s], &heads[s], record, s);
    gw_lane_events events = gw_traffic_lane_events(record->traffic);
    for (const gw_lane_event *event = events.at; event < events.at + events.count; event++) {
        int s = layout->lane_signals[event->lane];
        if (s == GW_NONE || event->entered) continue;
        int lane = lane_of_entry(record->traffic, network, event);
        if (lane != GW_NONE) totals[s].departures[layout->lane_slots[lane] - layout->signals[s].first_lane]++;
    }
}
