// `train dglight`: a warm start on a plain rule, then rounds of collection and GRPO against a frozen critic.
#ifndef GW_TRAIN_DGLIGHT_TRAINER_H
#define GW_TRAIN_DGLIGHT_TRAINER_H

#include "train/trainer.h"

gw_trainer gw_train_dglight;

#endif
