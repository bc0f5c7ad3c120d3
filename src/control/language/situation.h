// What a language model is told about one signal: its observation, summed over each phase's lanes.
// Prompts, explanations and the faithfulness check all read this, so they cannot disagree on a number.
#ifndef GW_CONTROL_LANGUAGE_SITUATION_H
#define GW_CONTROL_LANGUAGE_SITUATION_H

#include "episode/observation.h"

enum { GW_ARRIVING_S = 15, GW_FOLLOWING_S = 30 };

// Each is a number of vehicles.
typedef struct gw_phase_facts {
    int queued;
    int arriving;   // moving, and within GW_ARRIVING_S of the line
    int following;  // behind those, within GW_FOLLOWING_S
    int farther;    // the rest of the moving
    int upstream;   // at the junctions before this one, bound for the phase's roads
    int exit;       // queued on the roads that it leads to, in a mean lane of each
} gw_phase_facts;

typedef struct gw_situation {
    const gw_signal *signal;
    int green_phase;
    gw_phase_facts *phases;  // [signal->phase_count]
} gw_situation;

// The facts are kept in `arena`.
bool gw_situation_read(gw_situation *situation, const gw_observation *observation, int signal,
                       gw_arena *arena, gw_error *err);

#endif
