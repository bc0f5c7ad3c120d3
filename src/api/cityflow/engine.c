// An engine's time: releasing vehicles, stepping and starting again.
#include "api/cityflow/engine.h"

#include <math.h>

static int64_t unfinished_count(const gw_fleet *fleet) {
    return fleet->outside_count + gw_fleet_running_count(fleet);
}

bool gw_engine_make_room(gw_cityflow *engine, gw_error *err) {
    if (unfinished_count(engine->fleet) >= GW_MAX_FLEET) {
        return gw_fail(err, GW_RUN_FAILED,
                       "%d vehicles are running or waiting to enter, which is the limit; thin the demand",
                       GW_MAX_FLEET);
    }
    return engine->fleet->count < engine->fleet->capacity || gw_engine_renew(engine, err);
}

void gw_engine_release(gw_cityflow *engine, gw_ticket ticket) {
    ticket.place.priority = gw_fleet_draw_priority(engine->fleet, &engine->now.twister);
    ticket.place.piece = GW_NONE;
    ticket.due_step = engine->now.step;
    ticket.wish_mps = NAN;
    gw_fleet_add(engine->fleet, &ticket, false);
    engine->now.due_count++;
}

static bool release_due(gw_cityflow *engine, gw_error *err) {
    gw_schedule *schedule = &engine->schedule;
    for (int index; (index = gw_schedule_due(schedule, engine->now.step)) != GW_NONE;) {
        if (!gw_engine_make_room(engine, err)) return false;
        const gw_flow *flow = &engine->scenario->demand->flows[index];
        gw_engine_release(engine,
                          (gw_ticket){.place = {.type = flow->type,
                                                .road_at = flow->first_road,
                                                .last_road_at = flow->first_road + flow->road_count - 1},
                                      .serial = schedule->serials[index],
                                      .flow = index,
                                      .width_m = gw_flow_width_m(flow)});
        gw_schedule_advance(schedule);
    }
    return true;
}

// Whether pushes and new routes have left it with types that it cannot drive, or many routes that none takes.
static bool is_outgrown(const gw_fleet *fleet) {
    const gw_demand *demand = &fleet->routes.demand;
    return demand->type_count > fleet->driven_type_count ||
           demand->route_road_count > fleet->route_road_limit;
}

bool gw_cityflow_step(gw_cityflow *engine, gw_error *err) {
    if (engine->now.step == GW_MAX_ENGINE_STEPS)
        return gw_fail(err, GW_RUN_FAILED, "a run is limited to %d steps; reset it", GW_MAX_ENGINE_STEPS);
    if ((is_outgrown(engine->fleet) && !gw_engine_renew(engine, err)) || !release_due(engine, err))
        return false;
    gw_fleet_step(engine->fleet, &engine->now.twister);
    engine->now.trip_steps += unfinished_count(engine->fleet);
    engine->now.step++;
    return !engine->saves_replay || gw_replay_add_step(engine->replay, engine->fleet, err);
}

bool gw_cityflow_reset(gw_cityflow *engine, bool reseed, gw_error *err) {
    if (!gw_engine_empty(engine, err)) return false;
    if (reseed) gw_cityflow_set_seed(engine, (uint32_t)engine->config.seed);
    return true;
}

void gw_cityflow_set_seed(gw_cityflow *engine, uint32_t seed) {
    gw_twister_seed(&engine->now.twister, seed);
}

double gw_cityflow_time_s(const gw_cityflow *engine) {
    return engine->now.step * engine->scenario->step_s;
}

double gw_cityflow_average_travel_time_s(const gw_cityflow *engine) {
    const gw_engine_tally *now = &engine->now;
    return now->due_count ? (double)now->trip_steps * engine->scenario->step_s / (double)now->due_count : 0;
}
