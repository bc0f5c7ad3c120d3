#include "train/critic/lesson.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/registry.h"
#include "episode/episode.h"

// Noise grows with the traffic, so a moment is weighed by 1 / (this + the signal's expected cost).
static const double QUIET_COST = 0.3;

typedef struct collector {
    gw_critic_lesson *lesson;
    const gw_critic_def *def;
    const gw_critic_model *model;
    const gw_layout *layout;
    gw_random *random;
    gw_controller fallback;
    gw_episode *episode, *copy;
    gw_decision *chosen, *decisions;  // at the moment being tried, and within a rollout
    double *junction_costs_s;         // [junction_count]
    int *owners;                      // [junction_count] the signal that answers for each, or GW_NONE
    double *costs_s;                  // [tried_phases, signal_count] of each rollout
    int (*partners)[2];               // [partner_count] pairs of signals, each once
    int partner_count;
    gw_arena arena;
} collector;

gw_critic_inputs gw_critic_lesson_inputs(const gw_critic_lesson *lesson, int moment) {
    const gw_critic_graph *graph = &lesson->pass.graph;
    return (gw_critic_inputs){&lesson->inputs.rows[(size_t)moment * graph->row_count],
                              &lesson->inputs.phases[(size_t)moment * graph->signal_count]};
}

gw_critic_target *gw_critic_lesson_targets(const gw_critic_lesson *lesson, int moment) {
    return &lesson->targets[(size_t)moment * lesson->pass.graph.signal_count];
}

// ---- Partners: signals so close that one's red soon blocks the other. Each answers for both. ----

static int partner_by(const collector *c, int s, int lane) {
    const gw_signal *signal = &c->layout->signals[s];
    return signal->lanes[lane].movements ? gw_signal_within(signal, lane, c->def->partner_m) : GW_NONE;
}

// The first lane of `s` that makes `other` its partner, or GW_NONE.
static int first_lane_from(const collector *c, int s, int other) {
    for (int l = 0; l < c->layout->signals[s].lane_count; l++) {
        if (partner_by(c, s, l) == other) return l;
    }
    return GW_NONE;
}

static bool find_partners(collector *c, gw_error *err) {
    c->partners = gw_arena_alloc(&c->arena, c->layout->lane_count, sizeof *c->partners, err);
    for (int s = 0; c->partners && s < c->layout->signal_count; s++) {
        for (int l = 0; l < c->layout->signals[s].lane_count; l++) {
            int partner = partner_by(c, s, l);
            if (partner == GW_NONE || first_lane_from(c, s, partner) < l) continue;
            if (partner < s && first_lane_from(c, partner, s) != GW_NONE) continue;  // listed already
            c->partners[c->partner_count][0] = s;
            c->partners[c->partner_count++][1] = partner;
        }
    }
    return c->partners != NULL;
}

// If partners tried phases at once, neither could tell its own effect from the other's.
static void let_one_partner_try(gw_critic_target *targets, collector *c) {
    for (int i = 0; i < c->partner_count; i++) {
        const int *pair = c->partners[i];
        if (targets[pair[0]].tried_count > 0 && targets[pair[1]].tried_count > 0)
            targets[pair[gw_random_below(c->random, 2)]].tried_count = 0;
    }
}

// ---- What to try ----

// The model's best few, since those are the ones to tell apart, and one of the rest at random.
static void pick_phases(gw_critic_target *target, collector *c, int s) {
    int phase_count = c->layout->signals[s].phase_count;
    gw_set left = gw_set_below(phase_count);
    target->tried_count = phase_count < c->def->tried_phases ? phase_count : c->def->tried_phases;
    int i = 0;
    for (; i < target->tried_count - 1; i++) {
        bool own = i == 0 && c->chosen[s].phase != GW_NONE;
        target->tried[i] = (uint8_t)(own ? c->chosen[s].phase : gw_best_phase(c->chosen[s].scores, left));
        left &= ~gw_set_of(target->tried[i]);
    }
    for (int skipped = gw_random_below(c->random, gw_set_size(left)); skipped > 0; skipped--)
        left &= left - 1;
    target->tried[i] = (uint8_t)gw_set_next(left, 0);
}

// A signal's choice takes a while to reach the next, so all signals that are asked share the same rollouts.
// Returns how many are needed.
static int pick_trials(gw_critic_target *targets, collector *c) {
    const gw_observation *observation = gw_episode_observation(c->episode);
    int rollouts = 1;
    for (int s = 0; s < c->layout->signal_count; s++) {
        if (observation->signals[s].asked) pick_phases(&targets[s], c, s);
    }
    let_one_partner_try(targets, c);
    for (int s = 0; s < c->layout->signal_count; s++) {
        if (targets[s].tried_count > rollouts) rollouts = targets[s].tried_count;
    }
    return rollouts;
}

// ---- Rollouts ----

static bool advance(collector *c, gw_episode *episode, const gw_decision *decisions, double *discount,
                    gw_error *err) {
    const gw_observation *observation = gw_episode_observation(episode);
    double from_s = observation->time_s;
    if (!gw_episode_advance(episode, decisions, err)) return false;
    double span = (observation->time_s - from_s) / c->model->discount_s, kept = exp(-span);
    double mean_discount = *discount * (1 - kept) / span;
    const double *delays_s = gw_episode_delays_s(episode);
    for (int j = 0; j < c->layout->network->junction_count; j++)
        c->junction_costs_s[j] += mean_discount * delays_s[j];
    *discount *= kept;
    return true;
}

// costs_s[signal_count] = the discounted delay up to the horizon, and the model's estimate of the rest.
// The model cannot see the vehicles that wait to enter, so its estimates leave them out: they are charged
// here, as if each were to wait for ever.
static bool roll_out(double *costs_s, collector *c, gw_episode *episode, gw_error *err) {
    const gw_observation *observation = gw_episode_observation(episode);
    const gw_traffic *traffic = gw_episode_traffic(episode);
    gw_critic_pass *pass = &c->lesson->pass;
    double end_s = observation->time_s + c->def->horizon_s, discount = 1, for_ever_s = c->model->discount_s;
    memset(c->junction_costs_s, 0, c->layout->network->junction_count * sizeof(double));
    gw_traffic_add_waiting(traffic, -for_ever_s, c->junction_costs_s);
    for (const gw_decision *decisions = c->chosen; observation->time_s < end_s && !gw_episode_done(episode);
         decisions = c->decisions) {
        if (!advance(c, episode, decisions, &discount, err)) return false;
        gw_critic_model_decide(c->model, pass, observation, c->decisions);
    }
    gw_traffic_add_waiting(traffic, discount * for_ever_s, c->junction_costs_s);
    for (int s = 0; s < c->layout->signal_count; s++)
        costs_s[s] = discount * gw_critic_signal_unit_s(c->model) * pass->out.signal_costs[s];
    for (int j = 0; j < c->layout->network->junction_count; j++) {
        if (c->owners[j] != GW_NONE) costs_s[c->owners[j]] += c->junction_costs_s[j];
    }
    return true;
}

// Rollout 0 keeps the model's choices. It comes last and moves the episode itself on.
static bool run_rollouts(collector *c, const gw_critic_target *targets, int rollouts, gw_error *err) {
    int signal_count = c->layout->signal_count;
    for (int r = rollouts - 1; r >= 0; r--) {
        for (int s = 0; s < signal_count; s++) {
            if (targets[s].tried_count > 0)
                c->chosen[s].phase = targets[s].tried[r < targets[s].tried_count ? r : 0];
        }
        if (r > 0 && !gw_episode_copy(c->copy, c->episode, err)) return false;
        if (!roll_out(&c->costs_s[r * signal_count], c, r > 0 ? c->copy : c->episode, err)) return false;
    }
    return true;
}

// Adds what each of a signal's trials costs the signal `bearer`.
static void add_trial_costs(gw_critic_target *target, const collector *c, int bearer) {
    for (int r = 1; r < target->tried_count; r++) {
        double added_s = c->costs_s[r * c->layout->signal_count + bearer] - c->costs_s[bearer];
        target->phase_costs[r] += (float)(added_s / gw_critic_phase_unit_s(c->model));
    }
}

static void set_targets(gw_critic_target *targets, const collector *c) {
    for (int s = 0; s < c->layout->signal_count; s++) {
        targets[s].signal_cost = (float)(c->costs_s[s] / gw_critic_signal_unit_s(c->model));
        add_trial_costs(&targets[s], c, s);
    }
    for (int i = 0; i < c->partner_count; i++) {
        add_trial_costs(&targets[c->partners[i][0]], c, c->partners[i][1]);
        add_trial_costs(&targets[c->partners[i][1]], c, c->partners[i][0]);
    }
}

static bool add_moment(collector *c, gw_error *err) {
    gw_critic_lesson *lesson = c->lesson;
    gw_critic_pass *pass = &lesson->pass;
    const gw_observation *observation = gw_episode_observation(c->episode);
    gw_critic_target *targets = gw_critic_lesson_targets(lesson, lesson->moment_count);
    gw_critic_describe(gw_critic_lesson_inputs(lesson, lesson->moment_count++), &pass->graph, observation);
    gw_critic_model_decide(c->model, pass, observation, c->chosen);
    for (int s = 0; s < c->layout->signal_count; s++)
        targets[s].weight = (float)(1 / (QUIET_COST + fmax(pass->out.signal_costs[s], 0)));
    if (!run_rollouts(c, targets, pick_trials(targets, c), err)) return false;
    set_targets(targets, c);
    return true;
}

// ---- An episode ----

// Each moment moves the episode on by a horizon or more.
static double most_moments(const gw_critic_def *def, double duration_s) {
    return floor(duration_s / def->horizon_s) + 2;
}

double gw_critic_lesson_bytes(const gw_critic_def *def, const gw_layout *layout, double duration_s) {
    return most_moments(def, duration_s) * ((double)layout->lane_count * sizeof(gw_narrow_row) +
                                            (double)layout->signal_count * sizeof(gw_critic_target));
}

static bool make_room(gw_critic_lesson *lesson, const gw_layout *layout, int moments, gw_error *err) {
    if (!gw_critic_pass_init(&lesson->pass, layout, err)) return false;
    lesson->inputs.rows = gw_narrow_alloc(moments, lesson->pass.graph.row_count * sizeof(gw_narrow_row), err);
    lesson->inputs.phases = gw_alloc(moments, layout->signal_count * sizeof(int), err);
    lesson->targets = gw_alloc(moments, layout->signal_count * sizeof *lesson->targets, err);
    return lesson->inputs.rows && lesson->inputs.phases && lesson->targets;
}

static bool start(collector *c, const gw_world *world, gw_error *err) {
    size_t signals = (size_t)c->layout->signal_count;
    gw_episode_def def = {.traffic = world->traffic, .fallback = &c->fallback, .track_delays = true};
    def.traffic.often_copied = true;
    c->episode = gw_episode_create(world->scenario, c->layout, &def, err);
    if (!c->episode) return false;
    c->copy = gw_episode_create(world->scenario, c->layout, &def, err);
    c->chosen = gw_decisions_create(c->layout, err);
    c->decisions = gw_decisions_create(c->layout, err);
    c->junction_costs_s = gw_arena_alloc(&c->arena, c->layout->network->junction_count, sizeof(double), err);
    c->costs_s = gw_arena_alloc(&c->arena, signals, c->def->tried_phases * sizeof(double), err);
    c->owners = gw_arena_alloc(&c->arena, c->layout->network->junction_count, sizeof(int), err);
    if (c->owners) gw_critic_find_owners(c->owners, c->layout);
    return c->copy && c->chosen && c->decisions && find_partners(c, err) && !c->arena.failed;
}

static void stop(collector *c) {
    gw_episode_destroy(c->episode);
    gw_episode_destroy(c->copy);
    gw_decisions_destroy(c->chosen, c->layout);
    gw_decisions_destroy(c->decisions, c->layout);
    gw_arena_free(&c->arena);
}

bool gw_critic_lesson_collect(gw_critic_lesson *lesson, const gw_world *world, const gw_critic_def *def,
                              const gw_critic_model *model, gw_random *random, gw_error *err) {
    *lesson = (gw_critic_lesson){0};
    collector c = {lesson, def, model, world->layout, random, .fallback = gw_fallback_controller()};
    bool ok = make_room(lesson, world->layout, (int)most_moments(def, world->traffic.duration_s), err) &&
              start(&c, world, err);
    while (ok && !gw_episode_done(c.episode)) ok = add_moment(&c, err);
    gw_metrics metrics;
    ok = ok && gw_episode_metrics(c.episode, &metrics, err);
    if (ok) lesson->delay_s = metrics.delay_s;
    stop(&c);
    return ok;
}

bool gw_critic_lesson_carry(gw_critic_lesson *lesson, const gw_layout *layout, gw_parcel *parcel,
                            gw_error *err) {
    GW_PARCEL_VALUE(parcel, lesson->moment_count);
    GW_PARCEL_VALUE(parcel, lesson->delay_s);
    if (gw_parcel_arrived(parcel) && !make_room(lesson, layout, lesson->moment_count, err)) return false;
    size_t moments = (size_t)lesson->moment_count, signals = moments * lesson->pass.graph.signal_count;
    gw_parcel_bytes(parcel, lesson->inputs.rows,
                    moments * lesson->pass.graph.row_count * sizeof(gw_narrow_row));
    gw_parcel_bytes(parcel, lesson->inputs.phases, signals * sizeof(int));
    gw_parcel_bytes(parcel, lesson->targets, signals * sizeof(gw_critic_target));
    return true;
}

void gw_critic_lesson_free(gw_critic_lesson *lesson) {
    gw_critic_pass_free(&lesson->pass);
    free(lesson->inputs.rows);
    free(lesson->inputs.phases);
    free(lesson->targets);
    *lesson = (gw_critic_lesson){0};
}
