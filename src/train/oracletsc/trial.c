#include "train/oracletsc/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/statistics.h"
#include "control/registry.h"
#include "train/driver.h"

#define EACH_KEY "trip_times_s"

enum { MAX_EPISODES = 32 };  // of one scenario

typedef struct trial {
    const gw_language_run *run;
    const gw_oracletsc_def *def;
    gw_random random;
    gw_tally answers;
    double trip_time_s, queue, benchmarks_figure_s;  // sums over the episodes
    json_t *trip_times_s;
} trial;

static int episodes_for(const trial *self, const gw_world *world) {
    double each =
        world->layout->signal_count * world->traffic.duration_s / world->layout->protocol.decision_s;
    double wanted = (double)self->def->test_decisions / self->run->request->scenario_count;
    return (int)fmax(1, fmin(round(wanted / each), MAX_EPISODES));
}

// They run side by side, so that the model answers for all at once.
static bool run_episodes(trial *self, gw_episode *const *episodes, int count, const gw_world *world,
                         gw_error *err) {
    int signal_count = world->layout->signal_count;
    int *phases = gw_alloc((size_t)count * signal_count, sizeof *phases, err);
    gw_driver driver = {
        .speaker = self->run->learner.speaker, .random = &(gw_random){0}, .tally = &self->answers};
    bool ok = phases != NULL;
    for (bool running = true; ok && running;) {
        ok = gw_drive(&driver, episodes, count, phases, err);
        running = false;
        for (int e = 0; ok && e < count; e++) {
            if (gw_episode_done(episodes[e])) continue;
            running = true;
            ok = gw_episode_advance_phases(episodes[e], phases + e * signal_count, err);
        }
        if (ok)
            gw_progress_report(&self->run->request->progress, "test",
                               gw_episode_observation(episodes[0])->time_s, world->traffic.duration_s, NULL);
    }
    free(phases);
    return ok;
}

static bool add_result(trial *self, gw_episode *episode, gw_error *err) {
    gw_metrics metrics;
    if (!gw_episode_metrics(episode, &metrics, err)) return false;
    self->trip_time_s += metrics.trip_time_s;
    self->queue += metrics.queue;
    self->benchmarks_figure_s +=
        metrics.conventions == GW_CONVENTIONS_RESCO ? metrics.resco.delay_s : metrics.libsignal.travel_time_s;
    return json_array_append_new(self->trip_times_s, json_real(metrics.trip_time_s)) == 0 ||
           gw_json_built(NULL, err);
}

static bool try_scenario(trial *self, const gw_scenario *scenario, gw_error *err) {
    gw_world world;
    gw_controller fallback = gw_fallback_controller();
    gw_episode *episodes[MAX_EPISODES] = {0};
    bool ok = gw_world_as_given(&world, self->run->request, scenario, err);
    int count = ok ? episodes_for(self, &world) : 0;
    gw_episode_def def = {.traffic = world.traffic, .fallback = &fallback};
    def.traffic.variation.jitter_s = fmax(def.traffic.variation.jitter_s, self->def->jitter_s);
    for (int e = 0; ok && e < count; e++) {
        def.traffic.seed = gw_random_next(&self->random);
        episodes[e] = gw_episode_create(scenario, world.layout, &def, err);
        ok = episodes[e] != NULL;
    }
    ok = ok && run_episodes(self, episodes, count, &world, err);
    for (int e = 0; e < count; e++) {
        ok = ok && add_result(self, episodes[e], err);
        gw_episode_destroy(episodes[e]);
    }
    gw_world_free(&world);
    return ok;
}

static json_t *trial_json(const trial *self) {
    gw_conventions conventions = self->run->request->protocol.conventions;
    bool of_resco = conventions == GW_CONVENTIONS_RESCO,
         of_benchmark = of_resco || conventions == GW_CONVENTIONS_LIBSIGNAL;
    double episodes = (double)json_array_size(self->trip_times_s), answers = fmax(self->answers.count, 1);
    return json_pack("{sf so* sf sf sf sO}", "trip_time_s", self->trip_time_s / episodes,
                     of_resco ? "resco_delay_s" : "libsignal_travel_time_s",
                     of_benchmark ? json_real(self->benchmarks_figure_s / episodes) : NULL, "queue",
                     self->queue / episodes, "valid", self->answers.valid / answers, "faithful",
                     self->answers.faithful / answers, EACH_KEY, self->trip_times_s);
}

json_t *gw_trial_run(const gw_language_run *run, const gw_oracletsc_def *def, gw_error *err) {
    trial self = {run, def, gw_round_random(run, GW_STREAM_TEST, 0), .trip_times_s = json_array()};
    bool ok = true;
    for (int c = 0; ok && c < run->request->scenario_count; c++)
        ok = try_scenario(&self, run->request->scenarios[c], err);
    json_t *result = ok ? gw_json_built(trial_json(&self), err) : NULL;
    json_decref(self.trip_times_s);
    return result;
}

json_t *gw_trial_means(json_t *trial_result) {
    json_t *means = json_copy(trial_result);
    (void)json_object_del(means, EACH_KEY);
    return means;
}

json_t *gw_trial_change(const json_t *before, const json_t *after, gw_error *err) {
    const json_t *old_times = json_object_get(before, EACH_KEY),
                 *new_times = json_object_get(after, EACH_KEY);
    int count = (int)json_array_size(new_times);
    double *changes_s = gw_alloc(count, sizeof *changes_s, err);
    if (!changes_s) return NULL;
    for (int i = 0; i < count; i++)
        changes_s[i] =
            json_number_value(json_array_get(new_times, i)) - json_number_value(json_array_get(old_times, i));
    gw_estimate change = gw_estimate_mean(changes_s, NULL, count);
    free(changes_s);
    return gw_json_built(json_pack("{si sf so so}", "episodes", count, "mean_s", change.mean, "margin_s",
                                   change.varies ? json_real(change.margin) : json_null(), "p",
                                   change.varies ? json_real(change.p) : json_null()),
                         err);
}
