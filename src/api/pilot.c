#include "api/pilot.h"

#include <math.h>
#include <stdlib.h>

#include "api/description.h"
#include "api/results.h"
#include "episode/settle.h"
#include "study/chosen_signals.h"
#include "traffic/backend.h"

enum { LONGEST_GAP_S = 86400, LAST_STEP = 1 << 30 };
static const double STEP_TOLERANCE = 1e-3;  // of a step, for a time that was summed in floating point

// ---- Starting ----

static bool find_kind(gw_pilot *pilot, gw_error *err) {
    const gw_job *job = &pilot->job;
    if (job->controller_count != 1) return gw_fail(err, GW_BAD_USAGE, "name one controller, such as critic");
    pilot->kind = job->own_kinds[0] ? job->own_kinds[0] : gw_controller_find(job->controllers[0], err);
    return pilot->kind &&
           (!pilot->kind->follows_plan ||
            gw_fail(err, GW_BAD_USAGE,
                    "plan makes no decisions; leave your simulator's lights alone, or use fixed"));
}

static bool check_all_signals_are_chosen(const gw_job *job, gw_error *err) {
    return !gw_chosen_signal_ids(job->config) ||
           gw_fail(err, GW_BAD_USAGE,
                   "a controller for outside traffic runs every signal; leave out \"signals\", and show "
                   "only the lights that you want");
}

static bool allocate(gw_pilot *pilot, gw_error *err) {
    const gw_layout *layout = pilot->site.layout;
    gw_arena *arena = &pilot->arena;
    pilot->description = gw_description_of(layout, err);
    pilot->outside = gw_outside_create(pilot->site.scenario, err);
    pilot->observation = gw_observation_create(layout, err);
    pilot->census = gw_census_create(pilot->site.scenario, layout, err);
    pilot->decisions = gw_decisions_create(layout, err);
    pilot->fallback_decisions = gw_decisions_create(layout, err);
    pilot->roads = gw_arena_alloc(arena, layout->network->road_count, sizeof *pilot->roads, err);
    pilot->readings = gw_arena_alloc(arena, layout->lane_count, sizeof *pilot->readings, err);
    pilot->cabinets = gw_arena_alloc(arena, layout->signal_count, sizeof *pilot->cabinets, err);
    pilot->signals = gw_arena_alloc(arena, layout->signal_count, sizeof *pilot->signals, err);
    return pilot->description && pilot->outside && pilot->observation && pilot->census && pilot->decisions &&
           pilot->fallback_decisions && !arena->failed;
}

static bool start_signals(gw_pilot *pilot, gw_error *err) {
    const gw_job *job = &pilot->job;
    gw_controller_def def = {.layout = pilot->site.layout,
                             .seed = job->seed_given ? job->traffic.seed : pilot->site.scenario->seed,
                             .threads = pilot->kind->threaded ? job->threads : 1,
                             .config = job->config,
                             .kind = job->own_kinds[0]};
    gw_controller *controller = pilot->controller = gw_controller_create(job->controllers[0], &def, err);
    if (!controller) return false;
    pilot->scene = (gw_scene){.description = pilot->description, .seed = def.seed, .is_first = true};
    for (int s = 0; s < def.layout->signal_count; s++) {
        gw_cabinet *cabinet = &pilot->cabinets[s];
        if (!gw_cabinet_start(cabinet, def.layout, s, err))
            return gw_fail_within(err, "%s", pilot->site.scenario->name);
        cabinet->presses = gw_random_stream(def.seed, (uint64_t)s);
        if (!controller->timetable) continue;
        gw_sequencer planned = controller->timetable(controller, s, 0);
        gw_cabinet_join(cabinet, gw_outside_traffic(pilot->outside), &planned);
    }
    return true;
}

gw_pilot *gw_pilot_create(const gw_options *options, gw_error *err) {
    enum { TAKES = GW_CHECK_TAKES | GW_TAKES_CONTROLLER | GW_TAKES_RANKER | GW_TAKES_PILOT };
    gw_pilot *pilot = gw_alloc(1, sizeof *pilot, err);
    if (!pilot) return NULL;
    *pilot = (gw_pilot){.step = GW_NONE, .fallback = gw_fallback_controller()};
    gw_job *job = &pilot->job;
    gw_scenario_def def;
    if (gw_job_read(job, options, TAKES, "a controller for outside traffic", err) &&
        gw_job_one_scenario(job, &def, err) && find_kind(pilot, err) &&
        check_all_signals_are_chosen(job, err) && gw_device_check(job->device, err) &&
        gw_site_load(&pilot->site, &def, &job->protocol, err) && allocate(pilot, err) &&
        start_signals(pilot, err))
        return pilot;
    gw_pilot_destroy(pilot);
    return NULL;
}

void gw_pilot_destroy(gw_pilot *pilot) {
    if (!pilot) return;
    for (int s = 0; pilot->signals && s < pilot->site.layout->signal_count; s++) {
        gw_text_free(&pilot->signals[s].reason);
        gw_text_free(&pilot->signals[s].sumo_state);
    }
    gw_controller_destroy(pilot->controller);
    gw_decisions_destroy(pilot->decisions, pilot->site.layout);
    gw_decisions_destroy(pilot->fallback_decisions, pilot->site.layout);
    gw_feed_destroy(pilot->feed);
    gw_census_destroy(pilot->census);
    gw_observation_destroy(pilot->observation);
    gw_outside_destroy(pilot->outside);
    gw_description_destroy(pilot->description);
    gw_arena_free(&pilot->arena);
    gw_site_free(&pilot->site);
    gw_job_free(&pilot->job);
    free(pilot);
}

const gw_description *gw_pilot_description(const gw_pilot *pilot) {
    return pilot->description;
}

const gw_scene *gw_pilot_scene(const gw_pilot *pilot) {
    return pilot->scene.observation ? &pilot->scene : NULL;
}

// ---- Deciding ----

static int mark_asked(gw_pilot *pilot) {
    gw_observation *observation = pilot->observation;
    observation->asked_count = 0;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        gw_cabinet *cabinet = &pilot->cabinets[s];
        observation->signals[s].asked = pilot->controller->timetable
                                            ? pilot->step == cabinet->guard.sequencer.ask_step
                                            : gw_cabinet_poll(cabinet, pilot->step);
        observation->asked_count += observation->signals[s].asked;
    }
    return observation->asked_count;
}

static const gw_decision *as_given(void *decision) {
    return decision;
}

static void settle(gw_pilot *pilot, int s) {
    const gw_controller *controller = pilot->controller;
    gw_guard *guard = &pilot->cabinets[s].guard;
    gw_outcome outcome = {0};
    if (controller->timetable) {
        gw_sequencer planned = controller->timetable(controller, s, pilot->step);
        gw_guard_follow(guard, pilot->step, &planned);
    } else {
        (void)gw_settle(&outcome, guard, &pilot->decisions[s], as_given, &pilot->fallback_decisions[s]);
        gw_guard_choose(guard, outcome.phase, outcome.override.cause);
    }
    gw_pilot_note_decision(pilot, s, outcome.fell_back ? &pilot->fallback_decisions[s] : &pilot->decisions[s],
                           &outcome);
}

static bool decide(gw_pilot *pilot, gw_error *err) {
    if (mark_asked(pilot) == 0) return true;
    const gw_observation *observation = gw_pilot_observe(pilot, err);
    if (!observation || !gw_controller_decide(pilot->controller, observation, true, pilot->decisions, err) ||
        !gw_controller_decide(&pilot->fallback, observation, true, pilot->fallback_decisions, err))
        return false;
    pilot->scene.observation = observation;
    for (int s = 0; s < observation->layout->signal_count; s++)
        if (observation->signals[s].asked) settle(pilot, s);
    return true;
}

// ---- Stepping ----

static bool find_step(int *step, const gw_pilot *pilot, double time_s, gw_error *err) {
    if (!isfinite(time_s))
        return gw_fail(err, GW_BAD_INPUT, "the time must be a number of seconds, not %g", time_s);
    *step = 0;
    if (pilot->step == GW_NONE) return true;
    double step_s = pilot->site.layout->step_s, last_s = pilot->origin_s + pilot->step * step_s;
    double steps = (time_s - pilot->origin_s) / step_s, whole = round(steps);
    if (fabs(steps - whole) > STEP_TOLERANCE || whole <= pilot->step || time_s - last_s > LONGEST_GAP_S) {
        return gw_fail(err, GW_BAD_INPUT,
                       "time %.15g s must follow the last, %.15g s, by a whole number of the scenario's %g s "
                       "steps, and by "
                       "a day at most; a new episode needs a new controller",
                       time_s, last_s, step_s);
    }
    if (whole > LAST_STEP)
        return gw_fail(err, GW_UNSUPPORTED, "a controller lasts %d steps at most; make a new one", LAST_STEP);
    *step = (int)whole;
    return true;
}

static void show(gw_pilot *pilot) {
    for (int s = 0; s < pilot->site.layout->signal_count; s++)
        gw_cabinet_show(&pilot->cabinets[s], gw_outside_traffic(pilot->outside), pilot->step);
}

// Clearances and timing plans run on through a step with no report. A decision waits for the next.
static bool pass_unseen(gw_pilot *pilot, gw_error *err) {
    gw_outside_traffic(pilot->outside)->steps = pilot->step;
    for (int s = 0; s < pilot->site.layout->signal_count; s++)
        gw_cabinet_count_late_calls(&pilot->cabinets[s], pilot->step);
    if (pilot->controller->timetable && !decide(pilot, err)) return false;
    show(pilot);
    return true;
}

static bool advance(gw_pilot *pilot, int step, gw_error *err) {
    pilot->scene.is_first &= !pilot->scene.observation;
    for (int s = 0; s < pilot->site.layout->signal_count; s++) pilot->signals[s].lights.decided = false;
    while (++pilot->step < step)
        if (!pass_unseen(pilot, err)) return false;
    for (int s = 0; s < pilot->site.layout->signal_count; s++) {
        gw_guard *guard = &pilot->cabinets[s].guard;
        if (guard->sequencer.ask_step < step) gw_guard_advance(guard, step);
    }
    pilot->scene.observation = NULL;
    if (!gw_pilot_take_report(pilot, err) || !decide(pilot, err)) return false;
    show(pilot);
    return gw_pilot_read_lights(pilot, err);
}

bool gw_pilot_step(gw_pilot *pilot, double time_s, gw_error *err) {
    int step;
    bool ok = pilot->failure.status == GW_OK
                  ? gw_pilot_check_report(pilot, err) && find_step(&step, pilot, time_s, err)
                  : gw_fail(err, GW_RUN_FAILED, "the controller cannot go on after this: %s",
                            pilot->failure.message);
    if (ok && step == 0) pilot->origin_s = time_s;
    if (ok && !advance(pilot, step, err)) {
        pilot->failure = *err;
        ok = false;
    }
    gw_pilot_clear_report(pilot);
    return ok;
}
