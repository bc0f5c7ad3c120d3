// An episode's decisions: from the controller, through the guard, to the log.
#include <limits.h>

#include "episode/settle.h"
#include "episode/state.h"

typedef struct fallback_request {
    gw_episode *episode;
    int signal;
    bool explain;
    gw_error *err;
} fallback_request;

// It decides for all that are asked, at most once in a moment.
static const gw_decision *ask_fallback(void *context) {
    const fallback_request *request = context;
    gw_episode *episode = request->episode;
    gw_controller silent = {0};
    gw_controller *fallback = episode->def.fallback ? episode->def.fallback : &silent;
    if (!gw_episode_observe(episode, request->err)) return NULL;
    if (!episode->fallback_has_decided &&
        !gw_controller_decide(fallback, episode->observation, request->explain, episode->fallback_decisions,
                              request->err)) {
        return NULL;
    }
    episode->fallback_has_decided = true;
    return &episode->fallback_decisions[request->signal];
}

static bool settle(gw_episode *episode, int s, const gw_decision *decision, bool explain, gw_error *err) {
    gw_guard *guard = &episode->cabinets[s].guard;
    gw_outcome *outcome = &episode->outcomes[s];
    if (!gw_settle(outcome, guard, decision, ask_fallback, &(fallback_request){episode, s, explain, err}))
        return false;
    gw_guard_choose(guard, outcome->phase, outcome->override.cause);
    episode->counts.decisions++;
    episode->counts.safety.fallbacks += outcome->fell_back;
    episode->counts.safety.overrides += outcome->override.cause != GW_NOT_OVERRIDDEN;
    return true;
}

static void keep_timetable(gw_episode *episode, int s) {
    int step = gw_traffic_steps(episode->traffic);
    gw_sequencer planned = episode->def.pretimed->timetable(episode->def.pretimed, s, step);
    gw_guard_follow(&episode->cabinets[s].guard, step, &planned);
    episode->outcomes[s] = (gw_outcome){.phase = planned.phase, .chosen = planned.phase};
    episode->counts.decisions++;
}

static bool settle_all(gw_episode *episode, const gw_decision *decisions, bool explain, gw_error *err) {
    episode->fallback_has_decided = false;
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (!episode->observation->signals[s].asked) continue;
        if (gw_episode_is_pretimed(episode, s)) {
            keep_timetable(episode, s);
        } else if (!settle(episode, s, &decisions[s], explain, err)) {
            return false;
        }
    }
    return true;
}

bool gw_episode_advance_unobserved(gw_episode *episode, const gw_decision *decisions, int stop_step,
                                   gw_error *err) {
    if (gw_episode_done(episode)) return gw_fail(err, GW_BAD_USAGE, "the episode has ended; reset it first");
    return settle_all(episode, decisions, false, err) && gw_episode_run_unobserved(episode, stop_step, err);
}

bool gw_episode_advance(gw_episode *episode, const gw_decision *decisions, gw_error *err) {
    return gw_episode_advance_unobserved(episode, decisions, INT_MAX, err) &&
           gw_episode_observe(episode, err);
}

bool gw_episode_advance_phases(gw_episode *episode, const int *phases, gw_error *err) {
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (!episode->observation->signals[s].asked) continue;
        episode->decisions[s].phase = phases[s];
        episode->decisions[s].has_scores = false;
    }
    return gw_episode_advance(episode, episode->decisions, err);
}

// ---- Running to the end ----

static void count_language(gw_language_counts *counts, const gw_decision *decision,
                           const gw_outcome *outcome) {
    counts->decisions++;
    counts->valid += !outcome->fell_back;
    counts->faithful += !outcome->fell_back && decision->faithfulness == GW_FAITHFUL;
    counts->sampled += decision->sampled_answers;
    counts->agreeing += decision->agreeing_answers;
    if (counts->sampled > 0) counts->confidence = (double)counts->agreeing / (double)counts->sampled;
}

static bool record_all(gw_episode *episode, const gw_controller *controller,
                       const gw_episode_listener *listener, gw_error *err) {
    for (int s = 0; s < gw_episode_cabinet_count(episode); s++) {
        if (!episode->observation->signals[s].asked) continue;
        const gw_decision *decision = &episode->decisions[s];
        const gw_outcome *outcome = &episode->outcomes[s];
        if (controller->uses_language) count_language(&episode->counts.language, decision, outcome);
        if (!listener->on_decision) continue;
        const gw_decision *used = outcome->fell_back ? &episode->fallback_decisions[s] : decision;
        gw_decision_record record = {
            episode->observation,     s, decision, outcome, gw_text_string(&used->reason),
            controller->uses_language};
        if (!listener->on_decision(listener->context, &record, err)) return false;
    }
    return true;
}

bool gw_episode_run(gw_episode *episode, gw_controller *controller, const gw_episode_listener *listener,
                    gw_error *err) {
    static const gw_episode_listener deaf;
    if (!listener) listener = &deaf;
    bool explain = listener->on_decision != NULL;
    if (listener->watch) listener->watch(listener->watcher, episode);
    while (!gw_episode_done(episode)) {
        if (!gw_controller_decide(controller, episode->observation, explain, episode->decisions, err) ||
            !settle_all(episode, episode->decisions, explain, err) ||
            !record_all(episode, controller, listener, err) || !gw_episode_run_to_pause(episode, err)) {
            return false;
        }
        if (listener->watch) listener->watch(listener->watcher, episode);
        gw_progress_report(&listener->progress, "simulating", gw_traffic_steps(episode->traffic),
                           episode->def.traffic.open_ended ? 0 : episode->end_step, NULL);
    }
    return true;
}
