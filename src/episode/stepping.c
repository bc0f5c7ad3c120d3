// An episode between decisions: lights, traffic, detectors and listeners, step by step.
#include <limits.h>
#include <string.h>

#include "episode/state.h"
#include "signal/reach.h"

// About as often as a controller has lazy traffic looked at, so that a plan's ATT and longest wait compare.
static const double PLAN_LOOK_S = 5;

static void feed_detectors(gw_episode *episode, int steps) {
    const gw_layout *layout = episode->layout;
    const gw_traffic *seen = gw_episode_seen_traffic(episode);
    gw_lane_events events = gw_traffic_lane_events(seen);
    for (int i = 0; i < events.count; i++) {
        int lane = events.at[i].lane, s = layout->lane_signals[lane];
        if (s == GW_NONE || !gw_episode_drives(episode, s)) continue;
        episode->observation->lanes[layout->lane_slots[lane]].departed += !events.at[i].entered;
        gw_cabinet_count(&episode->cabinets[s], seen,
                         layout->lane_slots[lane] - layout->signals[s].first_lane);
    }
    for (int s = 0; s < layout->signal_count; s++) {
        if (gw_episode_drives(episode, s)) gw_cabinet_detect(&episode->cabinets[s], seen, steps);
    }
}

static void add_queues(gw_episode *episode) {
    for (int s = 0; s < episode->layout->signal_count; s++) {
        const gw_signal *signal = &episode->layout->signals[s];
        int queue = 0;
        for (int l = 0; l < signal->lane_count; l++)
            queue += gw_stopped_among(gw_traffic_on_lane(episode->traffic, signal->lanes[l].network_lane));
        for (int a = 0; a < signal->approach_count; a++) {
            const gw_approach *approach = &signal->approaches[a];
            for (int i = 0; i < approach->stretch_count; i++)
                queue += gw_stopped_among(gw_stretch_vehicles(&approach->stretches[i], episode->traffic));
        }
        episode->mean_queues[s] += queue;
    }
}

static bool is_sample(const gw_episode *episode, int steps) {
    return steps % episode->sample_steps == 0 || steps == episode->end_step;
}

// A look at lazy traffic costs more than several steps of a small network.
static bool needs_look(const gw_episode *episode, int steps) {
    if (!gw_traffic_is_lazy(episode->traffic) || episode->looks_always || is_sample(episode, steps) ||
        steps == episode->stop_step)
        return true;
    if (episode->only_plans) return steps % gw_steps_covering(PLAN_LOOK_S, episode->layout->step_s) == 0;
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (episode->cabinets[s].guard.sequencer.ask_step == steps) return true;
    }
    return false;
}

static bool note_moves(gw_episode *episode, int steps, gw_error *err) {
    if (episode->sensed && !gw_sensed_follow(episode->sensed, episode->traffic, episode->cabinets, err))
        return false;
    if (!episode->only_plans) feed_detectors(episode, steps);
    return gw_meter_note_look(episode->meter, episode->traffic, err);
}

static bool look(gw_episode *episode, int steps, gw_error *err) {
    if (!gw_traffic_look(episode->traffic, err) || !note_moves(episode, steps, err)) return false;
    if (episode->def.track_queues) add_queues(episode);
    if (episode->def.track_delays) gw_traffic_add_delays(episode->traffic, episode->delays_s);
    if (!is_sample(episode, steps)) return true;
    if (gw_traffic_is_spent(episode->traffic)) episode->end_step = steps;
    gw_meter_sample(episode->meter, episode->traffic);
    return gw_census_take(episode->census, episode->traffic, true, gw_episode_truth(episode), err);
}

static gw_signal_state signal_state(const gw_episode *episode, int s, int step) {
    const gw_signal *signal = &episode->layout->signals[s];
    if (!gw_episode_drives(episode, s))
        return (gw_signal_state){.shown = gw_lights_shown(episode->traffic, signal)};
    const gw_cabinet *cabinet = &episode->cabinets[s];
    return (gw_signal_state){.shown = cabinet->monitor.shown,
                             .faults = cabinet->monitor.faults,
                             .flashing_walks = cabinet->monitor.faults
                                                   ? 0
                                                   : gw_sequencer_flashing(&cabinet->guard.sequencer, signal,
                                                                           episode->layout, step),
                             .guard = &cabinet->guard};
}

static bool tell_step(const gw_episode *episode, int step, bool looked, gw_error *err) {
    if (episode->def.follow_plan && gw_traffic_is_lazy(episode->traffic)) {  // it tells only afterwards
        if (!gw_traffic_read_lights(episode->traffic, err)) return false;
        for (int s = 0; s < episode->layout->signal_count; s++)
            episode->states[s] = signal_state(episode, s, step);
    }
    for (const gw_step_listener *listener = episode->def.step_listener; listener; listener = listener->next) {
        const gw_traffic *traffic =
            listener->glances ? gw_traffic_glance(episode->traffic, err) : episode->traffic;
        gw_step_record record = {episode->layout, step,    step * episode->layout->step_s,
                                 episode->states, traffic, looked || listener->glances};
        if (!traffic || !listener->on_step(listener->context, &record, err)) return false;
    }
    return true;
}

static bool take_step(gw_episode *episode, int step, gw_error *err) {
    if (!gw_progress_check(episode->def.traffic.progress, err)) return false;
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (gw_episode_drives(episode, s)) gw_cabinet_show(&episode->cabinets[s], episode->traffic, step);
    }
    for (int s = 0; episode->def.step_listener && s < episode->layout->signal_count; s++)
        episode->states[s] = signal_state(episode, s, step);
    gw_traffic_step(episode->traffic);
    int steps = step + 1;
    bool looks = needs_look(episode, steps);
    if (looks && !look(episode, steps, err)) return false;
    for (int s = 0; !looks && s < gw_episode_cabinet_count(episode); s++) {
        if (gw_episode_drives(episode, s)) gw_cabinet_count_late_calls(&episode->cabinets[s], steps);
    }
    return !episode->def.step_listener || tell_step(episode, step, looks, err);
}

static bool is_asked(gw_episode *episode, int s, int step) {
    gw_cabinet *cabinet = &episode->cabinets[s];
    if (step != cabinet->guard.sequencer.ask_step || !gw_episode_drives(episode, s)) return false;
    return gw_episode_is_pretimed(episode, s) || gw_cabinet_poll(cabinet, step);
}

// Marks the signals that are asked before `step`, and says whether the loop must pause there.
static bool must_pause(gw_episode *episode, int step) {
    gw_observation *observation = episode->observation;
    bool ended = step >= episode->end_step;
    observation->asked_count = 0;
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        observation->signals[s].asked = !ended && is_asked(episode, s, step);
        observation->asked_count += observation->signals[s].asked;
    }
    return ended || observation->asked_count > 0 || step == episode->stop_step ||
           (episode->only_plans && step % episode->sample_steps == 0);
}

bool gw_episode_observe(gw_episode *episode, gw_error *err) {
    if (episode->observed || episode->only_plans) return true;
    episode->observed = true;
    gw_observe(episode->observation, episode->roads, gw_episode_seen_traffic(episode), episode->cabinets,
               episode->scenario->demand);
    if (episode->sensed && !gw_sensed_observe(episode->sensed, episode->observation, episode->roads,
                                              episode->traffic, episode->cabinets, err))
        return false;
    return gw_census_take(episode->census, episode->traffic, false, gw_episode_truth(episode), err);
}

static void clear_tracks(gw_episode *episode) {
    memset(episode->delays_s, 0, gw_episode_junction_count(episode) * sizeof(double));
    memset(episode->mean_queues, 0, (size_t)episode->layout->signal_count * sizeof(double));
}

// A benchmark's detectors remember what each decision saw, so those moments are always observed.
static bool note_pause(gw_episode *episode, gw_error *err) {
    gw_observation *observation = episode->observation;
    observation->time_s = gw_traffic_time_s(episode->traffic);
    episode->observed = false;
    return !observation->counts || observation->asked_count == 0 || gw_episode_observe(episode, err);
}

bool gw_episode_run_unobserved(gw_episode *episode, int stop_step, gw_error *err) {
    int first_step = gw_traffic_steps(episode->traffic), step = first_step;
    episode->stop_step = stop_step;
    clear_tracks(episode);
    do {
        if (!take_step(episode, step++, err)) return false;
    } while (!must_pause(episode, step));
    for (int s = 0; episode->def.track_queues && s < episode->layout->signal_count; s++)
        episode->mean_queues[s] /= step - first_step;
    return note_pause(episode, err);
}

bool gw_episode_run_to_pause(gw_episode *episode, gw_error *err) {
    return gw_episode_run_unobserved(episode, INT_MAX, err) && gw_episode_observe(episode, err);
}

bool gw_episode_run_to_first_pause(gw_episode *episode, gw_error *err) {
    clear_tracks(episode);
    // A SUMO config may start from a saved state, with vehicles on the road.
    if ((gw_traffic_is_lazy(episode->traffic) || episode->sensed) && !note_moves(episode, 0, err))
        return false;
    episode->stop_step = episode->def.pauses_at_start ? 0 : INT_MAX;
    if (!must_pause(episode, 0)) return gw_episode_run_to_pause(episode, err);
    return note_pause(episode, err) && gw_episode_observe(episode, err);
}
