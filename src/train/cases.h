// What a language model is trained and tested on: situations, each with a score for every phase.
#ifndef GW_TRAIN_CASES_H
#define GW_TRAIN_CASES_H

#include "base/parcel.h"
#include "base/random.h"
#include "control/language/speaker.h"

// A zeroed struct is an empty set.
typedef struct gw_cases {
    int count;
    gw_situation *situations;  // [count]
    double **scores;           // [count][phase_count] from 0 to 1; all 0 until they are set
    size_t situation_capacity, score_capacity;
    gw_arena arena;
} gw_cases;

bool gw_cases_add(gw_cases *cases, const gw_observation *observation, int signal, gw_error *err);
void gw_cases_shuffle(gw_cases *cases, gw_random *random);

// Puts each case's phases in random order, so that a model judges a phase by its line alone. A share of the
// cases also get another number of phases, up to GW_MOST_TAUGHT_PHASES, or wider roads, to prepare it for
// junctions unlike those that it trains on.
enum { GW_MOST_TAUGHT_PHASES = 16 };
bool gw_cases_vary(gw_cases *cases, double reshaped_share, gw_random *random, gw_error *err);

// The size of a batch that starts at case `first`.
static inline int gw_cases_batch(const gw_cases *cases, int first, int most) {
    return cases->count - first < most ? cases->count - first : most;
}

bool gw_cases_carry(gw_cases *cases, gw_parcel *parcel, gw_error *err);  // into an empty set
void gw_cases_free(gw_cases *cases);                                     // leaves it empty

// scores[count] = softmax(values / temperature), stretched to run from 0 to 1, or all 1 if the values are
// equal. Phases that are not `allowed` rank with the worst, and score 0.
void gw_scores_from_values(double *scores, const double *values, int count, gw_set allowed,
                           double temperature);

// Its phase's score, or 0 if it has no valid phase or, when that is demanded, no faithful explanation.
double gw_reply_score(const gw_reply *reply, const double *scores, bool demand_faithful);

// Running totals over replies.
typedef struct gw_tally {
    double count, score, valid, faithful;
} gw_tally;

void gw_tally_add(gw_tally *tally, const gw_reply *reply, double score);

// {"score", "valid", "faithful"} as means. NULL if out of memory.
json_t *gw_tally_json(const gw_tally *tally);

#endif
