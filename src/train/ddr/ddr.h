// `train ddr`: deep Q-learning of the LSTM network, from a circular replay of sequences.
#ifndef GW_TRAIN_DDR_DDR_H
#define GW_TRAIN_DDR_DDR_H

#include "train/trainer.h"

gw_trainer gw_train_ddr;

#endif
