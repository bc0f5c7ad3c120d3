// How Advanced-CoLight sees a layout. Its input has a fixed place for each of 12 lanes, a left, a through and
// a right lane from east, west, north and south, and a junction fills the places that it has:
//
//     0-7    EL ET WL WT NL NT SL ST: 1 if the movement is green
//     8-19   EL ET ER WL ... SR: efficient pressure, the lane's queue less its exit's mean lane queue
//     20-31  the same lanes: moving vehicles in the near zone
//
// SUMO's networks are seldom of that shape, so there lanes are pooled: each is shared out evenly among the
// places of its turns, and phases that the input cannot tell apart have one output.
#ifndef GW_CONTROL_COLIGHT_INPUTS_H
#define GW_CONTROL_COLIGHT_INPUTS_H

#include <stdint.h>

#include "control/colight/qnet.h"
#include "episode/observation.h"

enum { GW_COLIGHT_GREENS = 8, GW_COLIGHT_LANES = 12, GW_COLIGHT_NAME_BYTES = 2 * GW_COLIGHT_GREENS + 1 };

// The phase that each output values. A phase is known by its green inputs, bit i for input i, so a model
// fits a city whose plans list the same phases in another order.
typedef struct gw_colight_phases {
    int count;
    uint8_t greens[GW_QNET_MAX_PHASES];
} gw_colight_phases;

// Adds the layout's phases that are not there yet. Refuses a junction that the input cannot describe.
bool gw_colight_phases_add(gw_colight_phases *phases, const gw_layout *layout, gw_error *err);

// "ETWT", "ELET" and the like.
void gw_colight_phase_name(char name[GW_COLIGHT_NAME_BYTES], uint8_t greens);

typedef struct gw_colight_signal {
    uint16_t places[GW_SET_CAPACITY];     // [lane_count] each lane's places among the 12, as bits
    uint8_t greens[GW_QNET_MAX_PHASES];   // [phase_count]
    uint8_t outputs[GW_QNET_MAX_PHASES];  // [phase_count] the output that values each phase
    uint32_t used_outputs;                // the same, as bits
    int nearest[GW_QNET_MAX_NEIGHBOURS];  // itself, then the nearest signals; GW_NONE if there are too few
} gw_colight_signal;

typedef struct gw_colight_view {
    const gw_layout *layout;
    gw_colight_signal signals[];  // [layout->signal_count]
} gw_colight_view;

// Refuses a junction that the input cannot describe, or a phase that is not among `phases`. Released with
// free().
gw_colight_view *gw_colight_view_create(const gw_layout *layout, const gw_colight_phases *phases,
                                        gw_error *err);

// Adds a row for each signal to the pass, and returns the first of their inputs for the caller to fill.
gw_narrow_row *gw_colight_add_rows(gw_qnet_pass *pass, const gw_colight_view *view);

// Leaves the observation's inputs in pass->input and their values in pass->q, a row for each signal.
void gw_colight_forward(gw_qnet_pass *pass, const gw_narrow_layer *weights, const gw_colight_view *view,
                        const gw_observation *observation);

// Picks values[the signal's phase_count] out of a pass after gw_colight_forward.
void gw_colight_phase_values(double *values, const gw_qnet_pass *pass, const gw_colight_view *view,
                             int signal);

#endif
