#include "control/language/voting.h"

static const char *const execution_names[] = {"likeliest", "majority", "first", NULL};

const gw_setting gw_voting_settings[] = {
    GW_INT_SETTING(gw_voting_def, answers, 0, GW_MAX_VOTES),
    GW_REAL_SETTING(gw_voting_def, temperature, 0.01, 10),
    GW_CHOICE_SETTING(gw_voting_def, execute, execution_names),
    {0},
};

gw_voting_def gw_default_voting_def(void) {
    return (gw_voting_def){.answers = 8, .temperature = 1, .execute = GW_EXECUTE_LIKELIEST};
}

int gw_votes_for(int phase, const gw_reply *replies, int count) {
    int votes = 0;
    for (int i = 0; phase != GW_NONE && i < count; i++) votes += replies[i].phase == phase;
    return votes;
}

const gw_reply *gw_faithful_reply(int phase, const gw_reply *replies, int count) {
    for (const gw_reply *reply = replies; reply < replies + count; reply++) {
        if (reply->phase == phase && reply->faithfulness == GW_FAITHFUL) return reply;
    }
    return NULL;
}

const gw_reply *gw_majority_reply(const gw_reply *replies, int count) {
    const gw_reply *best = replies;
    for (const gw_reply *reply = replies + 1; reply < replies + count; reply++) {
        if (gw_votes_for(reply->phase, replies, count) > gw_votes_for(best->phase, replies, count))
            best = reply;
    }
    return best;
}
