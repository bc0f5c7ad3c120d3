// `train ranker`: teaches a language model to label generated areas as the thresholds do.
#ifndef GW_TRAIN_RANKER_TRAINER_H
#define GW_TRAIN_RANKER_TRAINER_H

#include "base/settings.h"
#include "train/trainer.h"

extern const gw_setting gw_ranker_training_settings[];  // the "ranker" section of a config

gw_trainer gw_train_ranker;

#endif
