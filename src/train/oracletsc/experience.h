// A round's experience. A *stream* is one signal's decisions in a row, and then the state that they led to.
#ifndef GW_TRAIN_ORACLETSC_EXPERIENCE_H
#define GW_TRAIN_ORACLETSC_EXPERIENCE_H

#include "control/language/situation.h"
#include "lm/pass.h"

typedef struct gw_step {
    gw_situation situation;  // as the model saw it, with its phases in random order
    int next;                // a later step; GW_NONE ends a stream, and is no decision

    // The prompt, and those tokens of the executed answer that chose its phase.
    gw_lm_example choice;
    const float *sampled_log_probs;  // [choice.answer_count]
    int phase;                       // of `situation`, or GW_NONE for an invalid answer
    bool faithful;
    double agreement;      // the share of the group that names the phase
    double answer_reward;  // R_answer, before its gate

    // Until the next step.
    double elapsed_s;
    double
        intervals;  // that time in decision intervals, each discounted; 1 where signals are asked on a clock
    double fall;    // R_env: the fall in the signal's queue, with each moment's part discounted

    // Worked out once the streams have ended.
    float *reference_log_probs;  // [choice.answer_count]
    double reward, value, advantage;
} gw_step;

// A zeroed struct is empty.
typedef struct gw_experience {
    int count;
    gw_step *steps;  // [count]
    size_t capacity;
    gw_arena arena;
} gw_experience;

static inline bool gw_is_decision(const gw_step *step) {
    return step->next != GW_NONE;
}

#endif
