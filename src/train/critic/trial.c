#include "train/critic/trial.h"

#include "control/registry.h"
#include "episode/episode.h"

// A lock is rare, so it takes several runs to meet one.
enum { PROTECTING_RUNS = 8 };

typedef struct tester {
    gw_controller controller;
    const gw_critic_model *model;
    gw_critic_pass pass;
} tester;

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)explain, (void)err;
    tester *test = (tester *)self;
    gw_critic_model_decide(test->model, &test->pass, observation, decisions);
    return true;
}

static bool run(gw_metrics *metrics, const gw_critic_model *model, const gw_scenario *scenario,
                const gw_layout *layout, gw_traffic_def traffic, gw_error *err) {
    tester test = {.controller.decide = decide, .model = model};
    gw_controller fallback = gw_fallback_controller();
    gw_episode_def def = {.traffic = traffic, .fallback = &fallback};
    gw_episode *episode = gw_episode_create(scenario, layout, &def, err);
    bool ok = episode && gw_critic_pass_init(&test.pass, layout, err) &&
              gw_episode_run(episode, &test.controller, NULL, err) &&
              gw_episode_metrics(episode, metrics, err);
    gw_critic_pass_free(&test.pass);
    gw_episode_destroy(episode);
    return ok;
}

bool gw_critic_trial(gw_metrics *metrics, const gw_critic_model *model, const gw_scenario *scenario,
                     const gw_train_def *request, gw_error *err) {
    gw_layout *layout = gw_layout_create(scenario, &request->protocol, err);
    bool ok = layout && run(metrics, model, scenario, layout, request->traffic, err);
    gw_layout_destroy(layout);
    return ok;
}

static bool has_short_lefts(const gw_layout *layout) {
    for (int s = 0; s < layout->signal_count; s++) {
        if (gw_short_left_lanes(&layout->signals[s])) return true;
    }
    return false;
}

// Adds to delays_s[2], without protecting and with.
static bool try_both_ways(double *delays_s, gw_critic_model *model, const gw_scenario *scenario,
                          const gw_train_def *request, gw_error *err) {
    gw_layout *layout = gw_layout_create(scenario, &request->protocol, err);
    bool ok = layout != NULL;
    int runs = ok && has_short_lefts(layout) ? PROTECTING_RUNS : 0;
    gw_random random = gw_random_stream(request->traffic.seed, 0);
    gw_traffic_def traffic = request->traffic;
    for (int r = 0; ok && r < runs; r++) {
        gw_progress_report(&request->progress, "trying protected lefts", r, runs, NULL);
        traffic.seed = gw_random_next(&random);
        for (int protect = 0; ok && protect < 2; protect++) {
            gw_metrics metrics;
            model->cautions.protect_short_lefts = protect;
            ok = run(&metrics, model, scenario, layout, traffic, err);
            if (ok) delays_s[protect] += metrics.delay_s;
        }
    }
    gw_layout_destroy(layout);
    return ok;
}

bool gw_critic_try_protecting(gw_critic_model *model, const gw_train_def *request, gw_error *err) {
    double delays_s[2] = {0};
    for (int i = 0; i < request->scenario_count; i++) {
        if (!try_both_ways(delays_s, model, request->scenarios[i], request, err)) return false;
    }
    model->cautions.protect_short_lefts = delays_s[1] < delays_s[0];
    return true;
}
