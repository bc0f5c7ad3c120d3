#include "report/warnings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/hosted.h"
#include "report/plan_warnings.h"

enum { STANDSTILL_SERVICE_LIMITS = 10 };  // a stop of this many is no ordinary queue

// The first light phase of its junction's plan that lets a movement go, or GW_NONE.
static int light_phase_serving(const gw_network *network, int movement) {
    const gw_junction *junction = &network->junctions[network->movements[movement].junction];
    for (int i = 0; i < junction->phase_count; i++) {
        const uint8_t *lights = network->phases[junction->first_phase + i].lights;
        if (gw_light_is_go(lights[movement - junction->first_movement])) return i;
    }
    return GW_NONE;
}

// Fills never_green[the network's movement_count].
static void find_never_green(bool *never_green, const gw_layout *layout, bool controlled) {
    const gw_network *network = layout->network;
    for (int m = 0; m < network->movement_count; m++) {
        never_green[m] = network->junctions[network->movements[m].junction].phase_count > 0 &&
                         light_phase_serving(network, m) == GW_NONE;
    }
    if (!controlled) return;
    for (int s = 0; s < layout->signal_count; s++) {
        int first = network->junctions[layout->signals[s].network_junction].first_movement;
        GW_EACH(m, layout->signals[s].unserved) never_green[first + m] = true;
    }
    for (int i = 0; i < layout->held_count; i++) {
        const gw_junction *junction = &network->junctions[layout->held[i].network_junction];
        const uint8_t *lights = network->phases[junction->first_phase + layout->held[i].light_phase].lights;
        for (int m = 0; m < junction->movement_count; m++)
            never_green[junction->first_movement + m] = !gw_light_is_go(lights[m]);
    }
}

// The movement that joins two roads, if none that does is ever green. Otherwise GW_NONE.
static int closed_turn(const gw_network *network, const bool *never_green, int from_road, int to_road) {
    const gw_junction *junction = &network->junctions[network->roads[from_road].to_junction];
    int closed = GW_NONE;
    for (int m = junction->first_movement; m < junction->first_movement + junction->movement_count; m++) {
        if (network->movements[m].from_road != from_road || network->movements[m].to_road != to_road)
            continue;
        if (!never_green[m]) return GW_NONE;
        closed = m;
    }
    return closed;
}

static int first_closed_turn(const gw_scenario *scenario, const bool *never_green) {
    for (int f = 0; f < scenario->demand->flow_count; f++) {
        const gw_flow *flow = &scenario->demand->flows[f];
        const int *route = &scenario->demand->route_roads[flow->first_road];
        for (int i = 1; i < flow->road_count; i++) {
            int closed = closed_turn(scenario->network, never_green, route[i - 1], route[i]);
            if (closed != GW_NONE) return closed;
        }
    }
    return GW_NONE;
}

static void add_remedy(gw_text *text, const gw_layout *layout, int movement) {
    int light_phase = light_phase_serving(layout->network, movement);
    if (light_phase == GW_NONE) {
        gw_text_add(text, "add it to a light phase\n");
    } else if (layout->protocol.phases == GW_PHASES_FOUR) {
        gw_text_addf(text, "light phase %d serves it, so use --protocol field\n", light_phase);
    } else {
        gw_text_addf(text,
                     "light phase %d serves it but counts as a clearance, so make it longer than "
                     "protocol.clearance_s (%g s)\n",
                     light_phase, layout->protocol.clearance_s);
    }
}

static void warn_of_closed_turn(gw_text *text, const gw_site *site, bool controlled) {
    const gw_network *network = site->scenario->network;
    gw_error ignored;
    bool *never_green = gw_alloc((size_t)network->movement_count, sizeof(bool), &ignored);
    text->failed |= !never_green;
    if (!never_green) return;
    find_never_green(never_green, site->layout, controlled);
    int closed = first_closed_turn(site->scenario, never_green);
    free(never_green);
    if (closed == GW_NONE) return;
    const gw_movement *movement = &network->movements[closed];
    gw_text_addf(text,
                 "warning: %s: junction \"%s\": trips go from \"%s\" to \"%s\", which never turns green; ",
                 site->scenario->name, network->junctions[movement->junction].name,
                 network->roads[movement->from_road].name, network->roads[movement->to_road].name);
    add_remedy(text, site->layout, closed);
}

static void warn_of_raised_limits(gw_text *text, const gw_site *site) {
    for (int s = 0; s < site->layout->signal_count; s++) {
        const gw_signal *signal = &site->layout->signals[s];
        if (signal->raised_limit_s == 0) continue;
        gw_text_addf(
            text,
            "warning: %s: junction \"%s\": serving every movement in turn can take %g s, so that is its "
            "service limit, not %g s\n",
            site->scenario->name, signal->name, signal->raised_limit_s,
            site->layout->protocol.service_limit_s);
    }
}

void gw_site_warnings(gw_text *text, const gw_site *site, int trips, bool controlled) {
    if (controlled) warn_of_raised_limits(text, site);
    if (controlled) gw_plan_warnings(text, site);
    if (site->layout->signal_count == 0) {
        const gw_sumo_scenario *sumo = site->scenario->sumo;
        gw_text_addf(text,
                     "warning: %s: no junction %shas two greens, so there is no signal to control, and ATT "
                     "and queue are 0\n",
                     site->scenario->name, sumo && sumo->other_light_count > 0 ? "whose light is on " : "");
    }
    if (trips == 0) {
        gw_text_addf(text, "warning: %s: no trip is due before the run ends\n", site->scenario->name);
    } else {
        warn_of_closed_turn(text, site, controlled);
    }
}

static bool warn_of_standstill(gw_text *text, const gw_study *study, int scenario) {
    const gw_run *runs = gw_study_runs(study, scenario, 0), *first = NULL;
    int run_count = study->def.controller_count * study->def.seed_count, locked = 0;
    for (int i = run_count - 1; i >= 0; i--) {
        if (!runs[i].metrics.standstill.vehicles) continue;
        first = &runs[i];
        locked++;
    }
    if (!first) return false;
    const gw_standstill *found = &first->metrics.standstill;
    gw_text_addf(text, "warning: %s: a standstill", study->sites[scenario].scenario->name);
    if (run_count > 1) gw_text_addf(text, " in %d of %d runs, the first", locked, run_count);
    gw_text_addf(text,
                 " under %s with seed %" PRIu64
                 ": junction \"%s\" has been blocked since %.0f s, and %d vehicles have stood for ten "
                 "minutes or more; the figures grow with the run's length\n",
                 study->def.controllers[first->controller], first->seed, found->junction, found->since_s,
                 found->vehicles);
    return true;
}

// With no service limit, a controller may leave a vehicle standing for as long as it likes.
static void warn_of_long_stop(gw_text *text, const gw_study *study, int scenario) {
    const gw_run *runs = gw_study_runs(study, scenario, 0), *worst = runs;
    for (int i = 1; i < study->def.controller_count * study->def.seed_count; i++) {
        if (runs[i].metrics.max_wait_s > worst->metrics.max_wait_s) worst = &runs[i];
    }
    double limit_s = STANDSTILL_SERVICE_LIMITS * study->def.protocol.service_limit_s;
    if (limit_s == 0 || worst->metrics.max_wait_s <= limit_s) return;
    gw_text_addf(text,
                 "warning: %s: a vehicle stood for %.0f s under %s with seed %" PRIu64
                 "; if that is gridlock, the figures grow with the run's length\n",
                 study->sites[scenario].scenario->name, worst->metrics.max_wait_s,
                 study->def.controllers[worst->controller], worst->seed);
}

static int teleports_of(const gw_run *run) {
    return run->metrics.teleports;
}

static int unfinished_of(const gw_run *run) {
    return run->metrics.vehicles.due - run->metrics.vehicles.finished;
}

// Of the scenario's run with the highest count, if that is over 0.
static void warn_of_vehicles(gw_text *text, const gw_study *study, int scenario,
                             int (*count_of)(const gw_run *), const char *what, const char *consequence) {
    const gw_run *runs = gw_study_runs(study, scenario, 0), *worst = runs;
    for (int i = 1; i < study->def.controller_count * study->def.seed_count; i++) {
        if (count_of(&runs[i]) > count_of(worst)) worst = &runs[i];
    }
    if (count_of(worst) == 0) return;
    gw_text_addf(text, "warning: %s: %s: %d under %s with seed %" PRIu64 "; %s\n",
                 study->sites[scenario].scenario->name, what, count_of(worst),
                 study->def.controllers[worst->controller], worst->seed, consequence);
}

void gw_fallbacks_warning(gw_text *text, int64_t fallbacks, int64_t labels, const char *first) {
    if (fallbacks == 0) return;
    gw_text_addf(text,
                 "warning: thresholds stood in for the model at %" PRId64 " of %" PRId64
                 " areas. The first: %s\n",
                 fallbacks, labels, first);
}

static void warn_of_ranking(gw_text *text, const gw_study *study) {
    int64_t fallbacks = 0, labels = 0;
    const char *first = "";
    for (int i = 0; i < study->run_count; i++) {
        const json_t *counts = json_object_get(json_object_get(study->runs[i].report, "ranking"), "counts");
        const char *own = json_string_value(json_object_get(counts, "first_fallback"));
        if (own && fallbacks == 0) first = own;
        fallbacks += json_integer_value(json_object_get(counts, "fallbacks"));
        labels += json_integer_value(json_object_get(counts, "areas"));
    }
    gw_fallbacks_warning(text, fallbacks, labels, first);
}

static void warn_of_faults(gw_text *text, const gw_study *study) {
    for (const gw_run *run = study->runs; run < study->runs + study->run_count; run++) {
        const gw_latched_fault *fault = &run->metrics.safety.latched;
        if (!fault->faults) continue;
        const gw_site *site = &study->sites[run->scenario];
        gw_text_addf(text, "warning: %s: junction \"%s\": the monitor saw ", site->scenario->name,
                     site->layout->signals[fault->signal].name);
        gw_add_faults(text, fault->faults);
        gw_text_addf(text, " at %g s under %s with seed %" PRIu64 ", and held it at all-red from then on\n",
                     fault->time_s, study->def.controllers[run->controller], run->seed);
    }
}

void gw_study_warnings(gw_text *text, const gw_study *study) {
    warn_of_faults(text, study);
    warn_of_ranking(text, study);
    for (int s = 0; s < study->def.scenario_count; s++) {
        int trips = gw_study_runs(study, s, 0)->metrics.vehicles.due;
        gw_site_warnings(text, &study->sites[s], trips, study->controlled);
        gw_hosted_warnings(text, study, s);
        if (!warn_of_standstill(text, study, s)) warn_of_long_stop(text, study, s);
        warn_of_vehicles(text, study, s, teleports_of, "SUMO's teleports out of a jam or a collision",
                         "they shorten trips, and protocol.no_teleports stops those out of jams");
        if (gw_run_traffic(study, gw_study_runs(study, s, 0)).open_ended) {
            warn_of_vehicles(text, study, s, unfinished_of, "trips that would not finish",
                             "that run was cut short, so give --duration for figures that compare");
        }
    }
}
