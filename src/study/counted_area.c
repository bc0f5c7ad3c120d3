#include "study/counted_area.h"

#include <math.h>
#include <string.h>

#include "scenario/junction/capacity.h"
#include "scenario/junction/file.h"
#include "study/filmed_area.h"

enum { BALANCING_STEPS = 200 };

int gw_counted_area_lane(const gw_counted_area *area, int bound, int index) {
    const gw_signal *signal = area->site.layout->signals;
    char road[32];
    (void)snprintf(road, sizeof road, "%s_in", gw_leg_name(bound));
    for (int a = 0; a < signal->approach_count; a++) {
        const gw_approach *approach = &signal->approaches[a];
        if (approach->network_road == gw_find_road(area->site.scenario->network, road) &&
            index < gw_set_size(approach->lanes))
            return gw_set_next(approach->lanes, 0) + index;
    }
    return GW_NONE;
}

// Drivers who have a choice take the emptier lane, until none would gain by it.
static void share_lanes(double *lane_vph, const gw_leg *leg, const double *way_vph) {
    double shares[GW_WAY_COUNT][GW_MAX_LEG_LANES] = {0};
    for (int step = 0; step < BALANCING_STEPS; step++) {
        for (int way = 0; way < GW_WAY_COUNT; way++) {
            double sum = 0;
            for (int i = 0; i < leg->lane_count; i++)
                sum += shares[way][i] =
                    step ? shares[way][i] / fmax(lane_vph[i], 1e-9) : leg->lanes[i] >> way & 1;
            for (int i = 0; sum > 0 && i < leg->lane_count; i++) shares[way][i] /= sum;
        }
        for (int i = 0; i < leg->lane_count; i++) {
            lane_vph[i] = 0;
            for (int way = 0; way < GW_WAY_COUNT; way++) lane_vph[i] += shares[way][i] * way_vph[way];
        }
    }
}

static void take_design_flows(gw_counted_area *area) {
    const gw_intersection *junction = area->site.scenario->intersection;
    gw_flows flows = gw_design_flows(junction);
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        double lane_vph[GW_MAX_LEG_LANES] = {0};
        share_lanes(lane_vph, &junction->legs[bound], &flows.vehicles_vph[gw_move(bound, 0)]);
        for (int i = 0; i < junction->legs[bound].lane_count; i++) {
            int lane = gw_counted_area_lane(area, bound, i);
            if (lane != GW_NONE) area->lane_per_minute[lane] = lane_vph[i] / 60;
        }
    }
}

static bool lay_out(gw_counted_area *area, const gw_protocol *protocol, gw_error *err) {
    if (!area->site.scenario) return false;
    area->site.layout = gw_layout_create(area->site.scenario, protocol, err);
    if (!area->site.layout) return gw_fail_within(err, "%s", area->path);
    return area->site.layout->signal_count == 1 ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: all its lanes can be green at once, so there is no signal to control; "
                   "count the entries of both streets",
                   area->path);
}

static bool is_junction(const char *path) {
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, GW_JUNCTION_FILE) == 0 || gw_is_file_in(path, GW_JUNCTION_FILE);
}

bool gw_counted_area_load(gw_counted_area *area, const char *path, const gw_area_reading *how,
                          gw_error *err) {
    *area = (gw_counted_area){.path = path};
    if (strstr(path, "://"))  // it may hold a password, so it is not quoted
        return gw_fail(err, GW_BAD_USAGE, "an area is a folder, not a URL; give a model's with --ranker");
    if (is_junction(path)) {
        gw_scenario_def def = gw_default_scenario_def();
        def.name = path;
        area->site.scenario = gw_scenario_load(&def, err);
        if (!lay_out(area, how->protocol, err)) return false;
        take_design_flows(area);
        return true;
    }
    json_t *summary = gw_film_summary_read(path, err);
    if (summary) area->site.scenario = gw_film_scenario(path, summary, how->config, err);
    bool ok = lay_out(area, how->protocol, err) && gw_film_measure(area, summary, how->ranking, err);
    json_decref(summary);
    return ok;
}
