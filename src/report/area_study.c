#include "report/area_study.h"

#include "base/json.h"
#include "base/unicode.h"
#include "control/manifest.h"
#include "report/junction.h"
#include "report/table.h"
#include "report/training.h"
#include "report/warnings.h"

enum { RANK_FORMAT = 1 };

static const char *const source_names[] = {"counts", "video", "still"};

static const char *ranker_name(const gw_area_study *study) {
    const char *name =
        json_string_value(json_object_get(json_object_get(study->settings, GW_RANKING_SECTION), "ranker"));
    return name && *name ? name : "shipped";
}

static const gw_signal *signal_of(const gw_studied_area *own) {
    return own->counted.site.layout->signals;
}

// The lanes in the video that the advised phase lets go.
static gw_set green_outlines(const gw_studied_area *own) {
    const gw_signal *signal = signal_of(own);
    gw_set lanes = 0;
    GW_EACH(l, gw_signal_lanes_of(signal, signal->phases[own->advice.phase].green)) {
        if (own->counted.outlines[l][0]) lanes |= gw_set_of(l);
    }
    return lanes;
}

// ---- JSON. Each part is NULL if out of memory. ----

static json_t *phase_json(const gw_studied_area *own) {
    const gw_advice *advice = &own->advice;
    if (advice->phase == GW_NONE) return json_null();
    const gw_phase *phases = signal_of(own)->phases;
    json_t *lanes = json_array();
    GW_EACH(l, green_outlines(own)) lanes = gw_json_append(lanes, gw_json_name(own->counted.outlines[l]));
    return json_pack("{ss so ss ss}", "name", phases[advice->phase].name, "green_lanes", lanes, "reason",
                     gw_text_string(&advice->reason), "seems_green_now", phases[advice->seen_phase].name);
}

static json_t *lanes_json(const gw_area *area, gw_set blocked) {
    json_t *lanes = json_array();
    for (int l = 0; l < area->signal->lane_count; l++) {
        lanes = gw_json_append(lanes, json_pack("{so sf sb}", "name",
                                                gw_json_name(area->signal->lanes[l].name), "per_minute",
                                                area->lane_per_minute[l], "blocked", gw_set_has(blocked, l)));
    }
    return lanes;
}

static json_t *area_json(const gw_area_study *study, int i, gw_error *err) {
    const gw_studied_area *own = &study->studied[i];
    const gw_area *area = &study->areas[i];
    const gw_rank *rank = &study->ranks[i];
    json_t *object = json_pack(
        "{so ss sb sf sf sf ss ss ss sb ss so so}", "area", gw_json_name(own->counted.path), "source",
        source_names[own->counted.source], "cut_short", own->counted.cut_short, "per_minute",
        area->per_minute, "capacity_per_minute", area->capacity_per_minute, "volume_over_capacity",
        gw_area_volume_over_capacity(area), "priority", gw_priority_names[rank->priority], "ranked_by",
        gw_ranked_by_names[rank->by], "reason", rank->reason, "misquotes", rank->misquotes, "controller",
        own->controller, "phase", phase_json(own), "lanes", lanes_json(area, own->counted.blocked));
    if (object && gw_set_assumptions(object, own->counted.site.scenario, err)) return object;
    json_decref(object);
    return NULL;
}

static json_t *fingerprint_json(uint64_t fingerprint) {
    return fingerprint ? gw_fingerprint_json(fingerprint) : json_null();
}

json_t *gw_area_study_json(const gw_area_study *study, gw_error *err) {
    json_t *areas = json_array();
    for (int i = 0; i < study->count; i++) areas = gw_json_append(areas, area_json(study, i, err));
    return gw_json_built(json_pack("{si ss ss so sO* so s{so so} sO}", "format", RANK_FORMAT, "greenwise",
                                   GW_VERSION, "ranker", ranker_name(study), "areas", areas, "test",
                                   study->test, "counts", gw_ranking_counts_json(&study->counts), "models",
                                   "ranker", fingerprint_json(study->ranker_fingerprint), "ddr",
                                   fingerprint_json(study->learner_fingerprint), "settings", study->settings),
                         err);
}

// ---- Text ----

static void add_table(gw_text *text, const gw_area_study *study) {
    static const char *const headings[] = {"area",  "veh/min",    "capacity",   "v/c",
                                           "label", "decided by", "controller", "phase"};
    gw_table table = {.text_columns = ~(gw_set_of(1) | gw_set_of(2) | gw_set_of(3))};
    for (size_t i = 0; i < GW_COUNT(headings); i++) gw_table_add(&table, headings[i]);
    gw_table_end_row(&table);
    for (int i = 0; i < study->count; i++) {
        const gw_studied_area *own = &study->studied[i];
        gw_table_add(&table, own->counted.path);
        gw_table_add_number(&table, study->areas[i].per_minute, 1);
        gw_table_add_number(&table, study->areas[i].capacity_per_minute, 1);
        gw_table_add_number(&table, gw_area_shown_ratio(&study->areas[i]), 2);
        gw_table_add(&table, gw_priority_names[study->ranks[i].priority]);
        gw_table_add(&table, gw_ranked_by_names[study->ranks[i].by]);
        gw_table_add(&table, own->controller);
        gw_table_add(&table,
                     own->advice.phase == GW_NONE ? "-" : signal_of(own)->phases[own->advice.phase].name);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "", text);
}

static void add_advice(gw_text *words, const gw_studied_area *own) {
    if (own->advice.phase == GW_NONE) {
        gw_text_add(words, own->counted.sample_count
                               ? " The controller chose no phase."
                               : " Counts do not show what is there now, so no phase is chosen.");
        return;
    }
    gw_text_addf(words, " %s", gw_text_string(&own->advice.reason));
    gw_set lanes = green_outlines(own);
    GW_EACH(l, lanes) {
        gw_text_addf(words, "%s%s%s",
                     lanes & gw_set_below(l) ? "" : " Green: ", signal_of(own)->lanes[l].name,
                     gw_set_next(lanes, l + 1) >= 0 ? ", " : ".");
    }
}

static void add_area(gw_text *text, const gw_studied_area *own, const gw_rank *rank) {
    gw_text words = {0};
    gw_text_addf(&words, "%s is %s. %s", own->counted.path, gw_priority_names[rank->priority], rank->reason);
    if (own->counted.source == GW_AREA_STILL)
        gw_text_add(&words, " A still shows no flow, so its vehicles are taken as one cycle's traffic.");
    if (own->counted.blocked) {
        gw_text_addf(&words,
                     " Queues do not clear on %d of its lanes, so the demand there is assumed, not counted.",
                     gw_set_size(own->counted.blocked));
    }
    if (own->counted.cut_short)
        gw_text_add(&words, " The count stopped early, so this is as of its last frame.");
    add_advice(&words, own);
    gw_text_add(text, "\n");
    gw_text_add_wrapped(text, "", gw_text_string(&words));
    text->failed |= words.failed;
    gw_text_free(&words);
}

void gw_area_study_text(gw_text *text, const gw_area_study *study) {
    gw_text_addf(text, "Ranker: %s\n", ranker_name(study));
    if (study->test) {
        gw_results_text(text, study->test, NULL);
        return;
    }
    gw_text_add(text, "\n");
    add_table(text, study);
    for (int i = 0; i < study->count; i++) add_area(text, &study->studied[i], &study->ranks[i]);
    gw_text_add(text, "\nCapacities and phases rest on each junction's assumptions, which --json lists.\n");
}

void gw_area_study_warnings(gw_text *text, const gw_area_study *study) {
    gw_fallbacks_warning(text, study->counts.fallbacks, study->counts.areas, study->counts.first_fallback);
}
