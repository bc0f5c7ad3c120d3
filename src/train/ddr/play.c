#include "train/ddr/play.h"

#include <stdlib.h>

#include "base/least.h"
#include "control/ddr/picker.h"
#include "control/registry.h"
#include "episode/episode.h"

static const double VEHICLES_PER_REWARD = 10;

// A junction that the learner controls.
typedef struct area {
    int signal;
    gw_ddr_sequence sequence;  // being filled
    int step_count;            // of those that have ended

    // Its last decision.
    bool open;
    double time_s;
    int pick;
} area;

typedef struct game {
    gw_ddr_player *player;
    gw_ddr_picker picker;
    gw_episode *episode;
    gw_decision *decisions;
    area *areas;
    int area_count;
} game;

static int queue_in(const gw_ddr_counts *counts) {
    int queue = 0;
    for (int l = 0; l < GW_SET_CAPACITY; l++) queue += counts->queued[l];
    return queue;
}

// The guard may have overruled the pick. What is learnt belongs to the phase that was shown.
static void end_step(gw_ddr_player *player, area *at, const gw_ddr_counts *now, double intervals) {
    const gw_ddr_def *def = player->def;
    const gw_ddr_counts *before = &at->sequence.counts[at->step_count];
    gw_ddr_step *step = &at->sequence.steps[at->step_count];
    gw_set best = gw_ddr_best_phases(&at->sequence.junction, before);
    int fall = queue_in(before) - queue_in(now);
    // The paper's reward comes by the decision. A queue lasts through time, and a change takes longer than a
    // hold.
    bool by_lane = def->reward == GW_DDR_BEST_LANE;
    step->reward = (float)(by_lane ? gw_set_has(best, step->phase) : fall / VEHICLES_PER_REWARD);
    step->discount = (float)(by_lane ? def->discount : pow(def->discount, intervals));

    player->tally.decisions++;
    player->tally.best_picks += gw_set_has(best, at->pick);
    player->tally.queue_fall += fall;
    player->tally.chance += (double)gw_set_size(best) / at->sequence.junction.phase_count;
    player->decisions_left--;

    at->sequence.counts[++at->step_count] = *now;
    if (at->step_count < def->history) return;
    if (player->replay) gw_ddr_replay_add(player->replay, &at->sequence);
    at->step_count = 0;
}

static bool decide(game *g, area *at, gw_error *err) {
    gw_ddr_player *player = g->player;
    const gw_observation *observation = gw_episode_observation(g->episode);
    const gw_ddr_counts *now = gw_ddr_picker_watch(&g->picker, observation, at->signal);
    if (at->open) {
        end_step(player, at, now,
                 (observation->time_s - at->time_s) / observation->layout->protocol.decision_s);
        bool ends = player->end_episode && player->tally.decisions == player->def->episode_decisions;
        if (ends && !player->end_episode(player->context, err)) return false;
    }
    gw_decision *decision = &g->decisions[at->signal];
    gw_ddr_picker_decide(&g->picker, decision, observation, at->signal, false);
    if (decision->phase == GW_NONE)
        return gw_fail(err, GW_RUN_FAILED,
                       "training diverged: the scores are not finite; lower the learning rate");
    // The cautions overrule a pick as the guard does.
    int phase_count = at->sequence.junction.phase_count, cautious = decision->phase;
    bool cautioned = cautious != gw_best_phase(decision->scores, gw_set_below(phase_count));
    gw_decide_exploring(decision, phase_count, player->epsilon, &player->random);
    at->pick = decision->phase;
    if (cautioned) decision->phase = cautious;
    at->open = true;
    at->time_s = observation->time_s;
    at->sequence.counts[at->step_count] = *now;
    return true;
}

static bool advance(game *g, gw_error *err) {
    const gw_observation *observation = gw_episode_observation(g->episode);
    double time_s = observation->time_s;
    for (area *at = g->areas; at < g->areas + g->area_count && g->player->decisions_left > 0; at++) {
        if (observation->signals[at->signal].asked && !decide(g, at, err)) return false;
    }
    if (!gw_episode_advance(g->episode, g->decisions, err)) return false;
    for (area *at = g->areas; at < g->areas + g->area_count; at++) {
        if (at->open && at->time_s == time_s)
            at->sequence.steps[at->step_count].phase = gw_episode_outcomes(g->episode)[at->signal].phase;
    }
    return true;
}

static bool draw_areas(game *g, int signal_count, gw_error *err) {
    g->area_count = gw_least(g->player->areas, signal_count);
    g->areas = gw_alloc(g->area_count, sizeof *g->areas, err);
    int *order = gw_alloc(signal_count, sizeof *order, err);
    bool ok = g->areas && order;
    if (ok) gw_random_permutation(&g->player->random, order, signal_count);
    for (int i = 0; ok && i < g->area_count; i++)
        g->areas[i] = (area){.signal = order[i], .sequence.junction = g->picker.junctions[order[i]]};
    free(order);
    return ok;
}

bool gw_ddr_play(gw_ddr_player *player, const gw_world *world, gw_metrics *metrics, gw_error *err) {
    gw_controller fallback = gw_fallback_controller();
    gw_episode_def def = {.traffic = world->traffic, .fallback = &fallback};
    game g = {.player = player, .episode = gw_episode_create(world->scenario, world->layout, &def, err)};
    g.decisions = g.episode ? gw_decisions_create(world->layout, err) : NULL;
    bool ok = g.decisions && gw_ddr_picker_init(&g.picker, player->model, world->layout, err) &&
              draw_areas(&g, world->layout->signal_count, err);
    while (ok && !gw_episode_done(g.episode) && player->decisions_left > 0) ok = advance(&g, err);
    ok = ok && (!metrics || gw_episode_metrics(g.episode, metrics, err));
    free(g.areas);
    gw_ddr_picker_free(&g.picker);
    gw_decisions_destroy(g.decisions, world->layout);
    gw_episode_destroy(g.episode);
    return ok;
}
