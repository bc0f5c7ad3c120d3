#include "control/ddr/lanes.h"

#include <string.h>

#include "base/least.h"

gw_ddr_junction gw_ddr_junction_of(const gw_signal *signal) {
    gw_ddr_junction junction = {.phase_count = signal->phase_count};
    for (int p = 0; p < signal->phase_count; p++) junction.watched |= signal->phases[p].lanes;
    GW_EACH(l, junction.watched) {
        gw_set lane = gw_set_of(junction.lane_count++);
        for (int p = 0; p < signal->phase_count; p++) {
            if (!gw_set_has(signal->phases[p].lanes, l)) continue;
            junction.served[p] |= lane;
            if (gw_lane_service(signal, p, l) != GW_SERVICE_PROTECTED) junction.hindered[p] |= lane;
        }
    }
    return junction;
}

gw_ddr_counts gw_ddr_count(const gw_ddr_junction *junction, const gw_signal_observation *seen) {
    gw_ddr_counts counts = {0};
    int at = 0;
    GW_EACH(l, junction->watched) {
        const gw_lane_observation *lane = &seen->lanes[l];
        counts.present[at] = (uint8_t)gw_least(lane->queue + lane->moving_near, UINT8_MAX);
        counts.queued[at] = (uint8_t)gw_least(lane->queue, UINT8_MAX);
        if (lane->green) counts.green |= gw_set_of(at);
        at++;
    }
    return counts;
}

void gw_ddr_history_add(gw_ddr_history *history, const gw_ddr_counts *counts, int most) {
    if (history->length == most)
        memmove(history->counts, history->counts + 1, --history->length * sizeof *counts);
    history->counts[history->length++] = *counts;
}

double gw_ddr_release(const gw_ddr_junction *junction, const gw_ddr_counts *counts, int phase) {
    double vehicles = 0;
    GW_EACH(l, junction->served[phase])
    vehicles += gw_ddr_share(junction, phase, l) * gw_ddr_lane_release(counts, l);
    return vehicles;
}

gw_set gw_ddr_best_phases(const gw_ddr_junction *junction, const gw_ddr_counts *counts) {
    gw_set best = 0;
    double most = 0;
    for (int p = 0; p < junction->phase_count; p++) {
        double vehicles = gw_ddr_release(junction, counts, p);
        if (vehicles < most) continue;
        best = (vehicles > most ? 0 : best) | gw_set_of(p);
        most = vehicles;
    }
    return best;
}
