// The rule controller that brings training episodes to states that a good controller meets. The hurdle is
// calibrated on it. Nothing imitates its choices.
#ifndef GW_TRAIN_ORACLETSC_REFERENCE_H
#define GW_TRAIN_ORACLETSC_REFERENCE_H

#include "train/collector.h"

// For one episode.
typedef struct gw_reference {
    const gw_layout *layout;
    gw_controller *controller;
    gw_decision *decisions;  // [signal_count]
} gw_reference;

// Close it whether or not this succeeds. A zeroed struct is closed.
bool gw_reference_open(gw_reference *reference, const gw_layout *layout, gw_error *err);
void gw_reference_close(gw_reference *reference);

// Fills the decisions of the signals that are asked.
bool gw_reference_decide(const gw_reference *reference, const gw_episode *episode, gw_error *err);

// Has it run a share of a collection's episodes.
typedef struct gw_reference_visits {
    gw_scoring hooks;
    double share;
    gw_reference reference;
} gw_reference_visits;

gw_reference_visits gw_reference_visits_of(double share);

#endif
