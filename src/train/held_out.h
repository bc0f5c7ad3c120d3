// Tests a language model on cases that it is never trained on.
#ifndef GW_TRAIN_HELD_OUT_H
#define GW_TRAIN_HELD_OUT_H

#include "base/progress.h"
#include "train/cases.h"

// Takes the likeliest answer to each case, as the controller does. Returns {"score", "valid", "faithful"}
// as means, with "scores", one per case. A score is the chosen phase's, whether the reason is faithful or
// not.
json_t *gw_held_out_test(gw_speaker *speaker, const gw_cases *cases, const gw_progress *progress,
                         gw_error *err);

// {"mean", "standard_error"} of the gain in score from one such test to another, case by case.
// NULL if out of memory.
json_t *gw_held_out_gain(const json_t *before, const json_t *after);

#endif
