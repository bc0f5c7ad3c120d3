#include "train/cases.h"

#include <math.h>
#include <stdlib.h>

static bool make_room(gw_cases *cases, size_t needed, gw_error *err) {
    return gw_reserve(&cases->situations, &cases->situation_capacity, needed, sizeof(gw_situation), err) &&
           gw_reserve(&cases->scores, &cases->score_capacity, needed, sizeof(double *), err);
}

bool gw_cases_add(gw_cases *cases, const gw_observation *observation, int signal, gw_error *err) {
    if (!make_room(cases, (size_t)cases->count + 1, err)) return false;
    gw_situation *situation = &cases->situations[cases->count];
    if (!gw_situation_read(situation, observation, signal, &cases->arena, err)) return false;
    double *scores = gw_arena_alloc(&cases->arena, situation->phase_count, sizeof *scores, err);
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

// Fills sources[count] with the phases to show, and returns the green one's place. A longer list repeats
// red ones.
static int draw_phases(int *sources, const gw_situation *situation, int count, gw_random *random) {
    int reds[GW_MAX_PHASES], places[GW_MAX_PHASES], red_count = situation->phase_count - 1;
    gw_random_permutation(random, reds, red_count);
    gw_random_permutation(random, places, count);
    sources[places[0]] = situation->green_phase;
    for (int i = 1; i < count; i++) {
        int red = reds[(i - 1) % red_count];
        sources[places[i]] = red + (red >= situation->green_phase);
    }
    return places[0];
}

// As if every lane had more like it beside it.
static gw_phase_facts widened(gw_phase_facts facts, double factor) {
    for (int f = 0; f < GW_FACT_COUNT; f++) {
        if (gw_fact_is_sum(f)) facts.at[f] = gw_stated((int)lround(factor * facts.at[f]));
    }
    return facts;
}

bool gw_cases_vary(gw_cases *cases, double reshaped_share, gw_random *random, gw_error *err) {
    for (int i = 0; i < cases->count; i++) {
        gw_situation *situation = &cases->situations[i];
        int count = situation->phase_count, sources[GW_MAX_PHASES];
        double draw = gw_random_uniform(random), factor = 1;
        if (draw < reshaped_share / 2) {
            count = 2 + gw_random_below(random, GW_MOST_TAUGHT_PHASES - 1);
        } else if (draw < reshaped_share) {
            factor += 2 * gw_random_uniform(random);
        }
        gw_phase_facts *phases = gw_arena_alloc(&cases->arena, count, sizeof *phases, err);
        double *scores = gw_arena_alloc(&cases->arena, count, sizeof *scores, err);
        if (cases->arena.failed) return false;
        situation->green_phase = draw_phases(sources, situation, count, random);
        for (int p = 0; p < count; p++) {
            phases[p] = widened(situation->phases[sources[p]], factor);
            scores[p] = cases->scores[i][sources[p]];
        }
        situation->phase_count = count;
        situation->phases = phases;
        cases->scores[i] = scores;
    }
    return true;
}

bool gw_cases_carry(gw_cases *cases, gw_parcel *parcel, gw_error *err) {
    GW_PARCEL_VALUE(parcel, cases->count);
    if (!make_room(cases, cases->count, err)) return false;
    for (int i = 0; i < cases->count; i++) {
        gw_situation *situation = &cases->situations[i];
        GW_PARCEL_VALUE(parcel, *situation);
        if (!gw_parcel_check(parcel, err)) return false;
        gw_parcel_array(parcel, (void *)&situation->phases, situation->phase_count, sizeof(gw_phase_facts),
                        &cases->arena);
        gw_parcel_array(parcel, (void *)&cases->scores[i], situation->phase_count, sizeof(double),
                        &cases->arena);
    }
    return true;
}

void gw_cases_free(gw_cases *cases) {
    free(cases->situations);
    free(cases->scores);
    gw_arena_free(&cases->arena);
    *cases = (gw_cases){0};
}

void gw_scores_from_values(double *scores, const double *values, int count, gw_set allowed,
                           double temperature) {
    double best = values[gw_best_phase(values, allowed)], worst = best;
    for (int p = 0; p < count; p++) worst = fmin(worst, values[p]);
    // The softmax's divisor cancels in the stretch.
    double least = exp((worst - best) / temperature);
    for (int p = 0; p < count; p++) scores[p] = 0;
    GW_EACH(p, allowed)
    scores[p] = least < 1 ? (exp((values[p] - best) / temperature) - least) / (1 - least) : 1;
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
