// The small Llama that is trained from scratch when no base is given, with a tokenizer of its own.
#ifndef GW_TRAIN_NEW_MODEL_H
#define GW_TRAIN_NEW_MODEL_H

#include "train/learner.h"

gw_speaker *gw_new_model(const gw_learner_def *def, const gw_learner_source *source, gw_error *err);

#endif
