// Where time is being lost, junction by junction.
#include "traffic/builtin/simulator.h"

void gw_add_waiting(const gw_simulator *t, double each, double *sums) {
    for (int word = 0; word < gw_bits_words(t->lane_count); word++) {
        for (uint64_t lanes = t->waiting[word]; lanes;) {
            int lane = 64 * word + gw_bits_take(&lanes), count = 0;
            for (int id = t->line_heads[lane]; id < t->now.counts.due; count++)
                id = t->departures[id].next_in_line;
            sums[gw_junction_of_piece(t->network, lane)] += each * count;
        }
    }
}

// The vehicles on a piece, each counted by how far it is below its free speed.
static double slowness(const gw_simulator *t, int index) {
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

void gw_add_delays(const gw_simulator *t, double *delays_s) {
    gw_add_waiting(t, t->step_s, delays_s);
    for (int word = 0; word < gw_bits_words(t->piece_count); word++) {
        for (uint64_t in_use = t->in_use[word]; in_use;) {
            int index = 64 * word + gw_bits_take(&in_use);
            delays_s[gw_junction_of_piece(t->network, index)] += t->step_s * slowness(t, index);
        }
    }
}
