// Epsilon-greedy choices, with a chance of a random one that falls round by round.
#ifndef GW_TRAIN_DQN_EXPLORATION_H
#define GW_TRAIN_DQN_EXPLORATION_H

#include <math.h>

#include "base/random.h"
#include "base/settings.h"
#include "episode/controller.h"

typedef struct gw_epsilon_def {
    double first, decay, least;
} gw_epsilon_def;

// Rows for the table of a def that has a member `epsilon`.
// clang-format off
#define GW_EPSILON_SETTINGS(def)                                                \
    {"epsilon", offsetof(def, epsilon.first), GW_SETTING_REAL, 0, 1, NULL},       \
    {"epsilon_decay", offsetof(def, epsilon.decay), GW_SETTING_REAL, 0, 1, NULL}, \
    {"min_epsilon", offsetof(def, epsilon.least), GW_SETTING_REAL, 0, 1, NULL}
// clang-format on

static inline double gw_epsilon_at(const gw_epsilon_def *def, int round) {
    return fmax(def->first * pow(def->decay, round), def->least);
}

// Chooses by the scores already in `decision` or, with a chance of `epsilon`, at random.
static inline void gw_decide_exploring(gw_decision *decision, int phase_count, double epsilon,
                                       gw_random *random) {
    decision->has_scores = true;
    decision->phase = gw_random_uniform(random) < epsilon
                          ? gw_random_below(random, phase_count)
                          : gw_best_phase(decision->scores, gw_set_below(phase_count));
}

#endif
