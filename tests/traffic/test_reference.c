// The simulator against figures measured on CityFlow, under each file's own plan.
#include <stdio.h>

#include "base/memory.h"
#include "support/figures.h"
#include "traffic/traffic.h"

typedef struct replay {
    gw_scenario *scenario;
    gw_traffic *traffic;
    char *table;
    char *rest;  // of the table, after its header
} replay;

static replay start(const char *folder, const char *name, uint64_t seed) {
    gw_error err;
    gw_path data = data_path(""), file;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.data_folder = data.text;
    gw_traffic_def traffic_def = gw_default_traffic_def();
    traffic_def.seed = seed;
    replay r;
    r.scenario = gw_scenario_load(&def, &err);
    CHECK_OK(r.scenario, err);
    r.traffic = gw_traffic_create(r.scenario, &traffic_def, &err);
    CHECK_OK(r.traffic, err);
    CHECK_OK(gw_path_format(&file, &err, "%s/%s.csv", folder, name), err);
    file = reference_path(file.text);
    r.table = gw_file_read(file.text, 1 << 24, NULL, &err);
    CHECK_OK(r.table, err);
    r.rest = r.table;
    strsep(&r.rest, "\n");
    return r;
}

static void finish(replay *r) {
    gw_traffic_destroy(r->traffic);
    gw_scenario_destroy(r->scenario);
    free(r->table);
}

static double next_number(replay *r) {
    return strtod(strsep(&r->rest, ",\n"), NULL);
}

static void run_until(replay *r, double time_s) {
    while (gw_traffic_time_s(r->traffic) < time_s) gw_traffic_step(r->traffic);
}

static void check_sample(replay *r, double speed_tolerance_mps) {
    const gw_network *network = r->scenario->network;
    int stopped = 0;
    double speed_sum_mps = 0;
    for (int i = 0; i < network->lane_count + network->link_count; i++) {
        bool is_lane = i < network->lane_count;
        gw_vehicles vehicles = is_lane ? gw_traffic_on_lane(r->traffic, i)
                                       : gw_traffic_on_link(r->traffic, i - network->lane_count);
        for (int k = 0; k < vehicles.count; k++) {
            stopped += is_lane && vehicles.at[k].stop_step != GW_NONE;
            speed_sum_mps += vehicles.at[k].speed_mps;
        }
    }
    gw_trip_totals totals = totals_of(r->traffic);
    CHECK_CLOSE(totals.counts.entered - totals.counts.finished, next_number(r), 0);
    CHECK_CLOSE(totals.counts.due - totals.counts.entered, next_number(r), 0);
    CHECK_CLOSE(stopped, next_number(r), 0);
    CHECK_CLOSE(speed_sum_mps, next_number(r), speed_tolerance_mps);
    CHECK_CLOSE(totals.trip_time_s, next_number(r), 0.0000501);
}

static void an_hour_matches_to_every_printed_digit(void **state) {
    const char *name = *state;
    replay r = start("plan", name, 0);
    // CityFlow's JSON reader misses the last bit of some of Manhattan's coordinates.
    double speed_tolerance_mps = strcmp(name, "manhattan") == 0 ? 0.0026 : 0.000501;
    while (*r.rest) {
        run_until(&r, next_number(&r));
        check_sample(&r, speed_tolerance_mps);
    }
    assert_int_equal(gw_traffic_steps(r.traffic), 3600);
    finish(&r);
}

static gw_vehicles on_drivable(const replay *r, const char *name) {
    const gw_network *network = r->scenario->network;
    for (int i = 0; i < network->lane_count; i++) {
        const gw_lane *lane = &network->lanes[i];
        size_t length = strlen(lane->name);
        if (strncmp(name, lane->name, length) != 0) continue;
        if (!name[length]) return gw_traffic_on_lane(r->traffic, i);
        for (int k = 0; k < lane->exit_count && strncmp(name + length, "_TO_", 4) == 0; k++) {
            int link = network->exits[lane->first_exit + k];
            const char *to = network->lanes[network->links[link].to_lane].name;
            if (strcmp(name + length + 4, to) == 0) return gw_traffic_on_link(r->traffic, link);
        }
    }
    FAIL("no lane or link %s", name);
}

static const gw_vehicle *find_vehicle(const replay *r, const char *name, const char *drivable) {
    gw_vehicles vehicles = on_drivable(r, drivable);
    for (int i = 0; i < vehicles.count; i++) {
        gw_trip trip = gw_traffic_trip(r->traffic, vehicles.at[i].id);
        char own[64];
        (void)snprintf(own, sizeof own, "flow_%d_%d", trip.flow, trip.serial);
        if (strcmp(own, name) == 0) return &vehicles.at[i];
    }
    FAIL("at %g s, %s is not on %s", gw_traffic_time_s(r->traffic), name, drivable);
}

static void every_vehicle_follows_its_trace(void **state) {
    replay r = start("trace", *state, 0);
    int unseen = 0;
    while (*r.rest) {
        double time_s = next_number(&r);
        if (time_s > gw_traffic_time_s(r.traffic)) {
            assert_int_equal(unseen, 0);
            run_until(&r, time_s);
            unseen = gw_traffic_counts(r.traffic).entered - gw_traffic_counts(r.traffic).finished;
        }
        const char *name = strsep(&r.rest, ",");
        const gw_vehicle *vehicle = find_vehicle(&r, name, strsep(&r.rest, ","));
        // The traces were rounded twice, so their last digit may be off by one.
        CHECK_CLOSE(vehicle->position_m, next_number(&r), 0.000101);
        CHECK_CLOSE(vehicle->speed_mps, next_number(&r), 0.000101);
        unseen--;
    }
    assert_int_equal(unseen, 0);
    assert_int_equal(gw_traffic_steps(r.traffic), 240);
    finish(&r);
}

static void other_seeds_draw_the_same_first_lanes(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint64_t seed;
        double trip_time_s;
    } runs[] = {{"atlanta", 1, 1114.50},
                {"atlanta", 2, 1094.26},
                {"cologne3-cityflow", 1, 67.93},
                {"cologne3-cityflow", 2, 647.31}};
    for (size_t i = 0; i < GW_COUNT(runs); i++) {
        replay r = start("plan", runs[i].name, runs[i].seed);
        run_until(&r, 3600);
        CHECK_CLOSE(totals_of(r.traffic).trip_time_s, runs[i].trip_time_s, 0.005);
        finish(&r);
    }
}

#define HOUR(name) {"an hour of " name, an_hour_matches_to_every_printed_digit, NULL, NULL, name}
#define TRACE(name) {"the trace of " name, every_vehicle_follows_its_trace, NULL, NULL, name}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOUR("jinan1"),
        HOUR("jinan2"),
        HOUR("jinan3"),
        HOUR("hangzhou1"),
        HOUR("hangzhou2"),
        HOUR("cityflow1x1"),
        HOUR("manhattan"),
        HOUR("atlanta"),
        HOUR("cologne3-cityflow"),
        TRACE("cityflow1x1"),
        TRACE("hangzhou1"),
        TRACE("atlanta"),
        TRACE("cologne3-cityflow"),
        cmocka_unit_test(other_seeds_draw_the_same_first_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
