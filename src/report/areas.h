// The ranking and the queueing figures of a study's `ddr` runs, as text.
#ifndef GW_REPORT_AREAS_H
#define GW_REPORT_AREAS_H

#include "study/study.h"

// Of one scenario's first seed. It adds nothing if no controller reports its areas.
void gw_areas_text(gw_text *text, const gw_study *study, int scenario);

#endif
