#include "train/held_out.h"

#include <math.h>

#include "base/json.h"

enum { BATCH_CASES = 32 };

static bool test_cases(gw_speaker *speaker, const gw_cases *cases, const gw_progress *progress,
                       gw_tally *tally, json_t *scores, gw_error *err) {
    for (int first = 0; first < cases->count; first += BATCH_CASES) {
        int count = gw_cases_batch(cases, first, BATCH_CASES);
        gw_questions questions = {.situations = cases->situations + first, .count = count, .answers_each = 1};
        const gw_reply *replies = gw_speaker_ask(speaker, &questions, err);
        if (!replies) return false;
        for (int i = 0; i < count; i++) {
            double score = gw_reply_score(&replies[i], cases->scores[first + i], false);
            gw_tally_add(tally, &replies[i], score);
            if (json_array_append_new(scores, json_real(score)) != 0) return gw_json_built(NULL, err);
        }
        gw_progress_report(progress, "held-out test", first + count, cases->count, NULL);
        if (!gw_progress_check(progress, err)) return false;
    }
    return true;
}

json_t *gw_held_out_test(gw_speaker *speaker, const gw_cases *cases, const gw_progress *progress,
                         gw_error *err) {
    gw_tally tally = {0};
    json_t *scores = json_array();
    if (!test_cases(speaker, cases, progress, &tally, scores, err)) {
        json_decref(scores);
        return NULL;
    }
    json_t *result = gw_tally_json(&tally);
    if (gw_json_set(result, "scores", scores, err)) return result;
    json_decref(result);
    return NULL;
}

json_t *gw_held_out_gain(const json_t *before, const json_t *after) {
    const json_t *old_scores = json_object_get(before, "scores"),
                 *new_scores = json_object_get(after, "scores");
    size_t count = json_array_size(new_scores);
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double gain = json_number_value(json_array_get(new_scores, i)) -
                      json_number_value(json_array_get(old_scores, i));
        double surprise = gain - mean;
        mean += surprise / (double)(i + 1);
        squares += surprise * (gain - mean);
    }
    double standard_error = count > 1 ? sqrt(squares / (double)(count - 1) / (double)count) : 0;
    return json_pack("{sf sf}", "mean", mean, "standard_error", standard_error);
}
