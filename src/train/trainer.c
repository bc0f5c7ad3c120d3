#include "train/trainer.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "episode/episode.h"
#include "train/colight/colight.h"
#include "train/critic/critic.h"
#include "train/ddr/ddr.h"
#include "train/dglight/trainer.h"
#include "train/oracletsc/trainer.h"
#include "train/ranker/trainer.h"

static const gw_train_method methods[] = {
    {.name = "colight", .train = gw_train_colight},
    {.name = "critic", .train = gw_train_critic, .takes_base = true},
    {.name = "dglight", .train = gw_train_dglight, .takes_base = true, .takes_critic = true},
    {.name = "oracletsc", .train = gw_train_oracletsc, .takes_base = true},
    {.name = "ddr", .train = gw_train_ddr},
    {.name = "ranker", .train = gw_train_ranker, .takes_base = true, .needs_no_scenario = true},
};

gw_train_def gw_default_train_def(void) {
    gw_train_def def = {.traffic = gw_default_traffic_def(), .threads = 1};
    gw_error unused;
    (void)gw_protocol_find(&def.protocol, GW_DEFAULT_PROTOCOL, &unused);
    return def;
}

static bool time_last_trip(double *end_s, const gw_scenario *scenario, const gw_train_def *def,
                           gw_error *err) {
    gw_episode_def plan = {.traffic = def->traffic, .follow_plan = true};
    plan.traffic.open_ended = true;
    gw_layout *layout = gw_layout_create(scenario, &def->protocol, err);
    gw_episode *episode = layout ? gw_episode_create(scenario, layout, &plan, err) : NULL;
    bool ok = episode && gw_episode_run(episode, &(gw_controller){0}, NULL, err);
    if (ok) *end_s = gw_episode_observation(episode)->time_s;
    gw_episode_destroy(episode);
    gw_layout_destroy(layout);
    return ok;
}

bool gw_train_fit_duration(gw_train_def *def, gw_error *err) {
    double shortest_s = def->traffic.duration_s;
    for (int i = 0; i < def->scenario_count; i++) {
        const gw_scenario *scenario = def->scenarios[i];
        double own_s = gw_scenario_duration_s(scenario, def->traffic.duration_s, false);
        if (gw_scenario_is_open_ended(scenario, false) && !time_last_trip(&own_s, scenario, def, err))
            return false;
        if (i == 0 || own_s < shortest_s) shortest_s = own_s;
    }
    def->traffic.duration_s = shortest_s;
    return true;
}

static bool refuse_name(const char *name, gw_error *err) {
    gw_text names = {0};
    for (size_t i = 0; i < GW_COUNT(methods); i++)
        gw_text_addf(&names, "%s%s", i ? ", " : "", methods[i].name);
    gw_error_set(err, GW_BAD_USAGE, "the training method \"%.100s\" is unknown%s; use one of: %s", name,
                 gw_suggest(name, gw_text_string(&names)).text, gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static bool check_options(const gw_train_method *method, const gw_train_def *def, gw_error *err) {
    const char *unused = NULL;
    if (def->critic && !method->takes_critic) unused = "--critic";
    if (def->base && !method->takes_base) unused = "--base";
    if (!gw_sensing_is_perfect(&def->traffic.sensing) && method->needs_no_scenario) unused = "--sensing";
    if (unused)
        return gw_fail(err, GW_BAD_USAGE, "train %s does not use %s; leave it out", method->name, unused);
    return def->out || gw_fail(err, GW_BAD_USAGE, "train needs --out DIR, the folder for the model");
}

const gw_train_method *gw_train_method_find(const char *name, const gw_train_def *def, gw_error *err) {
    const gw_train_method *method = NULL;
    for (size_t i = 0; i < GW_COUNT(methods); i++) {
        if (strcmp(methods[i].name, name) == 0) method = &methods[i];
    }
    bool ok = method ? check_options(method, def, err) : refuse_name(name, err);
    return ok ? method : NULL;
}

// Each rank steps its own copy of the model, and the copies stay equal only if all round alike.
static bool check_processors(gw_ranks *ranks, gw_error *err) {
    uint64_t vectors = 0;
#ifdef __x86_64__
    vectors = (__builtin_cpu_supports("avx2") != 0) + (__builtin_cpu_supports("avx512f") != 0);
#endif
    return gw_ranks_agree(ranks, vectors) ||
           gw_fail(
               err, GW_UNSUPPORTED,
               "its processor has other vector instructions than rank 0's; train on machines of one kind");
}

json_t *gw_train(const char *method, const gw_train_def *def, gw_error *err) {
    const gw_train_method *found = gw_train_method_find(method, def, err);
    if (!found || !check_processors(def->ranks, err)) return NULL;
    if (def->scenario_count < 1 && !found->needs_no_scenario) {
        gw_error_set(err, GW_BAD_USAGE, "train needs a SCENARIO to learn from, such as grid:4x4");
        return NULL;
    }
    double started_s = gw_clock_s();
    json_t *summary = found->train(def, err);
    if (!summary) return NULL;
    if (gw_json_set(summary, "timing", json_pack("{s:f}", "train_s", gw_clock_s() - started_s), err)) {
        return summary;
    }
    json_decref(summary);
    return NULL;
}
