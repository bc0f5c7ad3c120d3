#include "control/replay/replay.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/replay/log_reader.h"
#include "control/rules.h"

#define ADVICE "give the scenario, options and settings of its summary.json"

// Which run of a comparison's log; "" for any.
typedef struct run_name {
    char scenario[GW_PATH_BYTES], controller[GW_PATH_BYTES];
} run_name;

const gw_setting gw_replay_settings[] = {
    GW_TEXT_SETTING(run_name, scenario),
    GW_TEXT_SETTING(run_name, controller),
    {0},
};

typedef struct replay {
    gw_controller controller;
    run_name wanted;
    uint64_t seed;
    gw_log_reader log;
} replay;

static bool is_of(const gw_logged_decision *logged, const run_name *name) {
    return (!name->scenario[0] || strcmp(logged->scenario, name->scenario) == 0) &&
           (!name->controller[0] || strcmp(logged->controller, name->controller) == 0);
}

static bool next_of_run(replay *self, const gw_logged_decision **logged, gw_error *err) {
    do {
        if (!gw_log_next(&self->log, logged, err)) return false;
    } while (*logged && !((*logged)->seed == self->seed && is_of(*logged, &self->wanted)));
    return true;
}

// ---- Deciding ----

// The guard is offered the choice again and, if it overrules that, prefers what it took before.
static bool repeat(gw_decision *decision, const gw_logged_decision *logged, const gw_signal *signal,
                   gw_error *err) {
    int chosen = gw_signal_find_phase(signal, logged->chosen, strlen(logged->chosen));
    int shown = gw_signal_find_phase(signal, logged->phase, strlen(logged->phase));
    if (chosen == GW_NONE || shown == GW_NONE) {
        return gw_fail(err, GW_BAD_INPUT, "the junction has no phase \"%.100s\"; " ADVICE,
                       chosen == GW_NONE ? logged->chosen : logged->phase);
    }
    if (json_is_boolean(logged->faithful))
        decision->faithfulness = json_is_true(logged->faithful) ? GW_FAITHFUL : GW_UNFAITHFUL;
    if (logged->fell_back) return true;
    for (int p = 0; p < signal->phase_count; p++) decision->scores[p] = p == chosen ? 2 : p == shown;
    gw_decide_by_scores(decision, signal->phase_count);
    return true;
}

static void repeat_words(gw_decision *decision, const gw_logged_decision *logged) {
    gw_text_add(&decision->reason, logged->reason);
    if (!logged->prompt) return;
    gw_text_add_bytes(&decision->prompt, json_string_value(logged->prompt),
                      json_string_length(logged->prompt));
    gw_text_add_bytes(&decision->answer, json_string_value(logged->answer),
                      json_string_length(logged->answer));
}

static bool decide(gw_controller *controller, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    replay *self = (replay *)controller;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        const gw_signal *signal = &observation->layout->signals[s];
        const gw_logged_decision *logged;
        if (!next_of_run(self, &logged, err)) return false;
        if (!logged) {
            return gw_fail(err, GW_BAD_INPUT, "%s: it ends before junction \"%s\" is asked at %g s; " ADVICE,
                           self->log.path.text, signal->name, observation->time_s);
        }
        if (fabs(logged->time_s - observation->time_s) > 1e-6 ||
            strcmp(logged->junction, signal->name) != 0) {
            gw_error_set(
                err, GW_BAD_INPUT,
                "it is for junction \"%.200s\" at %g s, but this run asks \"%.200s\" at %g s; " ADVICE,
                logged->junction, logged->time_s, signal->name, observation->time_s);
            return gw_log_locate(&self->log, err);
        }
        if (!repeat(&decisions[s], logged, signal, err)) return gw_log_locate(&self->log, err);
        if (explain) repeat_words(&decisions[s], logged);
    }
    return true;
}

// ---- Starting ----

static bool check_replayable(const char *spec, gw_error *err) {
    gw_error unknown;  // such as a caller's own controller
    const gw_controller_kind *kind = gw_controller_find(spec, &unknown);
    bool keeps_own_clock = kind && kind->takes_plan && strchr(spec, ':');
    return !keeps_own_clock ||
           gw_fail(err, GW_BAD_INPUT, "%.200s keeps its own clock, so run that plan again instead", spec);
}

// Reads the whole log, so that a fault in it does not surface late, and names the one run that is meant.
static bool find_run(replay *self, gw_error *err) {
    const gw_logged_decision *logged;
    if (!next_of_run(self, &logged, err)) return false;
    if (!self->log.line) return gw_fail(err, GW_BAD_INPUT, "%s: it holds no decisions", self->log.path.text);
    if (!logged) {
        return gw_fail(err, GW_BAD_INPUT, "%s: it has no such run with seed %" PRIu64 "; " ADVICE,
                       self->log.path.text, self->seed);
    }
    if (!check_replayable(logged->controller, err)) return gw_log_locate(&self->log, err);
    run_name found;
    (void)snprintf(found.scenario, sizeof found.scenario, "%s", logged->scenario);
    (void)snprintf(found.controller, sizeof found.controller, "%s", logged->controller);
    self->controller.uses_language = logged->prompt != NULL;
    while (logged && is_of(logged, &found)) {
        if (!next_of_run(self, &logged, err)) return false;
    }
    return !logged ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: it holds several runs, such as %.200s on %.200s and %.200s on %.200s; name one with "
                   "replay.controller and replay.scenario in --config",
                   self->log.path.text, found.controller, found.scenario, logged->controller,
                   logged->scenario);
}

static void destroy(gw_controller *controller) {
    gw_log_close(&((replay *)controller)->log);
    free(controller);
}

gw_controller *gw_replay_controller_create(const gw_controller_def *def, gw_error *err) {
    replay *self = gw_rule_create(sizeof *self, decide, err);
    if (!self) return NULL;
    self->controller.destroy = destroy;
    self->seed = def->seed;
    if (!gw_rule_configure(&self->controller, &self->wanted, gw_replay_settings, def->config,
                           GW_REPLAY_SECTION, err))
        return NULL;
    bool ok = gw_log_open(&self->log, def->model, err) && find_run(self, err);
    gw_log_close(&self->log);
    if (ok && gw_log_open(&self->log, def->model, err)) return &self->controller;
    gw_controller_destroy(&self->controller);
    return NULL;
}
