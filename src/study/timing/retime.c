#include "study/timing/retime.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "control/pretimed/file.h"

enum { SEARCH_SEEDS_FROM = 1000000 };  // after the comparison's first, and so beyond its last

static const double USUAL_JITTER_S = 60;
static const char *const USUAL_ADAPTIVE[] = {"critic"};

static const char *keep(gw_retime *retime, char *text, gw_error *err) {
    const char *kept = text ? gw_arena_strdup(&retime->arena, text, err) : NULL;
    free(text);
    return kept;
}

static bool list_controllers(gw_retime *retime, gw_error *err) {
    gw_study_def *def = &retime->def;
    int adaptive_count = def->controller_count ? def->controller_count : 1;
    const char *const *adaptive = def->controller_count ? def->controllers : USUAL_ADAPTIVE;
    def->controller_count = GW_RETIMED_ADAPTIVE + adaptive_count;
    const char **specs =
        (const char **)gw_arena_alloc(&retime->arena, (size_t)def->controller_count, sizeof *specs, err);
    gw_path webster;
    if (!specs || !gw_path_join(&webster, retime->folder, GW_WEBSTER_FILE, err)) return false;
    specs[GW_RETIMED_PLAN] = keep(retime, gw_format(err, "fixed:%s", retime->folder), err);
    specs[GW_RETIMED_OWN_PLAN] = "plan";
    specs[GW_RETIMED_WEBSTER] = keep(retime, gw_format(err, "fixed:%s", webster.text), err);
    for (int i = 0; i < adaptive_count; i++) specs[GW_RETIMED_ADAPTIVE + i] = adaptive[i];
    def->controllers = specs;
    def->own_kinds = NULL;  // they were for the list that this replaces
    return specs[GW_RETIMED_PLAN] && specs[GW_RETIMED_WEBSTER];
}

static bool load_others(gw_retime *retime, gw_error *err) {
    gw_study_def def = retime->def;
    def.controllers += GW_RETIMED_OWN_PLAN;
    def.controller_count -= GW_RETIMED_OWN_PLAN;
    retime->others = gw_study_create(&def, err);
    int trips;
    return retime->others &&
           gw_site_check(retime->others->sites,
                         gw_run_traffic(retime->others, retime->others->runs).duration_s, &trips, err);
}

static bool prepare(gw_retime *retime, bool jitter_given, gw_error *err) {
    if (!gw_check_pretimed_protocol(&retime->def.protocol, err) || !list_controllers(retime, err) ||
        !load_others(retime, err))
        return false;
    const gw_site *site = retime->others->sites;
    if (!jitter_given && !site->scenario->intersection)
        retime->def.traffic.variation.jitter_s = USUAL_JITTER_S;
    gw_traffic_def traffic = gw_run_traffic(retime->others, retime->others->runs);
    if (!site->scenario->roadnet_path && site->scenario->shaped_by_seed) {  // a plan is for one network
        retime->scenario.name =
            keep(retime, gw_format(err, "%s@%" PRIu64, site->scenario->name, traffic.seed), err);
        if (!retime->scenario.name) return false;
    }
    traffic.variation = retime->def.traffic.variation;
    traffic.seed += SEARCH_SEEDS_FROM;
    return gw_retiming_start(&retime->job, site, &traffic, retime->def.threads, retime->def.config, err);
}

gw_retime *gw_retime_create(const gw_study_def *def, bool jitter_given, const char *folder, gw_error *err) {
    gw_retime *retime = gw_alloc(1, sizeof *retime, err);
    if (!retime) return NULL;
    *retime = (gw_retime){.folder = folder, .def = *def, .scenario = def->scenarios[0]};
    retime->def.scenarios = &retime->scenario;
    if (prepare(retime, jitter_given, err)) return retime;
    gw_retime_destroy(retime);
    return NULL;
}

void gw_retime_destroy(gw_retime *retime) {
    if (!retime) return;
    gw_study_destroy(retime->study);
    gw_study_destroy(retime->others);
    gw_tuned_free(&retime->tuned);
    gw_arena_free(&retime->arena);
    free(retime);
}

static bool save(const gw_retime *retime, const gw_cycle *plan, const char *name, gw_error *err) {
    const gw_site *site = retime->job.site;
    const char *scenario = retime->scenario.name && site->scenario->shaped_by_seed ? retime->scenario.name
                                                                                   : site->scenario->name;
    gw_path path;
    return gw_path_join(&path, retime->folder, name, err) &&
           gw_timing_write(path.text, plan, site->layout, scenario, err);
}

// The comparison reads the plans back from their files, as any later run will.
bool gw_retime_run(gw_retime *retime, gw_progress progress, gw_error *err) {
    double started_s = gw_clock_s();
    if (!gw_tune_plan(&retime->tuned, &retime->job, progress, err) ||
        !save(retime, retime->tuned.plan, GW_TIMING_FILE, err) ||
        !save(retime, retime->tuned.webster, GW_WEBSTER_FILE, err))
        return false;
    retime->search_s = gw_clock_s() - started_s;
    retime->study = gw_study_create(&retime->def, err);
    return retime->study && gw_study_run(retime->study, &(gw_study_listener){.progress = progress}, err);
}
