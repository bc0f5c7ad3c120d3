#include "train/collector.h"

#include <math.h>
#include <stdlib.h>

#include "base/least.h"
#include "control/registry.h"
#include "train/driver.h"

// Cases are drawn a moment at a time, so that the model answers them as a batch. A moment gives at most this
// many, and an episode's cases come from at least MIN_MOMENTS, or they would all be alike.
enum { MAX_AT_ONCE = 32, MIN_MOMENTS = 8 };

// A scenario's moments in a typical episode, by the number of signals asked.
typedef int moment_counts[MAX_AT_ONCE + 1];

struct gw_collector {
    const gw_train_def *request;
    gw_collector_def def;
    gw_controller fallback;
    moment_counts *moments;  // [request->scenario_count]
    int most_phases;
    gw_arena arena;
};

// Its world and its random numbers are set. Call end_visit whether or not this succeeds.
static bool start_visit(gw_visit *visit, gw_collector *collector, gw_error *err) {
    const gw_world *world = &visit->world;
    visit->def = (gw_episode_def){.traffic = world->traffic, .fallback = &collector->fallback};
    visit->episode = gw_episode_create(world->scenario, world->layout, &visit->def, err);
    if (!visit->episode) return false;
    visit->phases = gw_arena_alloc(&visit->arena, world->layout->signal_count, sizeof(int), err);
    visit->signals = gw_arena_alloc(&visit->arena, world->layout->signal_count, sizeof(int), err);
    return !visit->arena.failed;
}

static void end_visit(gw_visit *visit) {
    gw_episode_destroy(visit->episode);
    gw_world_free(&visit->world);
    gw_arena_free(&visit->arena);
}

static bool choose_phases(const gw_collector *collector, gw_visit *visit, gw_scoring *scoring,
                          gw_error *err) {
    gw_driver rule = {.softness = collector->def.softness, .random = visit->random};
    if (!scoring || !scoring->choose) return gw_drive(&rule, &visit->episode, 1, visit->phases, err);
    return scoring->choose(scoring, visit, err);
}

// ---- Setting up ----

// How many cases an episode would give if every moment were taken.
static double cases_on_offer(const moment_counts moments, int at_once) {
    double count = 0;
    for (int asked = 1; asked <= MAX_AT_ONCE; asked++) count += moments[asked] * gw_least(asked, at_once);
    return count;
}

static bool survey(gw_collector *collector, const gw_scenario *scenario, moment_counts moments,
                   gw_error *err) {
    gw_visit visit = {.random = &(gw_random){0}};
    bool ok = gw_world_as_given(&visit.world, collector->request, scenario, err) &&
              start_visit(&visit, collector, err);
    if (ok && visit.world.layout->max_phase_count > collector->most_phases)
        collector->most_phases = visit.world.layout->max_phase_count;
    while (ok && !gw_episode_done(visit.episode)) {
        moments[gw_least(gw_episode_observation(visit.episode)->asked_count, MAX_AT_ONCE)]++;
        ok = choose_phases(collector, &visit, NULL, err) &&
             gw_episode_advance_phases(visit.episode, visit.phases, err);
    }
    end_visit(&visit);
    return ok && (cases_on_offer(moments, 1) > 0 ||
                  gw_fail(err, GW_BAD_INPUT,
                          "%s: no signal is ever asked for a decision, so there is nothing to learn",
                          scenario->name));
}

gw_collector *gw_collector_create(const gw_train_def *request, const gw_collector_def *def, gw_error *err) {
    gw_collector *collector = gw_alloc(1, sizeof *collector, err);
    if (!collector) return NULL;
    *collector = (gw_collector){.request = request, .def = *def, .fallback = gw_fallback_controller()};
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

int gw_collector_most_phases(const gw_collector *collector) {
    return collector->most_phases;
}

// ---- Collecting ----

bool gw_collector_draw_world(gw_world *world, const gw_train_def *request, const gw_collector_def *def,
                             const gw_scenario *scenario, gw_random *random, gw_error *err) {
    bool ok = gw_world_draw(world, request, &def->variety, &def->grid, scenario, random, err);
    gw_variation *variation = &world->traffic.variation;
    if (!world->drawn) variation->jitter_s = fmax(variation->jitter_s, def->jitter_s);
    return ok;
}

static bool take_moment(gw_visit *visit, gw_scoring *scoring, int at_once, gw_cases *cases, gw_error *err) {
    if (scoring && scoring->prepare && !scoring->prepare(scoring, visit, err)) return false;
    const gw_observation *observation = gw_episode_observation(visit->episode);
    int first = cases->count, taken = 0, signal_count = visit->world.layout->signal_count;
    gw_random_permutation(visit->random, visit->signals, signal_count);
    for (int i = 0; i < signal_count && taken < at_once; i++) {
        int s = visit->signals[i];
        if (!observation->signals[s].asked) continue;
        visit->signals[taken++] = s;
        if (!gw_cases_add(cases, observation, s, err)) return false;
    }
    return !scoring || !scoring->score || scoring->score(scoring, visit, cases, first, err);
}

// Takes a `share` of its moments.
static bool run_episode(gw_collector *collector, const gw_scenario *scenario, const gw_collection *collection,
                        int at_once, double share, gw_cases *cases, gw_error *err) {
    gw_random *random = collection->random;
    gw_scoring *scoring = collection->scoring;
    gw_visit visit = {.random = random};
    bool ok =
        gw_collector_draw_world(&visit.world, collector->request, &collector->def, scenario, random, err) &&
        start_visit(&visit, collector, err) && (!scoring || scoring->start(scoring, &visit, err));
    for (double owed = gw_random_uniform(random); ok && !gw_episode_done(visit.episode);) {
        owed += share;
        bool taken = owed >= 1;
        owed -= taken;
        ok = choose_phases(collector, &visit, scoring, err) &&
             (!taken || take_moment(&visit, scoring, at_once, cases, err)) &&
             gw_episode_advance_phases(visit.episode, visit.phases, err);
    }
    if (scoring) scoring->end(scoring);
    end_visit(&visit);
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
