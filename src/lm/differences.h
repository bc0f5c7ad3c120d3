// Whether a whole training step on a device gives what it gives on the CPU.
#ifndef GW_LM_DIFFERENCES_H
#define GW_LM_DIFFERENCES_H

#include "nn/differences.h"

// Samples, scores, goes backward and steps, with small random models: one through LoRA, and one trained
// whole. False only if that could not be done.
bool gw_lm_compare_training(gw_differences *differences, const gw_compute_def *compute, gw_error *err);

#endif
