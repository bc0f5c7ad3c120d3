#include "api/cityflow/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "scenario/trips.h"

bool gw_schedule_init(gw_schedule *schedule, const gw_scenario *scenario, gw_error *err) {
    schedule->scenario = scenario;
    schedule->serials = gw_alloc(scenario->demand->flow_count, sizeof *schedule->serials, err);
    schedule->heap = gw_alloc(scenario->demand->flow_count, sizeof *schedule->heap, err);
    return schedule->serials && schedule->heap;
}

void gw_schedule_free(gw_schedule *schedule) {
    free(schedule->serials);
    free(schedule->heap);
}

static double next_step(const gw_schedule *schedule, int flow) {
    const gw_scenario *scenario = schedule->scenario;
    return gw_flow_due_step(&scenario->demand->flows[flow], schedule->serials[flow], scenario->step_s);
}

static uint64_t heap_key(double step, int flow) {
    return (uint64_t)step << 32 | (uint32_t)flow;
}

static void sink(gw_schedule *schedule, int at) {
    uint64_t *heap = schedule->heap, key = heap[at];
    for (int child; (child = 2 * at + 1) < schedule->count; at = child) {
        child += child + 1 < schedule->count && heap[child + 1] < heap[child];
        if (key <= heap[child]) break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

void gw_schedule_seek(gw_schedule *schedule, int step) {
    const gw_demand *demand = schedule->scenario->demand;
    double surely_past_s = (step - 2) * schedule->scenario->step_s;
    schedule->count = 0;
    for (int i = 0; i < demand->flow_count; i++) {
        const gw_flow *flow = &demand->flows[i];
        if (flow->end_s < surely_past_s) continue;
        schedule->serials[i] =
            flow->start_s < surely_past_s ? (int64_t)((surely_past_s - flow->start_s) / flow->interval_s) : 0;
        double due;
        while ((due = next_step(schedule, i)) < step) schedule->serials[i]++;
        if (due < GW_MAX_ENGINE_STEPS) schedule->heap[schedule->count++] = heap_key(due, i);
    }
    for (int at = schedule->count / 2 - 1; at >= 0; at--) sink(schedule, at);
}

int gw_schedule_due(const gw_schedule *schedule, int step) {
    bool due = schedule->count > 0 && schedule->heap[0] >> 32 <= (uint64_t)step;
    return due ? (int)(uint32_t)schedule->heap[0] : GW_NONE;
}

void gw_schedule_advance(gw_schedule *schedule) {
    int flow = (int)(uint32_t)schedule->heap[0];
    schedule->serials[flow]++;
    double due = next_step(schedule, flow);
    schedule->heap[0] = due < GW_MAX_ENGINE_STEPS ? heap_key(due, flow) : schedule->heap[--schedule->count];
    sink(schedule, 0);
}
