#include "api/results.h"
#include "report/inventory.h"
#include "report/warnings.h"

static bool summarise(gw_results *results, const gw_inventory *inventory, bool as_json, gw_error *err) {
    results->summary = gw_inventory_json(inventory, err);
    if (!as_json) gw_inventory_text(&results->text, inventory);
    gw_site_warnings(&results->warnings, inventory->site, inventory->trips, true);
    return results->summary != NULL;
}

bool gw_work_check(gw_results *results, const gw_job *job, gw_progress progress, gw_error *err) {
    (void)progress;
    gw_scenario_def def;
    if (!gw_job_one_scenario(job, &def, err)) return false;
    gw_site site;
    gw_inventory inventory = {.site = &site, .def = &def};
    bool ok = gw_site_load(&site, &def, &job->protocol, err);
    if (ok) {
        inventory.duration_s =
            gw_scenario_duration_s(site.scenario, job->traffic.duration_s, job->duration_given);
        inventory.open_ended = gw_scenario_is_open_ended(site.scenario, job->duration_given);
    }
    ok = ok && gw_site_check(&site, inventory.duration_s, &inventory.trips, err) &&
         summarise(results, &inventory, job->json, err);
    gw_site_free(&site);
    return ok;
}
