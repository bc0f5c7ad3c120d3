// `train critic`: policy iteration, in rounds of many episodes with rollouts and one fit.
#ifndef GW_TRAIN_CRITIC_CRITIC_H
#define GW_TRAIN_CRITIC_CRITIC_H

#include "train/trainer.h"

gw_trainer gw_train_critic;

#endif
