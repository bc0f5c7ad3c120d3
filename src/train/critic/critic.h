// `train critic`: policy iteration, in rounds of many episodes with rollouts and one fit.
#ifndef GW_TRAIN_CRITIC_CRITIC_H
#define GW_TRAIN_CRITIC_CRITIC_H

#include "train/trainer.h"

gw_trainer gw_train_critic;

// Refuses the settings and scenarios that gw_train_critic would refuse. It writes nothing.
bool gw_check_critic_request(const gw_train_def *def, gw_error *err);

#endif
