#include "episode/episode.h"

#include <stdlib.h>
#include <string.h>

#include "episode/standstill.h"
#include "episode/state.h"

static const uint64_t BUTTON_STREAMS = 0xb0770U << 12;  // one for each signal

gw_episode_def gw_default_episode_def(void) {
    return (gw_episode_def){.traffic = gw_default_traffic_def()};
}

// ---- Starting ----

static bool start_signals(gw_episode *episode, gw_error *err) {
    const gw_layout *layout = episode->layout;
    for (int s = 0; s < layout->signal_count; s++) {
        if (!gw_episode_drives(episode, s)) continue;
        if (!gw_cabinet_start(&episode->cabinets[s], layout, s, err))
            return gw_fail_within(err, "%s", episode->scenario->name);
        episode->cabinets[s].presses =
            gw_random_stream(episode->def.traffic.seed, BUTTON_STREAMS + (uint64_t)s);
    }
    for (int s = 0; s < layout->signal_count; s++) {
        if (!gw_episode_is_pretimed(episode, s)) continue;
        gw_sequencer planned = episode->def.pretimed->timetable(episode->def.pretimed, s, 0);
        gw_cabinet_join(&episode->cabinets[s], episode->traffic, &planned);
    }
    gw_show_held_greens(layout, episode->traffic);
    return true;
}

// The traffic is at time 0.
static bool start(gw_episode *episode, gw_error *err) {
    episode->end_step = gw_steps_covering(episode->def.traffic.duration_s, episode->layout->step_s);
    episode->counts = (gw_metrics){0};
    for (int l = 0; l < episode->layout->lane_count; l++) episode->observation->lanes[l].departed = 0;
    gw_meter_reset(episode->meter);
    gw_census_reset(episode->census);
    if (!episode->only_plans && !start_signals(episode, err)) return false;
    if (episode->sensed && !gw_sensed_reset(episode->sensed, episode->def.traffic.seed, err)) return false;
    return gw_episode_run_to_first_pause(episode, err);
}

// Adds what the protocol and the episode's own tracks need of the traffic.
static void extend_traffic_def(gw_episode *episode) {
    gw_episode_def *def = &episode->def;
    const gw_layout *layout = episode->layout;
    const gw_protocol *protocol = &layout->protocol;
    def->traffic.no_teleports |= protocol->no_teleports;
    def->traffic.no_drops |= !episode->only_plans;
    if (def->track_delays) def->traffic.tracks |= GW_TRACK_DELAYS;
    if (protocol->conventions == GW_CONVENTIONS_LIBSIGNAL) def->traffic.tracks |= GW_TRACK_SPEEDS;
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (gw_signal_timing(&layout->signals[s], layout).takes_calls) def->traffic.tracks |= GW_TRACK_STOPS;
    }
    episode->looks_always = def->track_queues;
    for (const gw_step_listener *listener = def->step_listener; listener; listener = listener->next) {
        def->traffic.tracks |= listener->tracks;
        if (listener->sumo_trips.on_trip) def->traffic.sumo_trips = listener->sumo_trips;
    }
}

static bool allocate(gw_episode *episode, gw_error *err) {
    const gw_layout *layout = episode->layout;
    size_t signals = (size_t)layout->signal_count;
    episode->traffic = gw_traffic_create(episode->scenario, &episode->def.traffic, err);
    if (!episode->traffic) return false;
    bool uses_detectors = episode->def.exempt || (!episode->def.follow_plan && !episode->def.pretimed);
    if (uses_detectors && !gw_sensing_is_perfect(&episode->def.traffic.sensing)) {
        episode->sensed = gw_sensed_create(episode->scenario, layout, &episode->def.traffic.sensing, err);
        if (!episode->sensed) return false;
        episode->looks_always = true;
    }
    episode->meter = gw_meter_create(episode->scenario, layout, err);
    episode->census = gw_census_create(episode->scenario, layout, err);
    episode->observation = gw_observation_create(layout, err);
    episode->decisions = gw_decisions_create(layout, err);
    episode->fallback_decisions = gw_decisions_create(layout, err);
    episode->cabinets = gw_arena_alloc(&episode->arena, signals, sizeof(gw_cabinet), err);
    episode->states = gw_arena_alloc(&episode->arena, signals, sizeof(gw_signal_state), err);
    episode->outcomes = gw_arena_alloc(&episode->arena, signals, sizeof(gw_outcome), err);
    episode->mean_queues = gw_arena_alloc(&episode->arena, signals, sizeof(double), err);
    episode->delays_s =
        gw_arena_alloc(&episode->arena, gw_episode_junction_count(episode), sizeof(double), err);
    episode->roads =
        gw_arena_alloc(&episode->arena, (size_t)layout->network->road_count, sizeof(gw_road_view), err);
    episode->sample_steps = gw_steps_covering(layout->protocol.sample_s, layout->step_s);
    return episode->meter && episode->census && episode->observation && episode->decisions &&
           episode->fallback_decisions && !episode->arena.failed;
}

gw_episode *gw_episode_create(const gw_scenario *scenario, const gw_layout *layout, const gw_episode_def *def,
                              gw_error *err) {
    gw_episode *episode = gw_alloc(1, sizeof *episode, err);
    if (!episode) return NULL;
    *episode = (gw_episode){.scenario = scenario, .layout = layout, .def = *def};
    episode->only_plans = def->follow_plan && !def->exempt;
    extend_traffic_def(episode);
    if (allocate(episode, err) && start(episode, err)) return episode;
    gw_episode_destroy(episode);
    return NULL;
}

void gw_episode_destroy(gw_episode *episode) {
    if (!episode) return;
    gw_traffic_destroy(episode->traffic);
    gw_sensed_destroy(episode->sensed);
    gw_meter_destroy(episode->meter);
    gw_census_destroy(episode->census);
    gw_observation_destroy(episode->observation);
    gw_decisions_destroy(episode->decisions, episode->layout);
    gw_decisions_destroy(episode->fallback_decisions, episode->layout);
    gw_arena_free(&episode->arena);
    free(episode);
}

// The traffic's size depends on its variation, so another variation needs another gw_traffic.
static bool set_variation(gw_episode *episode, gw_variation variation, gw_error *err) {
    gw_traffic_def def = episode->def.traffic;
    if (def.variation.jitter_s == variation.jitter_s && def.variation.demand_scale == variation.demand_scale)
        return true;
    def.variation = variation;
    gw_traffic *traffic = gw_traffic_create(episode->scenario, &def, err);
    if (!traffic) return false;
    gw_traffic_destroy(episode->traffic);
    episode->traffic = traffic;
    episode->def.traffic = def;
    return true;
}

bool gw_episode_reset(gw_episode *episode, uint64_t seed, gw_variation variation, gw_error *err) {
    episode->def.traffic.seed = seed;
    return set_variation(episode, variation, err) && gw_traffic_reset(episode->traffic, seed, err) &&
           start(episode, err);
}

bool gw_episode_copy(gw_episode *to, const gw_episode *from, gw_error *err) {
    if (!set_variation(to, from->def.traffic.variation, err) || !gw_meter_copy(to->meter, from->meter, err) ||
        !gw_census_copy(to->census, from->census, err) || !gw_traffic_copy(to->traffic, from->traffic, err)) {
        return false;
    }
    if (from->sensed && !gw_sensed_copy(to->sensed, from->sensed, err)) return false;
    size_t signals = (size_t)from->layout->signal_count;
    gw_observation_copy(to->observation, from->observation);
    to->end_step = from->end_step;
    to->observed = from->observed;
    to->counts = from->counts;
    memcpy(to->cabinets, from->cabinets, signals * sizeof *to->cabinets);
    memcpy(to->outcomes, from->outcomes, signals * sizeof *to->outcomes);
    memcpy(to->mean_queues, from->mean_queues, signals * sizeof *to->mean_queues);
    memcpy(to->delays_s, from->delays_s, gw_episode_junction_count(from) * sizeof *to->delays_s);
    return true;
}

// ---- Reading ----

bool gw_episode_done(const gw_episode *episode) {
    return gw_traffic_steps(episode->traffic) >= episode->end_step;
}

const gw_observation *gw_episode_observation(const gw_episode *episode) {
    return episode->observation;
}

const gw_observation *gw_episode_true_observation(const gw_episode *episode) {
    return gw_episode_truth(episode);
}

gw_set gw_episode_allowed_phases(const gw_episode *episode, int signal) {
    const gw_guard *guard = &episode->cabinets[signal].guard;
    if (gw_guard_is_due(guard)) return gw_guard_allowed(guard);
    gw_guard later = *guard;
    gw_guard_advance(&later, later.sequencer.ask_step);
    return gw_guard_allowed(&later);
}

const gw_outcome *gw_episode_outcomes(const gw_episode *episode) {
    return episode->outcomes;
}

const double *gw_episode_mean_queues(const gw_episode *episode) {
    return episode->mean_queues;
}

const double *gw_episode_delays_s(const gw_episode *episode) {
    return episode->delays_s;
}

const gw_sequencer *gw_episode_sequencer(const gw_episode *episode, int signal) {
    return &episode->cabinets[signal].guard.sequencer;
}

const gw_cabinet *gw_episode_cabinet(const gw_episode *episode, int signal) {
    return &episode->cabinets[signal];
}

const gw_traffic *gw_episode_traffic(const gw_episode *episode) {
    return episode->traffic;
}

const gw_traffic *gw_episode_seen_traffic(const gw_episode *episode) {
    return episode->sensed ? gw_sensed_traffic(episode->sensed) : episode->traffic;
}

static void add_faults(gw_safety_counts *safety, const gw_cabinet *cabinet, int s) {
    safety->violations += cabinet->violations;
    gw_latched_fault own = {cabinet->monitor.faults, s,
                            cabinet->monitor.fault_step * cabinet->layout->step_s};
    if (own.faults && (!safety->latched.faults || own.time_s < safety->latched.time_s)) safety->latched = own;
}

bool gw_episode_metrics(gw_episode *episode, gw_metrics *metrics, gw_error *err) {
    gw_trip_totals totals;
    if (!gw_traffic_totals(episode->traffic, &totals, err)) return false;
    *metrics = episode->counts;
    metrics->on_sumo = episode->scenario->sumo != NULL;
    metrics->teleports = totals.teleports;
    metrics->trip_time_s = totals.trip_time_s;
    metrics->delay_s = totals.delay_s;
    metrics->max_wait_s = totals.max_wait_s;
    metrics->vehicles = totals.counts;
    metrics->standstill = gw_find_standstill(episode->traffic, episode->scenario->network);
    gw_meter_read(episode->meter, episode->traffic, metrics);
    gw_census_read(episode->census, episode->traffic, &totals, metrics);
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (gw_episode_drives(episode, s)) add_faults(&metrics->safety, &episode->cabinets[s], s);
    }
    return true;
}
