// Group relative policy optimisation: sample a group of answers to each prompt, and move towards those that
// score above their group's mean.
#ifndef GW_TRAIN_GRPO_H
#define GW_TRAIN_GRPO_H

#include "train/cases.h"
#include "train/learner.h"
#include "train/policy_loss.h"
#include "train/teacher.h"

enum { GW_MAX_GROUP_SIZE = 256 };

typedef struct gw_grpo_step {
    const gw_cases *cases;
    int first, count;  // the cases of this step
    int group_size;
    double temperature;
    bool demand_faithful;
    gw_policy_loss_def loss;

    // A phase that the model has stopped sampling gets no gradient, and would stay red for good. So the warm
    // start's teacher proposes this many phases too, and one that scores above every sampled answer takes a
    // place in the group.
    int proposals;
    gw_teacher teacher;

    double learning_rate;
    gw_random *random;
} gw_grpo_step;

// Totals over steps. A zeroed struct is the start.
typedef struct gw_grpo_totals {
    gw_tally answers;
    int groups, taught_groups;  // a group whose answers all score alike teaches nothing
    int proposals_taken;
    double kl, tokens;  // over the answers of the groups that teach
} gw_grpo_totals;

// One optimiser step, or none if no group teaches. The model must have a reference (gw_lm_snapshot).
bool gw_grpo_train(gw_learner *learner, const gw_grpo_step *step, gw_grpo_totals *totals, gw_error *err);

#endif
