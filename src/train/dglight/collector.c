#include "train/dglight/collector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/registry.h"
#include "control/valuer.h"

// Cases are drawn a moment at a time, so that the model answers them as a batch. A moment gives at most this
// many, and an episode's cases come from at least MIN_MOMENTS, or they would all be alike.
enum { MAX_AT_ONCE = 32, MIN_MOMENTS = 8 };

// A scenario's moments in a typical episode, by the number of signals asked.
typedef int moment_counts[MAX_AT_ONCE + 1];

struct gw_collector {
    const gw_train_def *request;
    const gw_dglight_config *settings;
    gw_controller fallback;
    const char *critic;  // its folder, or NULL
    uint64_t critic_fingerprint;
    moment_counts *moments;  // [request->scenario_count]
    int most_phases;
    gw_arena arena;
};

// One episode, with what runs and scores it.
typedef struct visit {
    gw_world world;
    gw_episode *episode;
    gw_valuer *critic;
    gw_joint *joint;
    int *phases, *order;  // [signal_count]
    gw_arena arena;
} visit;

static int least(int a, int b) {
    return a < b ? a : b;
}

// Its world is set. Call end_visit whether or not this succeeds.
static bool start_visit(visit *place, gw_collector *collector, bool scored, gw_error *err) {
    const gw_world *world = &place->world;
    gw_episode_def def = {.traffic = world->traffic, .fallback = &collector->fallback};
    place->episode = gw_episode_create(world->scenario, world->layout, &def, err);
    if (!place->episode) return false;
    place->phases = gw_arena_alloc(&place->arena, world->layout->signal_count, sizeof(int), err);
    place->order = gw_arena_alloc(&place->arena, world->layout->signal_count, sizeof(int), err);
    if (place->arena.failed || !scored) return !place->arena.failed;
    if (!collector->critic) {
        place->joint =
            gw_joint_create(&collector->settings->simulation, world->scenario, world->layout, &def, err);
        return place->joint != NULL;
    }
    place->critic = gw_valuer_load(collector->critic, world->layout, err);
    return place->critic && (place->critic->fingerprint == collector->critic_fingerprint ||
                             gw_fail(err, GW_BAD_INPUT,
                                     "%s: the critic has changed during training; restore it, then --resume",
                                     collector->critic));
}

static void end_visit(visit *place) {
    gw_joint_destroy(place->joint);
    gw_valuer_destroy(place->critic);
    gw_episode_destroy(place->episode);
    gw_world_free(&place->world);
    gw_arena_free(&place->arena);
}

static gw_driver driver_of(const gw_collector *collector, gw_speaker *speaker, gw_random *random) {
    const gw_dglight_def *def = &collector->settings->dglight;
    return (gw_driver){speaker, def->sampling_temperature, def->teacher_softness, random};
}

static bool choose_phases(const gw_collector *collector, visit *place, gw_random *random, gw_error *err) {
    gw_driver rule = driver_of(collector, NULL, random);
    if (!place->critic) return gw_drive(&rule, &place->episode, 1, place->phases, err);
    gw_valuer_evaluate(place->critic, gw_episode_observation(place->episode));
    for (int s = 0; s < place->world.layout->signal_count; s++) {
        gw_set all = gw_set_below(place->world.layout->signals[s].phase_count);
        place->phases[s] = gw_best_phase(gw_valuer_values(place->critic, s), all);
    }
    return true;
}

// ---- Setting up ----

// How many cases an episode would give if every moment were taken.
static double cases_on_offer(const moment_counts moments, int at_once) {
    double count = 0;
    for (int asked = 1; asked <= MAX_AT_ONCE; asked++) count += moments[asked] * least(asked, at_once);
    return count;
}

static bool survey(gw_collector *collector, const gw_scenario *scenario, moment_counts moments,
                   gw_error *err) {
    const gw_train_def *request = collector->request;
    visit place = {.world = {scenario, gw_layout_create(scenario, &request->protocol, err),
                             .traffic = request->traffic}};
    bool ok = place.world.layout && start_visit(&place, collector, false, err);
    if (ok && place.world.layout->max_phase_count > collector->most_phases)
        collector->most_phases = place.world.layout->max_phase_count;
    gw_random random = {0};
    while (ok && !gw_episode_done(place.episode)) {
        moments[least(gw_episode_observation(place.episode)->asked_count, MAX_AT_ONCE)]++;
        ok = choose_phases(collector, &place, &random, err) &&
             gw_episode_advance_phases(place.episode, place.phases, err);
    }
    end_visit(&place);
    return ok && (cases_on_offer(moments, 1) > 0 ||
                  gw_fail(err, GW_BAD_INPUT,
                          "%s: no signal is ever asked for a decision, so there is nothing to learn",
                          scenario->name));
}

gw_collector *gw_collector_create(const gw_train_def *request, const gw_dglight_config *settings,
                                  gw_error *err) {
    gw_collector *collector = gw_alloc(1, sizeof *collector, err);
    if (!collector) return NULL;
    *collector =
        (gw_collector){.request = request, .settings = settings, .fallback = gw_fallback_controller()};
    collector->moments =
        gw_arena_alloc(&collector->arena, request->scenario_count, sizeof(moment_counts), err);
    bool ok = collector->moments != NULL;
    for (int c = 0; ok && c < request->scenario_count; c++)
        ok = survey(collector, request->scenarios[c], collector->moments[c], err);
    if (ok) return collector;
    gw_collector_destroy(collector);
    return NULL;
}

void gw_collector_destroy(gw_collector *collector) {
    if (!collector) return;
    gw_arena_free(&collector->arena);
    free(collector);
}

bool gw_collector_load_critic(gw_collector *collector, const char *folder, uint64_t *fingerprint,
                              gw_error *err) {
    const gw_train_def *request = collector->request;
    collector->critic = gw_arena_strdup(&collector->arena, folder, err);
    bool ok = collector->critic != NULL;
    for (int c = 0; ok && c < request->scenario_count; c++) {
        gw_layout *layout = gw_layout_create(request->scenarios[c], &request->protocol, err);
        gw_valuer *critic = layout ? gw_valuer_load(folder, layout, err) : NULL;
        ok = critic != NULL;
        if (ok) *fingerprint = collector->critic_fingerprint = critic->fingerprint;
        gw_valuer_destroy(critic);
        gw_layout_destroy(layout);
    }
    return ok;
}

int gw_collector_most_phases(const gw_collector *collector) {
    return collector->most_phases;
}

// ---- Collecting ----

// Each scorer's values have a unit of their own: vehicles, the paper's reward, or vehicle-seconds.
static double score_temperature(const gw_collector *collector, const visit *place) {
    double set = collector->settings->dglight.score_temperature;
    if (set > 0) return set;
    if (!place->critic) return 1;
    return strcmp(place->critic->method, "colight") == 0 ? 0.05
                                                         : place->world.layout->protocol.decision_s / 2;
}

static void score_signal(double *scores, const gw_situation *situation, const gw_collector *collector,
                         const visit *place, int s) {
    double values[GW_MAX_PHASES];
    if (place->joint) {
        gw_joint_values(values, place->joint, s);
    } else {
        memcpy(values, gw_valuer_values(place->critic, s), situation->phase_count * sizeof *values);
    }
    for (int p = 0; p < situation->phase_count; p++)
        values[p] += collector->settings->dglight.wait_weight * situation->phases[p].at[GW_WAIT_S];
    gw_scores_from_values(scores, values, situation->phase_count,
                          gw_episode_allowed_phases(place->episode, s), score_temperature(collector, place));
}

// The model decides at the cases from `first` on, whose signals are at the start of place->order.
static bool let_model_decide(const gw_collector *collector, visit *place, const gw_collection *collection,
                             const gw_cases *cases, int first, gw_error *err) {
    const gw_dglight_def *def = &collector->settings->dglight;
    gw_questions questions = {.situations = cases->situations + first,
                              .count = cases->count - first,
                              .answers_each = def->collect_answers,
                              .temperature = def->sampling_temperature,
                              .seed = gw_random_next(collection->random)};
    const gw_reply *replies = gw_speaker_ask(collection->speaker, &questions, err);
    if (!replies) return false;
    for (int i = 0; i < questions.count; i++, replies += def->collect_answers) {
        const double *scores = cases->scores[first + i];
        const gw_reply *best = replies;
        for (const gw_reply *reply = replies + 1; reply < replies + def->collect_answers; reply++) {
            if (best->phase == GW_NONE || gw_reply_score(reply, scores, def->demand_faithful) >
                                              gw_reply_score(best, scores, def->demand_faithful)) {
                best = reply;
            }
        }
        place->phases[place->order[i]] = best->phase;  // the fallback controller takes an invalid one
        gw_collected decision = {.scenario = place->world.scenario->name,
                                 .time_s = gw_episode_observation(place->episode)->time_s,
                                 .signal = &place->world.layout->signals[place->order[i]],
                                 .situation = &questions.situations[i],
                                 .scores = scores,
                                 .reply = best};
        if (!collection->on_decision(collection->context, &decision, err)) return false;
    }
    return true;
}

static bool take_moment(const gw_collector *collector, visit *place, const gw_collection *collection,
                        int at_once, gw_cases *cases, gw_error *err) {
    gw_driver driver = driver_of(collector, collection->speaker, collection->random);
    if (place->joint && !gw_joint_evaluate(place->joint, place->episode, &driver, err)) return false;
    const gw_observation *observation = gw_episode_observation(place->episode);
    int first = cases->count, taken = 0, signal_count = place->world.layout->signal_count;
    gw_random_permutation(collection->random, place->order, signal_count);
    for (int i = 0; i < signal_count && taken < at_once; i++) {
        int s = place->order[i];
        if (!observation->signals[s].asked) continue;
        place->order[taken++] = s;
        if (!gw_cases_add(cases, observation, s, err)) return false;
        int last = cases->count - 1;
        if (collection->scored)
            score_signal(cases->scores[last], &cases->situations[last], collector, place, s);
    }
    return !collection->speaker || let_model_decide(collector, place, collection, cases, first, err);
}

// Takes a `share` of its moments.
static bool run_episode(gw_collector *collector, const gw_scenario *scenario, const gw_collection *collection,
                        int at_once, double share, gw_cases *cases, gw_error *err) {
    const gw_dglight_def *def = &collector->settings->dglight;
    gw_random *random = collection->random;
    visit place = {0};
    bool ok = gw_world_draw(&place.world, collector->request, &def->variety, &collector->settings->grid,
                            scenario, random, err);
    gw_variation *variation = &place.world.traffic.variation;
    if (!place.world.drawn) variation->jitter_s = fmax(variation->jitter_s, def->jitter_s);
    ok = ok && start_visit(&place, collector, collection->scored, err);
    for (double owed = gw_random_uniform(random); ok && !gw_episode_done(place.episode);) {
        owed += share;
        bool taken = owed >= 1;
        owed -= taken;
        ok = choose_phases(collector, &place, random, err) &&
             (!taken || take_moment(collector, &place, collection, at_once, cases, err)) &&
             gw_episode_advance_phases(place.episode, place.phases, err);
    }
    end_visit(&place);
    return ok;
}

bool gw_collect(gw_collector *collector, const gw_collection *collection, gw_cases *cases, gw_error *err) {
    const gw_train_def *request = collector->request;
    double each = (double)collection->case_count / collection->episodes;
    int at_once = (int)fmax(1, fmin(MAX_AT_ONCE, each / MIN_MOMENTS));
    // A small network cannot give its part in one episode, so more are run. What is left is counted from
    // the expected yield, which always ends.
    double left = collection->case_count;
    for (int c = gw_random_below(collection->random, request->scenario_count); left >= fmin(each, 1) / 2;
         c = (c + 1) % request->scenario_count) {
        double on_offer = cases_on_offer(collector->moments[c], at_once);
        double wanted = fmin(fmin(each, left), on_offer);
        if (!run_episode(collector, request->scenarios[c], collection, at_once, wanted / on_offer, cases,
                         err))
            return false;
        left -= wanted;
    }
    gw_cases_shuffle(cases, collection->random);
    return true;
}
