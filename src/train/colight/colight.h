// `train colight`: deep Q-learning of Advanced-CoLight, in rounds of one episode and one fit.
#ifndef GW_TRAIN_COLIGHT_COLIGHT_H
#define GW_TRAIN_COLIGHT_COLIGHT_H

#include "train/trainer.h"

gw_trainer gw_train_colight;

// Refuses the settings and scenarios that gw_train_colight would refuse. It writes nothing.
bool gw_check_colight_request(const gw_train_def *def, gw_error *err);

#endif
