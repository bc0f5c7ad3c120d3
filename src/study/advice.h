// The phase to show at the end of a video.
#ifndef GW_STUDY_ADVICE_H
#define GW_STUDY_ADVICE_H

#include "control/registry.h"
#include "study/counted_area.h"

typedef struct gw_advice {
    int seen_phase;  // that seems to be green in the last frames
    int phase;       // GW_NONE if the area has no video, or the controller no answer
    gw_text reason;
} gw_advice;

// Shows the controller the area's samples in turn, and keeps its last decision. Free the reason whether or
// not this succeeds.
bool gw_advise(gw_advice *advice, gw_controller *controller, const gw_counted_area *area, gw_error *err);

#endif
