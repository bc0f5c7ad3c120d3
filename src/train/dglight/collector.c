#include "train/dglight/collector.h"

#include <math.h>
#include <stdlib.h>

#include "control/registry.h"
#include "control/valuer.h"
#include "episode/episode.h"
#include "train/warm_start.h"

// Cases are drawn a moment at a time, so that the model answers them as a batch. A moment gives at most this
// many, and an episode's cases come from at least MIN_MOMENTS, or they would all be alike.
enum { MAX_AT_ONCE = 32, MIN_MOMENTS = 8 };

typedef struct city {
    const gw_scenario *scenario;
    gw_layout *layout;
    gw_episode *episode;
    gw_valuer *critic;
    int *phases, *order;                // [signal_count]
    int moments_with[MAX_AT_ONCE + 1];  // in a typical episode, by the number of signals asked
} city;

struct gw_collector {
    const gw_train_def *request;
    const gw_dglight_def *def;
    gw_controller fallback;
    city *cities;  // [request->scenario_count]
    gw_arena arena;
};

static int least(int a, int b) {
    return a < b ? a : b;
}

static bool choose_by_teacher(const gw_collector *collector, city *place, gw_random *random, gw_error *err) {
    const gw_observation *observation = gw_episode_observation(place->episode);
    gw_arena arena = {0};
    bool ok = true;
    for (int s = 0; ok && s < place->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        gw_situation situation;
        ok = gw_situation_read(&situation, observation, s, &arena, err);
        if (ok)
            place->phases[s] = gw_longest_queue_draw(&situation, collector->def->teacher_softness, random);
    }
    gw_arena_free(&arena);
    return ok;
}

static void choose_by_critic(city *place) {
    gw_valuer_evaluate(place->critic, gw_episode_observation(place->episode));
    for (int s = 0; s < place->layout->signal_count; s++) {
        gw_set all = gw_set_below(place->layout->signals[s].phase_count);
        place->phases[s] = gw_best_phase(gw_valuer_values(place->critic, s), all);
    }
}

// How many cases an episode would give if every moment were taken.
static double cases_on_offer(const city *place, int at_once) {
    double count = 0;
    for (int asked = 1; asked <= MAX_AT_ONCE; asked++)
        count += place->moments_with[asked] * least(asked, at_once);
    return count;
}

static bool count_moments(const gw_collector *collector, city *place, gw_error *err) {
    gw_random random = {0};
    while (!gw_episode_done(place->episode)) {
        place->moments_with[least(gw_episode_observation(place->episode)->asked_count, MAX_AT_ONCE)]++;
        if (!choose_by_teacher(collector, place, &random, err) ||
            !gw_episode_advance_phases(place->episode, place->phases, err)) {
            return false;
        }
    }
    return cases_on_offer(place, 1) > 0 ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: no signal is ever asked for a decision, so there is nothing to learn",
                   place->scenario->name);
}

static bool open_city(gw_collector *collector, city *place, const gw_scenario *scenario, gw_error *err) {
    place->scenario = scenario;
    place->layout = gw_layout_create(scenario, &collector->request->protocol, err);
    if (!place->layout) return false;
    gw_episode_def def = gw_default_episode_def();
    def.traffic = collector->request->traffic;
    def.fallback = &collector->fallback;
    place->episode = gw_episode_create(scenario, place->layout, &def, err);
    if (!place->episode) return false;
    place->phases = gw_arena_alloc(&collector->arena, place->layout->signal_count, sizeof(int), err);
    place->order = gw_arena_alloc(&collector->arena, place->layout->signal_count, sizeof(int), err);
    return !collector->arena.failed && count_moments(collector, place, err);
}

gw_collector *gw_collector_create(const gw_train_def *request, const gw_dglight_def *def, gw_error *err) {
    gw_collector *collector = gw_alloc(1, sizeof *collector, err);
    if (!collector) return NULL;
    *collector = (gw_collector){.request = request, .def = def, .fallback = gw_fallback_controller()};
    collector->cities = gw_arena_alloc(&collector->arena, request->scenario_count, sizeof(city), err);
    bool ok = collector->cities != NULL;
    for (int c = 0; ok && c < request->scenario_count; c++) {
        ok = open_city(collector, &collector->cities[c], request->scenarios[c], err);
    }
    if (ok) return collector;
    gw_collector_destroy(collector);
    return NULL;
}

void gw_collector_destroy(gw_collector *collector) {
    if (!collector) return;
    for (int c = 0; collector->cities && c < collector->request->scenario_count; c++) {
        gw_valuer_destroy(collector->cities[c].critic);
        gw_episode_destroy(collector->cities[c].episode);
        gw_layout_destroy(collector->cities[c].layout);
    }
    gw_arena_free(&collector->arena);
    free(collector);
}

bool gw_collector_load_critic(gw_collector *collector, const char *folder, uint64_t *fingerprint,
                              gw_error *err) {
    for (int c = 0; c < collector->request->scenario_count; c++) {
        city *place = &collector->cities[c];
        place->critic = gw_valuer_load(folder, place->layout, err);
        if (!place->critic) return false;
        *fingerprint = place->critic->fingerprint;
    }
    return true;
}

bool gw_collector_add_each_signal(gw_collector *collector, gw_cases *cases, gw_error *err) {
    bool ok = true;
    for (int c = 0; ok && c < collector->request->scenario_count; c++) {
        const gw_layout *layout = collector->cities[c].layout;
        gw_observation *empty = gw_observation_create(layout, err);
        ok = empty != NULL;
        for (int s = 0; ok && s < layout->signal_count; s++) ok = gw_cases_add(cases, empty, s, err);
        gw_observation_destroy(empty);
    }
    return ok;
}

// The model decides at the cases from `first` on, whose signals are at the start of place->order.
static bool let_model_decide(const gw_collector *collector, city *place, const gw_collection *collection,
                             const gw_cases *cases, int first, gw_error *err) {
    const gw_dglight_def *def = collector->def;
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
        gw_collected decision = {.scenario = place->scenario->name,
                                 .time_s = gw_episode_observation(place->episode)->time_s,
                                 .situation = &questions.situations[i],
                                 .scores = scores,
                                 .reply = best};
        if (!collection->on_decision(collection->context, &decision, err)) return false;
    }
    return true;
}

static bool take_moment(const gw_collector *collector, city *place, const gw_collection *collection,
                        int at_once, gw_cases *cases, gw_error *err) {
    const gw_observation *observation = gw_episode_observation(place->episode);
    int first = cases->count, taken = 0;
    gw_random_permutation(collection->random, place->order, place->layout->signal_count);
    for (int i = 0; i < place->layout->signal_count && taken < at_once; i++) {
        int s = place->order[i];
        if (!observation->signals[s].asked) continue;
        place->order[taken++] = s;
        if (!gw_cases_add(cases, observation, s, err)) return false;
        if (!collection->scored) continue;
        gw_scores_from_values(cases->scores[cases->count - 1], gw_valuer_values(place->critic, s),
                              place->layout->signals[s].phase_count, collector->def->score_temperature);
    }
    return !collection->speaker || let_model_decide(collector, place, collection, cases, first, err);
}

// `heaviness`, from 0 to 1, places the episode's demand between the least and the greatest scale.
static bool start_episode(const gw_collector *collector, city *place, double heaviness, gw_random *random,
                          gw_error *err) {
    const gw_dglight_def *def = collector->def;
    gw_variation variation = collector->request->traffic.variation;
    variation.jitter_s = fmax(variation.jitter_s, def->jitter_s);
    variation.demand_scale *=
        def->min_demand_scale * pow(def->max_demand_scale / def->min_demand_scale, heaviness);
    return gw_episode_reset(place->episode, gw_random_next(random), variation, err);
}

static bool run_episode(const gw_collector *collector, city *place, const gw_collection *collection,
                        int at_once, double share, gw_cases *cases, gw_error *err) {
    double owed = gw_random_uniform(collection->random);
    while (!gw_episode_done(place->episode)) {
        if (collection->scored) {
            choose_by_critic(place);
        } else if (!choose_by_teacher(collector, place, collection->random, err)) {
            return false;
        }
        owed += share;
        if (owed >= 1) {
            owed -= 1;
            if (!take_moment(collector, place, collection, at_once, cases, err)) return false;
        }
        if (!gw_episode_advance_phases(place->episode, place->phases, err)) return false;
    }
    return true;
}

bool gw_collect(gw_collector *collector, const gw_collection *collection, gw_cases *cases, gw_error *err) {
    int episodes = collection->episodes, city_count = collector->request->scenario_count;
    double each = (double)collection->case_count / episodes;
    int at_once = (int)fmax(1, fmin(MAX_AT_ONCE, each / MIN_MOMENTS));
    int next_city = gw_random_below(collection->random, city_count);
    // A small network cannot give its part in one episode, so more are run. What is left is counted from
    // the expected yield, which always ends.
    double left = collection->case_count;
    for (int e = 0; left >= fmin(each, 1) / 2; e++) {
        city *place = &collector->cities[(next_city + e) % city_count];
        double on_offer = cases_on_offer(place, at_once);
        double wanted = fmin(fmin(each, left), on_offer);
        double heaviness = (e % episodes + gw_random_uniform(collection->random)) / episodes;
        if (!start_episode(collector, place, heaviness, collection->random, err) ||
            !run_episode(collector, place, collection, at_once, wanted / on_offer, cases, err)) {
            return false;
        }
        left -= wanted;
    }
    gw_cases_shuffle(cases, collection->random);
    return true;
}
