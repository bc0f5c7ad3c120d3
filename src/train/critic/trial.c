#include "train/critic/trial.h"

#include "base/spread.h"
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

// Task 2n is a run without protecting, and 2n + 1 the same run with.
typedef struct contest {
    const gw_critic_model *model;
    const gw_scenario *scenario;
    const gw_layout *layout;
    const gw_train_def *request;
    double delays_s[2 * PROTECTING_RUNS];
} contest;

static bool try_one_way(void *context, int task, gw_error *err) {
    contest *self = context;
    gw_critic_model model = *self->model;
    model.cautions.protect_short_lefts = task % 2;
    gw_traffic_def traffic = self->request->traffic;
    gw_random random = gw_random_stream(traffic.seed, 0);
    for (int r = 0; r <= task / 2; r++) traffic.seed = gw_random_next(&random);
    gw_metrics metrics;
    if (!run(&metrics, &model, self->scenario, self->layout, traffic, err)) return false;
    self->delays_s[task] = metrics.delay_s;
    return true;
}

static bool carry_delay(void *context, int task, gw_parcel *parcel, gw_error *err) {
    (void)err;
    GW_PARCEL_VALUE(parcel, ((contest *)context)->delays_s[task]);
    return true;
}

// Adds to delays_s[2], without protecting and with.
static bool try_both_ways(double *delays_s, const gw_critic_model *model, const gw_scenario *scenario,
                          const gw_train_def *request, gw_error *err) {
    gw_layout *layout = gw_layout_create(scenario, &request->protocol, err);
    if (!layout) return false;
    contest self = {model, scenario, layout, .request = request};
    gw_spread_def def = {.task_count = has_short_lefts(layout) ? 2 * PROTECTING_RUNS : 0,
                         .threads = request->threads,
                         .ranks = request->ranks,
                         .context = &self,
                         .work = try_one_way,
                         .carry = carry_delay,
                         .to_all = true,
                         .progress = &request->progress,
                         .stage = "trying protected lefts"};
    bool ok = gw_spread(&def, err);
    for (int task = 0; task < def.task_count; task++) delays_s[task % 2] += self.delays_s[task];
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
