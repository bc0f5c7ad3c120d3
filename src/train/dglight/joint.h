// JS-GRPO's scorer, which needs no critic. Sampled answers are lined up as joint actions, each is run in a
// copy of the episode, and a phase's value at a signal is the mean return of those that chose it there.
#ifndef GW_TRAIN_DGLIGHT_JOINT_H
#define GW_TRAIN_DGLIGHT_JOINT_H

#include "base/settings.h"
#include "train/driver.h"

typedef enum gw_joint_cost { GW_JOINT_QUEUE, GW_JOINT_PRESSURE } gw_joint_cost;

typedef struct gw_joint_def {
    int actions;
    int horizon;      // in decision intervals
    double discount;  // over one of those
    gw_joint_cost cost;
    double own_weight, neighbour_weight, network_weight;
} gw_joint_def;

gw_joint_def gw_default_joint_def(void);
extern const gw_setting gw_joint_settings[];  // the "simulation" section of a config

typedef struct gw_joint gw_joint;

// For episodes made from the same scenario, layout and def. All but `episode_def` must outlive it.
gw_joint *gw_joint_create(const gw_joint_def *def, const gw_scenario *scenario, const gw_layout *layout,
                          const gw_episode_def *episode_def, gw_error *err);
void gw_joint_destroy(gw_joint *joint);  // NULL is fine

// Samples the joint actions, and what follows each, from the driver.
bool gw_joint_evaluate(gw_joint *joint, const gw_episode *episode, const gw_driver *driver, gw_error *err);

// values[phase_count] of a signal that was asked. A phase that no action chose ranks with the worst.
void gw_joint_values(double *values, const gw_joint *joint, int signal);

// The reward for the state that a step leads to.
double gw_joint_reward(const gw_joint_def *def, const gw_observation *observation);

#endif
