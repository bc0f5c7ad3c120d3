#include "train/cases.h"

#include <math.h>
#include <stdlib.h>

bool gw_cases_add(gw_cases *cases, const gw_observation *observation, int signal, gw_error *err) {
    size_t needed = (size_t)cases->count + 1;
    if (!gw_reserve(&cases->situations, &cases->situation_capacity, needed, sizeof(gw_situation), err) ||
        !gw_reserve(&cases->scores, &cases->score_capacity, needed, sizeof(double *), err)) {
        return false;
    }
    gw_situation *situation = &cases->situations[cases->count];
    if (!gw_situation_read(situation, observation, signal, &cases->arena, err)) return false;
    double *scores = gw_arena_alloc(&cases->arena, situation->signal->phase_count, sizeof *scores, err);
    if (!scores) return false;
    cases->scores[cases->count++] = scores;
    return true;
}

void gw_cases_shuffle(gw_cases *cases, gw_random *random) {
    for (int i = cases->count - 1; i > 0; i--) {
        int j = gw_random_below(random, i + 1);
        gw_situation situation = cases->situations[i];
        double *scores = cases->scores[i];
        cases->situations[i] = cases->situations[j];
        cases->scores[i] = cases->scores[j];
        cases->situations[j] = situation;
        cases->scores[j] = scores;
    }
}

void gw_cases_free(gw_cases *cases) {
    free(cases->situations);
    free(cases->scores);
    gw_arena_free(&cases->arena);
    *cases = (gw_cases){0};
}

void gw_scores_from_values(double *scores, const double *values, int count, double temperature) {
    double best = values[0], worst = values[0];
    for (int p = 1; p < count; p++) {
        best = fmax(best, values[p]);
        worst = fmin(worst, values[p]);
    }
    // The softmax's divisor cancels in the stretch.
    double least = exp((worst - best) / temperature);
    for (int p = 0; p < count; p++) {
        scores[p] = least < 1 ? (exp((values[p] - best) / temperature) - least) / (1 - least) : 1;
    }
}

double gw_reply_score(const gw_reply *reply, const double *scores, bool demand_faithful) {
    if (reply->phase == GW_NONE || (demand_faithful && reply->faithfulness != GW_FAITHFUL)) return 0;
    return scores[reply->phase];
}

void gw_tally_add(gw_tally *tally, const gw_reply *reply, double score) {
    tally->count++;
    tally->score += score;
    tally->valid += reply->phase != GW_NONE;
    tally->faithful += reply->faithfulness == GW_FAITHFUL;
}

json_t *gw_tally_json(const gw_tally *tally) {
    double count = fmax(tally->count, 1);
    return json_pack("{sf sf sf}", "score", tally->score / count, "valid", tally->valid / count, "faithful",
                     tally->faithful / count);
}
