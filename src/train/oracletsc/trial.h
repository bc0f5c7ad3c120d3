// Tests the model on whole episodes that training never meets, in which its likeliest answers run every
// signal.
#ifndef GW_TRAIN_ORACLETSC_TRIAL_H
#define GW_TRAIN_ORACLETSC_TRIAL_H

#include "train/oracletsc/settings.h"

// Every call on a run meets the same episodes: as many as give about `test_decisions`, and at least one of
// each scenario. Returns {"trip_time_s", "queue", "valid", "faithful"} and any benchmark's own figure as
// means, with "trip_times_s", one per episode.
json_t *gw_trial_run(const gw_language_run *run, const gw_oracletsc_def *def, gw_error *err);

// A trial without its list. NULL if out of memory.
json_t *gw_trial_means(json_t *trial_result);

// The paired test of two trials' trip times: {"episodes", "mean_s", "margin_s", "p"}, the last two null if
// the differences do not vary.
json_t *gw_trial_change(const json_t *before, const json_t *after, gw_error *err);

#endif
