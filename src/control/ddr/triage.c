#include "control/ddr/triage.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "control/ranking/ranking.h"

typedef struct mark {
    int departed, queue;
} mark;

struct gw_triage {
    const gw_layout *layout;
    gw_ranker *ranker;
    json_t *ranker_name;
    double interval_s, marked_s;
    bool marked;
    int rankings;
    mark *marks;  // [lane_count] as of marked_s

    // These are [signal_count].
    gw_area *areas;
    gw_rank *ranks;
    int (*labels)[GW_PRIORITY_COUNT];  // how often each was given
    json_t *notes;
    gw_arena arena;
};

// From the recorded settings, which hold no secret.
static json_t *name_ranker(const json_t *settings) {
    json_t *name = json_object_get(json_object_get(settings, GW_RANKING_SECTION), "ranker");
    return json_string_length(name) > 0 ? json_incref(name) : json_string("shipped");
}

gw_triage *gw_triage_create(const gw_controller_def *def, double interval_s, json_t *settings,
                            gw_error *err) {
    gw_triage *triage = gw_alloc(1, sizeof *triage, err);
    if (!triage) return NULL;
    size_t signals = (size_t)def->layout->signal_count;
    *triage = (gw_triage){.layout = def->layout, .interval_s = interval_s};
    triage->marks = gw_arena_alloc(&triage->arena, def->layout->lane_count, sizeof *triage->marks, err);
    triage->areas = gw_arena_alloc(&triage->arena, signals, sizeof *triage->areas, err);
    triage->ranks = gw_arena_alloc(&triage->arena, signals, sizeof *triage->ranks, err);
    triage->labels = gw_arena_alloc(&triage->arena, signals, sizeof *triage->labels, err);
    triage->ranker = triage->arena.failed ? NULL : gw_ranker_create(def->config, def->threads, err);
    if (triage->ranker && gw_ranker_record(triage->ranker, settings, err)) {
        triage->ranker_name = gw_json_built(name_ranker(settings), err);
        triage->notes = gw_json_built(json_array(), err);
        if (triage->ranker_name && triage->notes) return triage;
    }
    gw_triage_destroy(triage);
    return NULL;
}

void gw_triage_destroy(gw_triage *triage) {
    if (!triage) return;
    gw_ranker_destroy(triage->ranker);
    json_decref(triage->ranker_name);
    json_decref(triage->notes);
    gw_arena_free(&triage->arena);
    free(triage);
}

static gw_area measure(const gw_triage *triage, const gw_observation *observation, int s) {
    const gw_signal *signal = &triage->layout->signals[s];
    double per_minute[GW_SET_CAPACITY];
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_lane_observation *now = &observation->signals[s].lanes[l];
        mark then = triage->marks[signal->first_lane + l];
        double arriving = gw_demand_per_minute(now->departed - then.departed, now->queue - then.queue,
                                               observation->time_s - triage->marked_s);
        per_minute[l] = fmax(arriving, gw_queue_demand_per_minute(now->queue, gw_ranker_def(triage->ranker)));
    }
    return gw_area_measure(triage->layout, s, per_minute, gw_ranker_def(triage->ranker));
}

static json_t *notes_json(const gw_rank *rank, const gw_area *area, double time_s) {
    return json_pack("{s:{s:s, s:s, s:f, s:f, s:s, s:b}}", "area", "priority",
                     gw_priority_names[rank->priority], "ranked_by", gw_ranked_by_names[rank->by],
                     "ranked_at_s", time_s, "volume_over_capacity", gw_area_volume_over_capacity(area),
                     "reason", rank->reason, "misquotes", rank->misquotes);
}

static bool rank(gw_triage *triage, const gw_observation *observation, gw_error *err) {
    int count = triage->layout->signal_count;
    for (int s = 0; s < count; s++) triage->areas[s] = measure(triage, observation, s);
    if (!gw_ranker_rank(triage->ranker, triage->areas, count, triage->ranks, err)) return false;
    triage->rankings++;
    json_array_clear(triage->notes);
    for (int s = 0; s < count; s++) {
        triage->labels[s][triage->ranks[s].priority]++;
        if (json_array_append_new(triage->notes,
                                  notes_json(&triage->ranks[s], &triage->areas[s], observation->time_s)) != 0)
            return gw_json_built(NULL, err);
    }
    return true;
}

bool gw_triage_update(gw_triage *triage, const gw_observation *observation, gw_error *err) {
    if (triage->marked && observation->time_s < triage->marked_s + triage->interval_s) return true;
    if (triage->marked && !rank(triage, observation, err)) return false;
    triage->marked = true;
    triage->marked_s = observation->time_s;
    for (int l = 0; l < triage->layout->lane_count; l++)
        triage->marks[l] = (mark){observation->lanes[l].departed, observation->lanes[l].queue};
    return true;
}

bool gw_triage_is_low(const gw_triage *triage, int signal) {
    return triage->rankings > 0 && triage->ranks[signal].priority == GW_PRIORITY_LOW;
}

const json_t *gw_triage_notes(const gw_triage *triage, int signal) {
    return json_array_get(triage->notes, signal);
}

json_t *gw_triage_json(const gw_triage *triage) {
    json_t *areas = json_array();
    bool ok = true;
    for (int s = 0; ok && s < triage->layout->signal_count; s++) {
        const int *labels = triage->labels[s];
        ok = json_array_append_new(
                 areas, json_pack("{s:s, s:i, s:i, s:i, s:O?}", "junction", triage->layout->signals[s].name,
                                  "high", labels[GW_PRIORITY_HIGH], "medium", labels[GW_PRIORITY_MEDIUM],
                                  "low", labels[GW_PRIORITY_LOW], "last",
                                  json_object_get(gw_triage_notes(triage, s), "area"))) == 0;
    }
    gw_ranking_counts counts = gw_ranker_counts(triage->ranker);
    json_t *report =
        ok ? json_pack("{s:O, s:i, s:o, s:O}", "ranker", triage->ranker_name, "rankings", triage->rankings,
                       "counts", gw_ranking_counts_json(&counts), "labels", areas)
           : NULL;
    json_decref(areas);
    return report;
}
