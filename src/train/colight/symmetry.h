// The ways to turn or mirror the compass. Lanes keep their turns, and the network has no notion of where a
// neighbour lies, so a sample with its four approaches exchanged is as true as the original. Learning from
// all of them keeps a model from assuming that one city's main roads run the same way in the next.
#ifndef GW_TRAIN_COLIGHT_SYMMETRY_H
#define GW_TRAIN_COLIGHT_SYMMETRY_H

#include "control/colight/inputs.h"

enum { GW_COLIGHT_SYMMETRIES = 8 };

// Where each input and each output goes.
typedef struct gw_colight_symmetry {
    uint8_t inputs[GW_NARROW_WIDTH];
    uint8_t outputs[GW_QNET_MAX_PHASES];
} gw_colight_symmetry;

// Lists those that take every phase to a phase, and returns how many there are. The first changes nothing.
int gw_colight_symmetries(gw_colight_symmetry list[GW_COLIGHT_SYMMETRIES], const gw_colight_phases *phases);

#endif
