// `train oracletsc`: a warm start, then PPO on the queues that the model's own decisions leave.
#ifndef GW_TRAIN_ORACLETSC_TRAINER_H
#define GW_TRAIN_ORACLETSC_TRAINER_H

#include "train/trainer.h"

gw_trainer gw_train_oracletsc;

#endif
