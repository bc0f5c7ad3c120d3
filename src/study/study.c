#include "study/study.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/spread.h"
#include "control/ranking/ranking.h"
#include "control/rules.h"
#include "control/webster/plan.h"
#include "episode/coverage.h"
#include "study/chosen_signals.h"
#include "study/queues.h"

enum { MAX_RUNS = 1000000, MAX_OPEN_ENDED_S = 7 * 86400 };

const gw_setting gw_run_settings[] = {
    GW_TAKEN_SETTING(seed),
    GW_REAL_SETTING(gw_traffic_def, duration_s, 1, 1e7),
    {"jitter_s", offsetof(gw_traffic_def, variation.jitter_s), GW_SETTING_REAL, 0, 86400, NULL},
    {"demand_scale", offsetof(gw_traffic_def, variation.demand_scale), GW_SETTING_REAL, 0, 100, NULL},
    {0},
};

// ---- Setting up ----

static bool load_site(gw_site *site, const gw_study *study, int scenario, uint64_t seed, gw_error *err) {
    gw_scenario_def seeded = study->def.scenarios[scenario];
    seeded.seed = seed;
    gw_protocol protocol = study->def.protocol;
    if (!study->controlled) {  // a plan that is only followed need not fit the protocol
        protocol.phases = GW_PHASES_PLAN_GREENS;
        protocol.clearance = GW_CLEAR_YELLOW_RED;
    }
    return gw_site_load(site, &seeded, &protocol, err);
}

static uint64_t first_seed(const gw_study *study, int scenario) {
    const gw_scenario *loaded = study->sites[scenario].scenario;
    return study->def.seed_given ? study->def.traffic.seed : loaded->seed;
}

static bool list_runs(gw_study *study, gw_error *err) {
    const gw_study_def *def = &study->def;
    double count = (double)def->scenario_count * def->controller_count * def->seed_count;
    if (count > MAX_RUNS)
        return gw_fail(err, GW_BAD_USAGE, "that makes %.0f runs; the most is %d", count, MAX_RUNS);
    study->runs = gw_alloc((size_t)count, sizeof(gw_run), err);
    if (!study->runs) return false;
    study->run_count = (int)count;
    for (int i = 0; i < study->run_count; i++) {
        gw_run *run = &study->runs[i];
        int cell = i / def->seed_count;
        *run = (gw_run){
            .index = i, .scenario = cell / def->controller_count, .controller = cell % def->controller_count};
        run->kind = def->own_kinds ? def->own_kinds[run->controller] : NULL;
        if (!run->kind) run->kind = gw_controller_find(def->controllers[run->controller], err);
        if (!run->kind) return false;
        study->controlled |= !run->kind->follows_plan;
    }
    return true;
}

static bool check_same(const gw_study *study, uint64_t fingerprint, const char *name, gw_error *err) {
    return gw_ranks_agree(study->def.ranks, fingerprint) ||
           gw_fail(err, GW_BAD_INPUT, "%s is not the same as on rank 0; give every machine the same files",
                   name);
}

static bool load_sites(gw_study *study, gw_error *err) {
    const gw_study_def *def = &study->def;
    study->sites = gw_alloc((size_t)def->scenario_count, sizeof(gw_site), err);
    if (!study->sites) return false;
    for (int s = 0; s < def->scenario_count; s++) {
        if (!load_site(&study->sites[s], study, s, def->seed_given ? def->traffic.seed : 0, err))
            return false;
        const gw_scenario *loaded = study->sites[s].scenario;
        if (!check_same(study, loaded->fingerprint, loaded->name, err)) return false;
    }
    for (int i = 0; i < study->run_count; i++) {
        study->runs[i].seed = first_seed(study, study->runs[i].scenario) + (uint64_t)(i % def->seed_count);
    }
    return true;
}

static gw_controller *create_controller(const gw_run *run, const gw_study_def *def, const gw_site *site,
                                        bool tried, gw_error *err) {
    gw_controller_def controller_def = {
        .kind = run->kind->own ? run->kind : NULL,
        .layout = site->layout,
        .seed = run->seed,
        .threads = run->kind->threaded ? def->threads : 1,
        .tried = tried,
        .config = def->config,
    };
    return gw_controller_create(def->controllers[run->controller], &controller_def, err);
}

static bool check_same_ranker(const gw_study *study, gw_error *err) {
    if (!study->def.ranks) return true;
    gw_ranker *ranker = gw_ranker_create(study->def.config, 1, err);
    bool ok = ranker && check_same(study, gw_ranker_fingerprint(ranker), "the ranker", err);
    gw_ranker_destroy(ranker);
    return ok;
}

// A model that is missing or does not fit must not surface after hours of other runs.
static bool try_models(const gw_study *study, gw_error *err) {
    bool several = study->run_count > study->def.seed_count || study->def.ranks, uses_ranker = false;
    for (int i = 0; i < study->run_count; i += study->def.seed_count) {
        const gw_run *run = &study->runs[i];
        uses_ranker |= run->kind->ranks;
        if (!((run->kind->learned || run->kind->takes_plan) && several) && !run->kind->hosted) continue;
        gw_controller *controller =
            create_controller(run, &study->def, &study->sites[run->scenario], false, err);
        if (!controller) return false;
        uint64_t fingerprint = controller->model_fingerprint;
        gw_controller_destroy(controller);
        if (!check_same(study, fingerprint, run->kind->name, err)) return false;
    }
    return !uses_ranker || (gw_ranker_try(study->def.config, err) && check_same_ranker(study, err));
}

static bool check_same_settings(const gw_study_def *def, gw_error *err) {
    if (!def->ranks) return true;
    json_t *settings =
        json_pack("[O? o I]", def->config, gw_protocol_json(&def->protocol), (json_int_t)def->traffic.seed);
    bool ok = gw_json_built(settings, err) && gw_ranks_check_same(def->ranks, settings, "settings", err);
    json_decref(settings);
    return ok;
}

gw_study *gw_study_create(const gw_study_def *def, gw_error *err) {
    gw_study *study = gw_alloc(1, sizeof *study, err);
    if (!study) return NULL;
    study->def = *def;
    study->ranks_on_gpu = gw_ranker_uses_gpu(def->config);
    if (check_same_settings(def, err) && list_runs(study, err) && load_sites(study, err) &&
        try_models(study, err))
        return study;
    gw_study_destroy(study);
    return NULL;
}

void gw_study_destroy(gw_study *study) {
    if (!study) return;
    for (int s = 0; study->sites && s < study->def.scenario_count; s++) gw_site_free(&study->sites[s]);
    for (int i = 0; i < study->run_count; i++) {
        json_decref(study->runs[i].controller_settings);
        json_decref(study->runs[i].report);
        json_decref(study->runs[i].latency);
    }
    free(study->sites);
    free(study->runs);
    free(study);
}

const gw_run *gw_study_runs(const gw_study *study, int scenario, int controller) {
    int first = (scenario * study->def.controller_count + controller) * study->def.seed_count;
    return &study->runs[first];
}

// ---- One run ----

// A model plans its memory as if the GPU were its own.
static bool runs_alone(const gw_study *study, const gw_run *run) {
    return run->kind->threaded || (run->kind->ranks && study->ranks_on_gpu) || study->run_count == 1;
}

gw_traffic_def gw_study_traffic(const gw_study *study, int site) {
    gw_traffic_def traffic = study->def.traffic;
    const gw_scenario *scenario = study->sites[site].scenario;
    bool given = study->def.duration_given;
    traffic.open_ended = gw_scenario_is_open_ended(scenario, given);
    traffic.duration_s =
        traffic.open_ended ? MAX_OPEN_ENDED_S : gw_scenario_duration_s(scenario, traffic.duration_s, given);
    return traffic;
}

gw_traffic_def gw_run_traffic(const gw_study *study, const gw_run *run) {
    gw_traffic_def traffic = gw_study_traffic(study, run->scenario);
    traffic.seed = run->seed;
    return traffic;
}

static uint64_t traffic_fingerprint(const gw_scenario *scenario, const gw_traffic_def *def,
                                    const gw_traffic *traffic) {
    uint64_t hash = scenario->fingerprint;
    if (scenario->sumo) {  // which draws its trips and drivers from these
        hash = gw_hash(hash, &def->seed, sizeof def->seed);
        return gw_hash(hash,
                       (double[]){def->duration_s, def->variation.jitter_s, def->variation.demand_scale},
                       3 * sizeof(double));
    }
    for (int id = 0, due = gw_traffic_counts(traffic).due; id < due; id++) {
        gw_trip trip = gw_traffic_trip(traffic, id);
        hash = gw_hash(hash, (int[]){trip.due_step, trip.flow}, 2 * sizeof(int));
    }
    return hash;
}

static bool simulate(gw_run *run, const gw_study *study, const gw_site *site, gw_controller *controller,
                     const gw_episode_listener *listener, gw_error *err) {
    gw_controller fallback = gw_fallback_controller();
    gw_episode_def episode_def = {.traffic = gw_run_traffic(study, run),
                                  .fallback = &fallback,
                                  .follow_plan = !controller->decide,
                                  .pretimed = controller->timetable ? controller : NULL,
                                  .track_queues = run->track_queues,
                                  .track_delays = run->kind->reports_areas,
                                  .step_listener = listener->step_listener};
    const char *ids = controller->decide ? gw_chosen_signal_ids(study->def.config) : NULL;
    if (ids && controller->timetable)
        return gw_fail(err, GW_BAD_USAGE, "a timing plan runs every signal, so it cannot go with --signals");
    bool *chosen = ids ? gw_choose_signals(ids, site->layout, err) : NULL;
    if (ids && !chosen) return gw_fail_within(err, "%s", site->scenario->name);
    episode_def.exempt = chosen;
    episode_def.follow_plan |= chosen != NULL;
    double started_s = gw_clock_s();
    gw_episode *episode = gw_episode_create(site->scenario, site->layout, &episode_def, err);
    bool ok = episode && gw_episode_run(episode, controller, listener, err) &&
              gw_episode_metrics(episode, &run->metrics, err);
    if (ok) {
        run->traffic_fingerprint =
            traffic_fingerprint(site->scenario, &episode_def.traffic, gw_episode_traffic(episode));
    }
    run->simulate_s = gw_clock_s() - started_s;
    gw_episode_destroy(episode);
    free(chosen);
    return ok;
}

static bool simulate_and_report(gw_run *run, const gw_study *study, const gw_site *site,
                                gw_controller *controller, gw_episode_listener listener, gw_error *err) {
    gw_webster_def assumed = gw_default_webster_def(site->layout);
    if (!gw_settings_read(&assumed, gw_webster_settings, study->def.config, "webster", err)) return false;
    gw_queue_meter *meter = gw_queue_meter_create(site->layout, assumed.saturation_vph, err);
    listener.watch = gw_queue_meter_watch;
    listener.watcher = meter;
    bool ok = meter && simulate(run, study, site, controller, &listener, err);
    if (ok) run->report = controller->report ? controller->report(controller) : json_object();
    ok = ok && gw_json_set(run->report, "queueing", gw_queue_meter_json(meter), err);
    gw_queue_meter_destroy(meter);
    return ok;
}

static bool take_hosted_report(gw_run *run, const gw_controller *controller, gw_error *err) {
    run->report = gw_json_built(controller->report(controller), err);
    run->latency = json_incref(json_object_get(run->report, "timing"));
    json_object_del(run->report, "timing");
    return run->report != NULL;
}

static bool report_failures(gw_run *run, const gw_sensing *sensing, const gw_site *site, gw_error *err) {
    if (run->kind->follows_plan || !gw_sensing_has_failures(sensing)) return true;
    if (!run->report) run->report = json_object();
    json_t *failed = gw_failed_lanes_json(site->layout, sensing, run->seed, err);
    return failed && gw_json_set(run->report, "failed_detectors", failed, err);
}

static bool run_at(gw_run *run, const gw_study *study, const gw_site *site,
                   const gw_episode_listener *listener, gw_error *err) {
    double started_s = gw_clock_s();
    gw_controller *controller = create_controller(run, &study->def, site, true, err);
    if (!controller) return false;
    run->load_s += gw_clock_s() - started_s;
    run->uses_language = controller->uses_language;
    run->controller_settings = json_incref(controller->settings);
    run->model_fingerprint = controller->model_fingerprint;
    bool ok = run->kind->reports_areas ? simulate_and_report(run, study, site, controller, *listener, err)
                                       : simulate(run, study, site, controller, listener, err);
    ok = ok && (!run->kind->hosted || take_hosted_report(run, controller, err));
    gw_controller_destroy(controller);
    return ok && report_failures(run, &study->def.traffic.sensing, site, err);
}

// A generated scenario is shaped by its seed, so each later seed has its own.
static bool carry_out(const gw_study *study, gw_run *run, const gw_study_listener *listener,
                      gw_progress progress, gw_error *err) {
    const gw_site *shared = &study->sites[run->scenario];
    bool reshaped = shared->scenario->shaped_by_seed && run->index % study->def.seed_count > 0;
    gw_site own = {0};
    gw_episode_listener heard = {0};
    bool ok = (!reshaped || load_site(&own, study, run->scenario, run->seed, err)) &&
              (!listener->begin || listener->begin(listener->context, run, &heard, err));
    run->load_s = own.load_s;
    heard.progress = progress;
    ok = ok && run_at(run, study, reshaped ? &own : shared, &heard, err) &&
         (!listener->end || listener->end(listener->context, run, err));
    gw_site_free(&own);
    return ok;
}

// ---- All runs ----

typedef struct lot {
    const gw_study *study;
    const gw_study_listener *listener;
    gw_run **runs;
    gw_progress progress;  // within a run
} lot;

static bool do_run(void *context, int task, gw_error *err) {
    const lot *self = context;
    return carry_out(self->study, self->runs[task], self->listener, self->progress, err);
}

static bool carry_run(void *context, int task, gw_parcel *parcel, gw_error *err) {
    const lot *self = context;
    gw_run *run = self->runs[task];
    GW_PARCEL_VALUE(parcel, run->metrics);
    GW_PARCEL_VALUE(parcel, run->traffic_fingerprint);
    GW_PARCEL_VALUE(parcel, run->uses_language);
    gw_parcel_json(parcel, &run->controller_settings);
    gw_parcel_json(parcel, &run->report);
    gw_parcel_json(parcel, &run->latency);
    GW_PARCEL_VALUE(parcel, run->model_fingerprint);
    GW_PARCEL_VALUE(parcel, run->load_s);
    GW_PARCEL_VALUE(parcel, run->simulate_s);
    return !self->listener->carry || self->listener->carry(self->listener->context, run, parcel, err);
}

// Either the runs that have a rank's threads to themselves, or the others.
static bool run_lot(gw_study *study, const gw_study_listener *listener, bool alone, gw_error *err) {
    lot self = {study, listener, .runs = (gw_run **)gw_alloc(study->run_count, sizeof(gw_run *), err)};
    if (!self.runs) return false;
    gw_spread_def def = {.threads = alone ? 1 : study->def.threads,
                         .ranks = study->def.ranks,
                         .context = &self,
                         .work = do_run,
                         .carry = carry_run,
                         .stage = "comparing"};
    for (int i = 0; i < study->run_count; i++) {
        if (runs_alone(study, &study->runs[i]) == alone) self.runs[def.task_count++] = &study->runs[i];
    }
    self.progress = listener->progress;
    if (!alone || def.ranks) {
        self.progress.report = NULL;
        def.progress = &listener->progress;
    }
    bool ok = gw_spread(&def, err);
    free((void *)self.runs);
    return ok;
}

bool gw_study_run(gw_study *study, const gw_study_listener *listener, gw_error *err) {
    static const gw_study_listener deaf;
    if (!listener) listener = &deaf;
    return run_lot(study, listener, false, err) && run_lot(study, listener, true, err);
}

bool gw_study_check_monitors(const gw_study *study, gw_error *err) {
    int latched = 0;
    for (int i = 0; i < study->run_count; i++) latched += study->runs[i].metrics.safety.latched.faults != 0;
    return latched == 0 ||
           gw_fail(err, GW_RUN_FAILED,
                   "a conflict monitor latched a fault in %d of %d runs; do not use the figures", latched,
                   study->run_count);
}
