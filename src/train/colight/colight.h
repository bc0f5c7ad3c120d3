// `train colight`: deep Q-learning of Advanced-CoLight, in rounds of one episode and one fit.
#ifndef GW_TRAIN_COLIGHT_COLIGHT_H
#define GW_TRAIN_COLIGHT_COLIGHT_H

#include "train/trainer.h"

gw_trainer gw_train_colight;

#endif
