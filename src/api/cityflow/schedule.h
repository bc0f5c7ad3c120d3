// The trips of a demand's flows, one after another with no end, in memory that does not grow.
#ifndef GW_API_CITYFLOW_SCHEDULE_H
#define GW_API_CITYFLOW_SCHEDULE_H

#include "scenario/scenario.h"

enum { GW_MAX_ENGINE_STEPS = 1000000000 };

typedef struct gw_schedule {
    const gw_scenario *scenario;
    int64_t *serials;  // [flow_count] of each flow's next trip
    uint64_t *heap;    // [count] the flows that have one, as its step << 32 | flow, the least first
    int count;
} gw_schedule;

bool gw_schedule_init(gw_schedule *schedule, const gw_scenario *scenario, gw_error *err);
void gw_schedule_free(gw_schedule *schedule);

// Passes over the trips that are due before that step.
void gw_schedule_seek(gw_schedule *schedule, int step);

// The flow of the next trip if that is due by the step, or GW_NONE. Those of one step come in flow order.
int gw_schedule_due(const gw_schedule *schedule, int step);
void gw_schedule_advance(gw_schedule *schedule);

#endif
