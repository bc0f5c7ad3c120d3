// OracleTSC's reward, R = (R_env - H) + w * R_answer, and the advantages that follow from it.
#ifndef GW_TRAIN_ORACLETSC_REWARD_H
#define GW_TRAIN_ORACLETSC_REWARD_H

#include "train/oracletsc/experience.h"
#include "train/oracletsc/settings.h"

// What a factor that is given for 10 s comes to over `elapsed_s`.
double gw_decay(double factor, double elapsed_s);

// softmax(votes / temperature) over all the signal's phases, at the phase of replies[0]; 0 if it has none.
double gw_answer_reward(const gw_reply *replies, int count, int phase_count, double temperature);

// `hurdle` is for one decision interval, so that a signal gains nothing by being asked less often.
bool gw_clears_hurdle(const gw_step *step, double hurdle);
double gw_step_reward(const gw_step *step, const gw_oracletsc_def *def, double hurdle);

// That quantile of the decisions' falls in an interval. At a quiet signal it is no fall at all, and then the
// median of those that are stands in; 0 if there are none.
bool gw_hurdle_from(double *hurdle, const gw_experience *experience, double quantile, gw_error *err);

// Generalised advantage estimation, from the steps' rewards and values. A stream's end has an advantage of 0.
void gw_estimate_advantages(gw_experience *experience, double discount, double lambda);

// To a mean of 0 and a deviation of 1 over the decisions.
void gw_normalise_advantages(gw_experience *experience);

#endif
