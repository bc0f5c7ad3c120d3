#include "report/html/study_page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/unicode.h"
#include "control/webster/plan.h"
#include "report/approaches.h"
#include "report/html/map.h"
#include "report/html/page.h"
#include "report/html/playback.h"
#include "report/junction.h"
#include "report/warnings.h"
#include "study/queues.h"

typedef struct report_def {
    double saturation_vph;  // 0 for the simulator's usual one
    double queue_period_s;
    // All replays together get the greater of these two, before base64 adds a third.
    double replay_mb, replay_mb_per_signal;
    int max_replays;
} report_def;

static const report_def DEFAULTS = {
    .queue_period_s = 120, .replay_mb = 6.5, .replay_mb_per_signal = 0.1, .max_replays = 48};
static const double SUMO_SATURATION_VPH = 1900;
static const int MOST_PAID_SIGNALS = 250;

const gw_setting gw_report_settings[] = {
    GW_REAL_SETTING(report_def, saturation_vph, 0, 10000),
    GW_REAL_SETTING(report_def, queue_period_s, 10, 3600),
    GW_REAL_SETTING(report_def, replay_mb, 0, 300),
    GW_REAL_SETTING(report_def, replay_mb_per_signal, 0, 1),
    GW_INT_SETTING(report_def, max_replays, 0, 1000),
    {0},
};

// Only the first seed of a controller on a scenario has the last two.
typedef struct recording {
    gw_approach_meter *meter;  // while it runs
    gw_playback *replay;
    json_t *queues;
} recording;

struct gw_study_page {
    const gw_study *study;
    report_def def;
    int replay_count;  // of the results, from the first
    double replay_bytes;
    recording *recordings;          // [run_count]
    gw_approach_figures **figures;  // [run_count]
};

static int result_count(const gw_study *study) {
    return study->run_count / study->def.seed_count;
}

static void share_budget(gw_study_page *page) {
    const gw_study *study = page->study;
    int signals = 0;
    for (int s = 0; s < study->def.scenario_count; s++) signals += study->sites[s].layout->signal_count;
    double mb = fmax(page->def.replay_mb, page->def.replay_mb_per_signal * fmin(signals, MOST_PAID_SIGNALS));
    page->replay_count = (int)fmin(result_count(study), page->def.max_replays);
    page->replay_bytes = 1e6 * mb / fmax(1, page->replay_count);
}

gw_study_page *gw_study_page_create(const gw_study *study, gw_error *err) {
    gw_study_page *page = gw_alloc(1, sizeof *page, err);
    if (!page) return NULL;
    *page = (gw_study_page){
        .study = study,
        .def = DEFAULTS,
        .recordings = gw_alloc(study->run_count, sizeof(recording), err),
        .figures = (gw_approach_figures **)gw_alloc(study->run_count, sizeof(gw_approach_figures *), err)};
    if (page->recordings && page->figures &&
        gw_settings_read(&page->def, gw_report_settings, study->def.config, GW_REPORT_SECTION, err)) {
        share_budget(page);
        return page;
    }
    gw_study_page_destroy(page);
    return NULL;
}

void gw_study_page_destroy(gw_study_page *page) {
    if (!page) return;
    for (int i = 0; page->recordings && page->figures && i < page->study->run_count; i++) {
        gw_approach_meter_destroy(page->recordings[i].meter);
        gw_playback_destroy(page->recordings[i].replay);
        json_decref(page->recordings[i].queues);
        free(page->figures[i]);
    }
    free(page->recordings);
    free((void *)page->figures);
    free(page);
}

// ---- Listening ----

// Each seed of a generated scenario has its own streets, so only the first has the approaches on the map.
static int measured_seeds(const gw_study *study, int scenario) {
    return study->sites[scenario].scenario->roadnet_path ? study->def.seed_count : 1;
}

static double saturation_vph(const gw_study_page *page, const gw_layout *layout) {
    if (page->def.saturation_vph > 0) return page->def.saturation_vph;
    return layout->sumo ? SUMO_SATURATION_VPH : gw_default_webster_def(layout).saturation_vph;
}

bool gw_study_page_begin(gw_study_page *page, const gw_run *run, gw_error *err) {
    const gw_study *study = page->study;
    const gw_site *site = &study->sites[run->scenario];
    int seed = run->index % study->def.seed_count, result = run->index / study->def.seed_count;
    if (seed >= measured_seeds(study, run->scenario)) return true;
    recording *heard = &page->recordings[run->index];
    gw_approach_def def = {saturation_vph(page, site->layout), page->def.queue_period_s,
                           gw_run_traffic(study, run).duration_s};
    heard->meter = gw_approach_meter_create(site->scenario, site->layout, &def, err);
    if (!heard->meter || seed > 0 || result >= page->replay_count) return heard->meter != NULL;
    heard->replay = gw_playback_create(site->scenario, site->layout, page->replay_bytes, err);
    return heard->replay != NULL;
}

bool gw_study_page_add_step(gw_study_page *page, const gw_run *run, const gw_step_record *step,
                            gw_error *err) {
    const recording *heard = &page->recordings[run->index];
    return (!heard->meter || gw_approach_meter_add_step(heard->meter, step, err)) &&
           (!heard->replay || gw_playback_add_step(heard->replay, step, err));
}

void gw_study_page_add_decision(gw_study_page *page, const gw_run *run, const gw_decision_record *record) {
    gw_playback *replay = page->recordings[run->index].replay;
    if (replay) gw_playback_add_decision(replay, record);
}

bool gw_study_page_end(gw_study_page *page, const gw_run *run, gw_error *err) {
    recording *heard = &page->recordings[run->index];
    if (!heard->meter) return true;
    page->figures[run->index] = gw_approach_meter_finish(heard->meter, err);
    if (heard->replay) heard->queues = gw_queue_curves_json(gw_approach_meter_history(heard->meter));
    gw_approach_meter_destroy(heard->meter);
    heard->meter = NULL;
    return page->figures[run->index] &&
           (!heard->replay || (gw_json_built(heard->queues, err) && gw_playback_finish(heard->replay, err)));
}

bool gw_study_page_carry(gw_study_page *page, const gw_run *run, gw_parcel *parcel, gw_error *err) {
    if (run->index % page->study->def.seed_count >= measured_seeds(page->study, run->scenario)) return true;
    const gw_site *site = &page->study->sites[run->scenario];
    size_t approaches = 0;
    for (int s = 0; s < site->layout->signal_count; s++)
        approaches += site->layout->signals[s].approach_count;
    gw_parcel_array(parcel, (void *)&page->figures[run->index], approaches, sizeof(gw_approach_figures),
                    NULL);

    recording *heard = &page->recordings[run->index];
    gw_parcel_json(parcel, &heard->queues);
    if (!heard->queues) return true;
    if (!heard->replay)
        heard->replay = gw_playback_create(site->scenario, site->layout, page->replay_bytes, err);
    return heard->replay && gw_playback_carry(heard->replay, parcel, err);
}

// ---- Writing ----

bool gw_study_page_extend(const gw_study_page *page, json_t *summary, gw_error *err) {
    const gw_study *study = page->study;
    json_t *results = json_object_get(summary, "results");
    for (int r = 0; r < result_count(study); r++) {
        const gw_run *run = &study->runs[r * study->def.seed_count];
        const gw_layout *layout = study->sites[run->scenario].layout;
        json_t *result = results ? json_array_get(results, r) : summary;
        report_def used = page->def;
        used.saturation_vph = saturation_vph(page, layout);
        int seeds = measured_seeds(study, run->scenario);
        if (!gw_json_set(result, "approaches", gw_approaches_json(layout, &page->figures[run->index], seeds),
                         err) ||
            (results && !gw_json_set(result, "approach_seeds", json_integer(seeds), err)) ||
            !gw_json_set(json_object_get(result, "settings"), GW_REPORT_SECTION,
                         gw_settings_json(&used, gw_report_settings), err)) {
            return false;
        }
    }
    return true;
}

// As the text's heading has it; empty if the detectors are perfect.
static json_t *sensing_json(const gw_study *study, const gw_run *run) {
    gw_traffic_def traffic = gw_run_traffic(study, run);
    gw_text text = {0};
    gw_sensing_describe(&text, &traffic.sensing);
    json_t *words = text.failed ? NULL : gw_json_name(text.length > 0 ? text.bytes + strlen(", ") : "");
    gw_text_free(&text);
    return words;
}

static json_t *details_json(const gw_study_page *page) {
    const gw_study *study = page->study;
    json_t *details = json_array();
    for (int i = 0; i < study->run_count; i += study->def.seed_count) {
        const gw_run *run = &study->runs[i];
        const recording *heard = &page->recordings[i];
        const char *label = gw_controller_label(study->def.controllers[run->controller],
                                                study->sites[run->scenario].scenario);
        json_t *detail =
            json_pack("{si si so so sb sO? so}", "scenario", run->scenario, "controller", run->controller,
                      "label", gw_json_name(label), "sensing", sensing_json(study, run), "follows_plan",
                      run->kind->follows_plan, "queues", heard->queues, "replay",
                      heard->replay ? gw_playback_json(heard->replay, i) : json_null());
        details = gw_json_append(details, detail);
    }
    return details;
}

static json_t *maps_json(const gw_study_page *page) {
    const gw_study_def *def = &page->study->def;
    json_t *maps = json_array();
    for (int s = 0; s * def->controller_count < page->replay_count; s++)
        maps = gw_json_append(maps, gw_map_json(page->study->sites[s].layout));
    return maps;
}

static json_t *warnings_json(const gw_study *study) {
    gw_text text = {0};
    gw_study_warnings(&text, study);
    json_t *warnings = text.failed ? NULL : gw_json_name(gw_text_string(&text));
    gw_text_free(&text);
    return warnings;
}

static json_t *limits_json(void) {
    json_t *limits_s = json_array();
    for (int i = 0; i < GW_DELAY_LIMITS; i++)
        limits_s = gw_json_append(limits_s, json_real(gw_delay_limits_s[i]));
    return limits_s;
}

bool gw_study_page_write(const gw_study_page *page, const char *folder, const json_t *summary,
                         gw_error *err) {
    json_t *data = json_pack("{ss so so so so so}", "kind", "study", "summary", gw_page_summary(summary),
                             "details", details_json(page), "maps", maps_json(page), "warnings",
                             warnings_json(page->study), "level_limits_s", limits_json());
    gw_file_writer file = {0};
    bool ok = gw_json_built(data, err) && gw_page_begin(&file, folder, data, err);
    json_decref(data);
    for (int i = 0; ok && i < page->study->run_count; i++) {
        const gw_playback *replay = page->recordings[i].replay;
        ok = !replay || gw_playback_write(replay, i, &file, err);
    }
    ok = ok && gw_page_commit(&file, err);
    gw_file_abandon(&file);
    return ok;
}
