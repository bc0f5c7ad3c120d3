// `random`: every phase is equally likely, whatever the traffic.
#include "base/random.h"
#include "control/rules.h"

enum { CHOICE_STREAM = 0x70686173 };  // apart from the streams that vary the demand

typedef struct random_rule {
    gw_controller controller;
    gw_random random;
} random_rule;

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    random_rule *rule = (random_rule *)self;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        const gw_signal *signal = &observation->layout->signals[s];
        gw_decision *decision = &decisions[s];
        for (int p = 0; p < signal->phase_count; p++) decision->scores[p] = gw_random_uniform(&rule->random);
        gw_decide_by_scores(decision, signal->phase_count);
        if (explain)
            gw_text_addf(&decision->reason, "%s was drawn at random.", signal->phases[decision->phase].name);
    }
    return true;
}

gw_controller *gw_random_controller_create(const gw_controller_def *def, gw_error *err) {
    random_rule *rule = gw_rule_create(sizeof *rule, decide, err);
    if (!rule) return NULL;
    rule->random = gw_random_stream(def->seed, CHOICE_STREAM);
    return &rule->controller;
}
