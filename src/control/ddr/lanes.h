// A junction as DDR sees it: a camera's counts of each lane, and which lanes each phase lets go.
#ifndef GW_CONTROL_DDR_LANES_H
#define GW_CONTROL_DDR_LANES_H

#include "episode/observation.h"

enum { GW_DDR_MAX_HISTORY = 8 };

// The watched lanes are those that some phase must turn green. They are numbered from 0, in the signal's
// order.
typedef struct gw_ddr_junction {
    gw_set watched;  // among the signal's lanes
    int lane_count, phase_count;
    // By phase, of the watched lanes: those that it serves, and those of them that must give way or that
    // have a movement still at red.
    gw_set served[GW_MAX_PHASES], hindered[GW_MAX_PHASES];
} gw_ddr_junction;

gw_ddr_junction gw_ddr_junction_of(const gw_signal *signal);

// How much of a served lane's traffic a phase lets go.
static inline double gw_ddr_share(const gw_ddr_junction *junction, int phase, int lane) {
    return gw_set_has(junction->hindered[phase], lane) ? 0.5 : 1;
}

// Of the watched lanes. `present` is an observation's queue + moving_near. Counts stop at 255.
typedef struct gw_ddr_counts {
    uint8_t present[GW_SET_CAPACITY], queued[GW_SET_CAPACITY];
    gw_set green;
} gw_ddr_counts;

gw_ddr_counts gw_ddr_count(const gw_ddr_junction *junction, const gw_signal_observation *seen);

// The counts at a junction's last decisions, oldest first. A zeroed struct has none.
typedef struct gw_ddr_history {
    int length;
    gw_ddr_counts counts[GW_DDR_MAX_HISTORY];
} gw_ddr_history;

// Forgets the oldest if `most` are held already.
void gw_ddr_history_add(gw_ddr_history *history, const gw_ddr_counts *counts, int most);

// The vehicles that a lane's green would release: its queue, and those still moving in view. At a red light
// only a quarter of these count, since the change takes time and they have yet to reach the line.
static inline double gw_ddr_lane_release(const gw_ddr_counts *counts, int lane) {
    double moving = counts->present[lane] - counts->queued[lane];
    return counts->queued[lane] + (gw_set_has(counts->green, lane) ? moving : moving / 4);
}

double gw_ddr_release(const gw_ddr_junction *junction, const gw_ddr_counts *counts, int phase);

// The phases that would release most. Each is the green of a best lane.
gw_set gw_ddr_best_phases(const gw_ddr_junction *junction, const gw_ddr_counts *counts);

#endif
