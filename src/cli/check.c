#include "cli/commands.h"
#include "cli/print.h"
#include "report/inventory.h"
#include "report/warnings.h"

static bool show(const gw_inventory *inventory, bool as_json, gw_error *err) {
    if (as_json) return gw_print_json(gw_inventory_json(inventory, err), err);
    gw_text text = {0};
    gw_inventory_text(&text, inventory);
    return gw_print_text(&text, err);
}

static bool warn(const gw_inventory *inventory, gw_error *err) {
    gw_text text = {0};
    gw_site_warnings(&text, inventory->site, inventory->trips, true);
    return gw_print_messages(&text, err);
}

static bool check(const gw_job *job, gw_error *err) {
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
         show(&inventory, job->json, err) && warn(&inventory, err);
    gw_site_free(&site);
    return ok;
}

const gw_command gw_check_command = {
    .name = "check",
    .summary = "read a scenario, and show its signals, phases and clearances",
    .usage = "check SCENARIO [options]",
    .details =
        "Lanes and movements are named for where traffic comes from and how it turns: NL is the left turn\n"
        "from the north.\n\n"
        "Example:\n"
        "  greenwise check --roadnet roadnet.json --flow flow.json\n",
    .takes = GW_TAKES_SCENARIO,
    .run = check,
};
