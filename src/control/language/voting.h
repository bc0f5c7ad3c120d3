// Several sampled answers to one prompt, counted by the phase that they name.
#ifndef GW_CONTROL_LANGUAGE_VOTING_H
#define GW_CONTROL_LANGUAGE_VOTING_H

#include "control/language/speaker.h"

enum { GW_MAX_VOTES = 256 };

// Which answer is carried out.
typedef enum gw_execution {
    GW_EXECUTE_LIKELIEST,  // one more, decoded at lm.temperature
    GW_EXECUTE_MAJORITY,
    GW_EXECUTE_FIRST,
} gw_execution;

typedef struct gw_voting_def {
    int answers;  // 0 for none, and so no confidence
    double temperature;
    gw_execution execute;
} gw_voting_def;

gw_voting_def gw_default_voting_def(void);
extern const gw_setting gw_voting_settings[];  // the "voting" section of a config

// How many of replies[count] name `phase`. Invalid answers agree with none, not even each other.
int gw_votes_for(int phase, const gw_reply *replies, int count);

// The earliest faithful one for `phase`, or NULL.
const gw_reply *gw_faithful_reply(int phase, const gw_reply *replies, int count);

// The earliest reply for a phase with the most votes.
const gw_reply *gw_majority_reply(const gw_reply *replies, int count);

#endif
