#include "control/ranking/ranking.h"

#include <stdlib.h>

#include "base/json.h"

const char *const gw_priority_names[] = {"low", "medium", "high", NULL};
const char *const gw_ranked_by_names[] = {"thresholds", "model", "fallback"};

struct gw_ranker {
    gw_ranking_def def;
    gw_ranking_counts counts;
};

gw_priority gw_threshold_priority(const gw_area *area, const gw_ranking_def *def) {
    double ratio = gw_area_volume_over_capacity(area);
    if (ratio >= def->high_from) return GW_PRIORITY_HIGH;
    return ratio >= def->medium_from ? GW_PRIORITY_MEDIUM : GW_PRIORITY_LOW;
}

gw_ranker *gw_ranker_create(const json_t *config, int threads, gw_error *err) {
    (void)threads;
    gw_ranker *ranker = gw_alloc(1, sizeof *ranker, err);
    if (!ranker || gw_ranking_read(&ranker->def, config, err)) return ranker;
    gw_ranker_destroy(ranker);
    return NULL;
}

void gw_ranker_destroy(gw_ranker *ranker) {
    free(ranker);
}

const gw_ranking_def *gw_ranker_def(const gw_ranker *ranker) {
    return &ranker->def;
}

bool gw_ranker_rank(gw_ranker *ranker, const gw_area *areas, int count, gw_rank *ranks, gw_error *err) {
    (void)err;
    for (int i = 0; i < count; i++) {
        ranks[i] = (gw_rank){.priority = gw_threshold_priority(&areas[i], &ranker->def)};
        (void)snprintf(ranks[i].reason, sizeof ranks[i].reason, "Volume over capacity is %.2f.",
                       gw_area_volume_over_capacity(&areas[i]));
    }
    ranker->counts.areas += count;
    return true;
}

gw_ranking_counts gw_ranker_counts(const gw_ranker *ranker) {
    return ranker->counts;
}

json_t *gw_ranking_counts_json(const gw_ranking_counts *counts) {
    return json_pack("{sI sI sI sI sI sI sI}", "areas", (json_int_t)counts->areas, "by_model",
                     (json_int_t)counts->by_model, "fallbacks", (json_int_t)counts->fallbacks, "agreeing",
                     (json_int_t)counts->agreeing, "misquoting", (json_int_t)counts->misquoting,
                     "prompt_tokens", (json_int_t)counts->prompt_tokens, "answer_tokens",
                     (json_int_t)counts->answer_tokens);
}

bool gw_ranker_record(const gw_ranker *ranker, json_t *settings, gw_error *err) {
    return gw_json_set(settings, GW_RANKING_SECTION, gw_settings_json(&ranker->def, gw_ranking_settings),
                       err);
}
