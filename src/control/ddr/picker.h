// The learner as a controller: at every junction, the network picks a lane's green. It reads each lane's
// `queue`, `moving_near` and `green`, and can decide from a single observation.
#ifndef GW_CONTROL_DDR_PICKER_H
#define GW_CONTROL_DDR_PICKER_H

#include "control/ddr/model.h"

typedef struct gw_ddr_picker {
    const gw_ddr_model *model;
    gw_ddr_pass pass;
    gw_ddr_junction *junctions;  // [signal_count]
    gw_ddr_history *histories;   // [signal_count]
} gw_ddr_picker;

// The model must outlive it. Call gw_ddr_picker_free whether or not it succeeds.
bool gw_ddr_picker_init(gw_ddr_picker *picker, const gw_ddr_model *model, const gw_layout *layout,
                        gw_error *err);
void gw_ddr_picker_free(gw_ddr_picker *picker);

// Notes a signal's counts, and returns them. Call it whenever the signal is asked, whoever decides.
const gw_ddr_counts *gw_ddr_picker_watch(gw_ddr_picker *picker, const gw_observation *observation,
                                         int signal);

// For the observation just watched.
void gw_ddr_picker_decide(gw_ddr_picker *picker, gw_decision *decision, const gw_observation *observation,
                          int signal, bool explain);

#endif
