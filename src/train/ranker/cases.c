#include "train/ranker/cases.h"

#include <math.h>
#include <stdlib.h>

#include "base/least.h"

enum { MAX_LANES = 5, MAX_MOVE_VPH = 400, HOUR_S = 3600, SCALING_STEPS = 4 };

static void describe_junction(gw_intersection *site, gw_random *random) {
    *site = (gw_intersection){.site = "generated", .period_s = HOUR_S, .bin_s = HOUR_S};
    int missing = gw_random_below(random, 2) ? gw_random_below(random, GW_BOUND_COUNT) : GW_NONE;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (bound == missing) continue;
        site->legs[bound].lane_count = 1 + gw_random_below(random, MAX_LANES);
        site->legs[bound].lanes_seen = true;
        // These volumes only decide what the lanes are for, and which lefts are protected.
        for (int way = GW_WAY_LEFT; way < GW_WAY_COUNT; way++) {
            int move = gw_move(bound, way);
            if (gw_move_exit(move) != missing)
                site->volumes[move][0] = 1 + gw_random_below(random, MAX_MOVE_VPH);
        }
    }
}

static bool add_junction(gw_area_cases *cases, gw_intersection *site, const gw_protocol *protocol,
                         gw_random *random, gw_error *err) {
    describe_junction(site, random);
    int j = cases->junction_count++;
    cases->scenarios[j] =
        gw_intersection_complete(site, err) ? gw_scenario_from_intersection(site, 0, err) : NULL;
    cases->layouts[j] = cases->scenarios[j] ? gw_layout_create(cases->scenarios[j], protocol, err) : NULL;
    return cases->layouts[j] != NULL || gw_fail_within(err, "a generated junction");
}

// From nearly even to a single busy lane.
static void draw_shares(double *shares, const gw_signal *signal, gw_random *random) {
    double spread = 0.2 + gw_random_uniform(random), idle_share = pow(gw_random_uniform(random), 4);
    for (int a = 0; a < signal->approach_count; a++) {
        double weight = exp(spread * gw_random_normal(random));
        GW_EACH(l, signal->approaches[a].lanes) {
            shares[l] = gw_random_uniform(random) < idle_share
                            ? 0
                            : weight * exp(spread * gw_random_normal(random) / 2);
        }
    }
    shares[gw_random_below(random, signal->lane_count)] += 1;
}

static gw_area draw_area(const gw_layout *layout, gw_priority band, const gw_ranking_def *def,
                         gw_random *random) {
    const double edges[] = {0, def->medium_from, def->high_from, 2 * def->high_from};
    double target = edges[band] + gw_random_uniform(random) * (edges[band + 1] - edges[band]);
    int signal = gw_random_below(random, layout->signal_count);
    double lanes[GW_SET_CAPACITY] = {0};
    draw_shares(lanes, &layout->signals[signal], random);
    gw_area area = gw_area_measure(layout, signal, lanes, def);
    // One step is exact, unless lefts that give way lose capacity as the traffic grows.
    for (int step = 0; step < SCALING_STEPS && area.per_minute > 0; step++) {
        double scale = pow(target / gw_area_volume_over_capacity(&area), step == 0 ? 1 : 0.6);
        for (int l = 0; l < area.signal->lane_count; l++) lanes[l] *= scale;
        area = gw_area_measure(layout, signal, lanes, def);
    }
    return area;
}

bool gw_area_cases_draw(gw_area_cases *cases, const gw_area_cases_def *def, gw_random *random,
                        gw_error *err) {
    *cases = (gw_area_cases){.areas = gw_alloc(def->count, sizeof(gw_area), err), .count = def->count};
    gw_intersection *site = gw_alloc(1, sizeof *site, err);
    bool ok = cases->areas && site;
    while (ok && cases->junction_count < gw_least(def->count, GW_MAX_CASE_JUNCTIONS))
        ok = add_junction(cases, site, def->protocol, random, err);
    free(site);
    for (int i = 0; ok && i < def->count; i++) {
        const gw_layout *layout = cases->layouts[i % cases->junction_count];
        if (def->layout_count > 0 && gw_random_below(random, 2))
            layout = def->layouts[gw_random_below(random, def->layout_count)];
        cases->areas[i] = draw_area(layout, i % GW_PRIORITY_COUNT, def->ranking, random);
    }
    return ok;
}

bool gw_area_cases_carry(gw_area_cases *cases, gw_parcel *parcel, gw_error *err) {
    GW_PARCEL_VALUE(parcel, cases->count);
    gw_parcel_array(parcel, (void *)&cases->areas, cases->count, sizeof(gw_area), NULL);
    bool arrived = gw_parcel_arrived(parcel);
    if (arrived) cases->stand_ins = gw_alloc(GW_SET_CAPACITY + 1, sizeof(gw_signal), err);
    if ((arrived && !cases->stand_ins) || !gw_parcel_check(parcel, err)) return false;
    for (gw_area *area = cases->areas; area < cases->areas + cases->count; area++) {
        int lanes = arrived ? 0 : area->signal->lane_count;
        GW_PARCEL_VALUE(parcel, lanes);
        if (!arrived) continue;
        cases->stand_ins[lanes].lane_count = lanes;
        area->signal = &cases->stand_ins[lanes];
        area->name = NULL;
    }
    return true;
}

void gw_area_cases_free(gw_area_cases *cases) {
    for (int j = 0; j < cases->junction_count; j++) {
        gw_layout_destroy(cases->layouts[j]);
        gw_scenario_destroy(cases->scenarios[j]);
    }
    free(cases->areas);
    free(cases->stand_ins);
}

json_t *gw_area_cases_score(const gw_area_cases *cases, const gw_rank *ranks, const gw_ranking_def *def) {
    enum { FALLBACK = GW_PRIORITY_COUNT };
    int said[GW_PRIORITY_COUNT][FALLBACK + 1] = {0};
    double agreeing = 0, fallbacks = 0, misquoting = 0;
    for (int i = 0; i < cases->count; i++) {
        int truth = gw_threshold_priority(&cases->areas[i], def);
        int answer = ranks[i].by == GW_RANKED_BY_FALLBACK ? FALLBACK : (int)ranks[i].priority;
        said[truth][answer]++;
        agreeing += answer == truth;
        fallbacks += answer == FALLBACK;
        misquoting += ranks[i].misquotes;
    }
    json_t *score =
        json_pack("{si sf sf sf}", "cases", cases->count, "agreement", agreeing / cases->count,
                  "fallback_rate", fallbacks / cases->count, "misquote_rate", misquoting / cases->count);
    for (int truth = 0; truth < GW_PRIORITY_COUNT; truth++) {
        const int *row = said[truth];
        json_t *answers =
            json_pack("{si si si si}", "said_low", row[GW_PRIORITY_LOW], "said_medium",
                      row[GW_PRIORITY_MEDIUM], "said_high", row[GW_PRIORITY_HIGH], "fallback", row[FALLBACK]);
        if (json_object_set_new(score, gw_priority_names[truth], answers) == 0) continue;
        json_decref(score);
        return NULL;
    }
    return score;
}
