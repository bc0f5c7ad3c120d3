// Where time is being lost, junction by junction.
#include "traffic/simulator.h"

// The junction that a lane leads to or, on the way out of the network, the one that it left.
static int junction_of_lane(const gw_network *network, int lane) {
    const gw_road *road = &network->roads[network->lanes[lane].road];
    return network->junctions[road->to_junction].is_virtual ? road->from_junction : road->to_junction;
}

static int junction_of_piece(const gw_traffic *t, int index) {
    if (index < t->lane_count) return junction_of_lane(t->network, index);
    return t->network->movements[t->network->links[index - t->lane_count].movement].junction;
}

void gw_traffic_add_waiting(const gw_traffic *traffic, double each, double *sums) {
    for (int word = 0; word < gw_bits_words(traffic->lane_count); word++) {
        for (uint64_t lanes = traffic->waiting[word]; lanes;) {
            int lane = 64 * word + gw_bits_take(&lanes), count = 0;
            for (int id = traffic->line_heads[lane]; id < traffic->now.counts.due; count++)
                id = traffic->departures[id].next_in_line;
            sums[junction_of_lane(traffic->network, lane)] += each * count;
        }
    }
}

// The vehicles on a piece, each counted by how far it is below its free speed.
static double slowness(const gw_traffic *t, int index) {
    const gw_vehicle *vehicles = &t->vehicles[t->pieces[index].first];
    int count = t->pieces[index].count;
    double sum = 0;
    if (t->one_type) {
        for (int i = 0; i < count; i++) sum += vehicles[i].speed_mps;
        return count - sum / gw_free_speed_mps(t, index, vehicles);
    }
    for (int i = 0; i < count; i++) sum += vehicles[i].speed_mps / gw_free_speed_mps(t, index, &vehicles[i]);
    return count - sum;
}

void gw_traffic_add_delays(const gw_traffic *traffic, double *delays_s) {
    gw_traffic_add_waiting(traffic, traffic->step_s, delays_s);
    for (int first = 0; first < traffic->piece_count; first += 64) {
        uint64_t in_use = 0;
        for (int i = 0; i < 64 && first + i < traffic->piece_count; i++)
            in_use |= (uint64_t)(traffic->pieces[first + i].count > 0) << i;
        while (in_use) {
            int index = first + gw_bits_take(&in_use);
            delays_s[junction_of_piece(traffic, index)] += traffic->step_s * slowness(traffic, index);
        }
    }
}
