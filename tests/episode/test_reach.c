// What a signal sees of a street that junctions without signals cut into pieces.
#include "base/text.h"
#include "episode/episode.h"
#include "signal/star.h"
#include "support/support.h"

enum { STREET_ROADS = 5, ENTERING_ROADS = 3, SIGNAL = 3, WEST = 0, SOUTH = 1 };

// West to east, with the signal at x = 0.
static const double CUTS_M[STREET_ROADS + 1] = {-340, -70, -30, 0, 8, 150};

static void add_way(gw_text *text, const char *from, const char *to) {
    gw_text_addf(text,
                 "{\"type\": \"go_straight\", \"startRoad\": \"%s\", \"endRoad\": \"%s\", "
                 "\"laneLinks\": [{\"startLaneIndex\": 0, \"endLaneIndex\": 0}]}",
                 from, to);
}

static void add_road(gw_text *text, const char *name, const char *from, const char *to, gw_point a,
                     gw_point b) {
    gw_text_addf(
        text,
        "{\"id\": \"%s\", \"startIntersection\": \"%s\", \"endIntersection\": \"%s\", \"points\": "
        "[{\"x\": %g, \"y\": %g}, {\"x\": %g, \"y\": %g}], \"lanes\": [{\"width\": 3, \"maxSpeed\": 10}]}",
        name, from, to, a.x_m, a.y_m, b.x_m, b.y_m);
}

static gw_path write_network(void) {
    static const char *const cuts[] = {"j0", "j1", "j2", "j3", "j4", "j5"};
    static const char *const roads[] = {"r0", "r1", "r2", "r3", "r4"};
    gw_text text = {0};
    gw_text_add(&text, "{\"intersections\": [");
    for (int j = 0; j <= STREET_ROADS; j++) {
        bool end = j == 0 || j == STREET_ROADS;
        gw_text_addf(&text,
                     "{\"id\": \"%s\", \"point\": {\"x\": %g, \"y\": 0}, \"width\": 0, \"virtual\": %s, "
                     "\"roadLinks\": [",
                     cuts[j], CUTS_M[j], end ? "true" : "false");
        if (!end) add_way(&text, roads[j - 1], roads[j]);
        if (j == SIGNAL) {
            gw_text_add(&text, ",");
            add_way(&text, "in", "out");
            gw_text_add(
                &text, "], \"trafficLight\": {\"lightphases\": [{\"time\": 30, \"availableRoadLinks\": [1]}, "
                       "{\"time\": 30, \"availableRoadLinks\": [0]}]}},");
        } else {
            gw_text_add(&text, "]},");
        }
    }
    gw_text_add(&text, "{\"id\": \"s\", \"point\": {\"x\": 0, \"y\": -99}, \"virtual\": true}, "
                       "{\"id\": \"n\", \"point\": {\"x\": 0, \"y\": 99}, \"virtual\": true}], \"roads\": [");
    for (int r = 0; r < STREET_ROADS; r++) {
        add_road(&text, roads[r], cuts[r], cuts[r + 1], (gw_point){CUTS_M[r], 0},
                 (gw_point){CUTS_M[r + 1], 0});
        gw_text_add(&text, ",");
    }
    add_road(&text, "in", "s", cuts[SIGNAL], (gw_point){0, -99}, (gw_point){0, 0});
    gw_text_add(&text, ",");
    add_road(&text, "out", cuts[SIGNAL], "n", (gw_point){0, 0}, (gw_point){0, 99});
    gw_text_add(&text, "]}");
    gw_path path = scratch_file("roadnet.json", gw_text_string(&text));
    gw_text_free(&text);
    return path;
}

static gw_site load_street(void) {
    gw_error err;
    gw_path roadnet = write_network();
    gw_path flows = scratch_file(
        "flow.json",
        "[{\"vehicle\": {\"length\": 5, \"maxPosAcc\": 2, \"maxNegAcc\": 4.5, \"usualPosAcc\": 2, "
        "\"usualNegAcc\": 4.5, \"minGap\": 2.5, \"maxSpeed\": 10, \"headwayTime\": 2}, "
        "\"route\": [\"r0\", \"r4\"], \"interval\": 11}]");
    gw_scenario_def def = {.roadnet_path = roadnet.text, .flow_path = flows.text};
    gw_protocol protocol = protocol_named("field");
    protocol.service_limit_s = 0;
    gw_site site;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    return site;
}

static gw_episode *begin(const gw_site *site, double duration_s) {
    gw_error err;
    gw_episode_def def = gw_default_episode_def();
    def.traffic.duration_s = duration_s;
    gw_episode *episode = gw_episode_create(site->scenario, site->layout, &def, &err);
    CHECK_OK(episode, err);
    return episode;
}

static void keep_the_street_red(gw_episode *episode) {
    gw_error err;
    CHECK_OK(gw_episode_advance_phases(episode, (int[]){0}, &err), err);
}

static void a_cut_street_is_seen_whole(void **state) {
    (void)state;
    gw_site site = load_street();
    const gw_signal *signal = &site.layout->signals[0];
    CHECK_CLOSE(signal->lanes[WEST].reach_m, -CUTS_M[0], 1e-6);
    CHECK_CLOSE(signal->lanes[SOUTH].reach_m, 99, 1e-6);
    gw_episode *episode = begin(&site, 240);
    const gw_observation *observation = gw_episode_observation(episode);
    const gw_lane_observation *west = &observation->lanes[WEST];
    assert_true(observation->time_s == 5);  // asked for a vehicle that is still two roads away
    for (; !gw_episode_done(episode); keep_the_street_red(episode)) {
        const gw_traffic *traffic = gw_episode_traffic(episode);
        int queue = 0, arrivals[GW_ARRIVAL_BINS] = {0};
        for (int r = 0; r < ENTERING_ROADS; r++) {
            gw_vehicles vehicles = gw_traffic_on_lane(traffic, r);
            for (int i = 0; i < vehicles.count; i++) {
                bool stopped = vehicles.at[i].stop_step != GW_NONE;
                queue += stopped;
                arrivals[(int)((-CUTS_M[r] - vehicles.at[i].position_m) / 50)] += !stopped;
            }
        }
        assert_int_equal(west->queue, queue);
        assert_int_equal(west->queue + west->moving, gw_traffic_counts(traffic).entered);
        assert_memory_equal(west->arrivals, arrivals, sizeof arrivals);
        CHECK_CLOSE(west->exit_room_m, CUTS_M[STREET_ROADS], 1e-6);
    }
    assert_true(west->queue > 15 && west->longest_wait_s > 180);
    assert_true(observation->signals->neglected_s == west->longest_wait_s);
    assert_string_equal(signal->movements[observation->signals->neglected_movement].name, "WT");
    gw_episode_destroy(episode);
    gw_site_free(&site);
}

static int count_on_approach(const gw_approach *approach, const gw_signal *signal,
                             const gw_traffic *traffic) {
    int count = 0;
    GW_EACH(l, approach->lanes) count += gw_traffic_on_lane(traffic, signal->lanes[l].network_lane).count;
    for (int i = 0; i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        count += stretch->network_lane != GW_NONE ? gw_traffic_on_lane(traffic, stretch->network_lane).count
                                                  : gw_traffic_on_link(traffic, stretch->network_link).count;
    }
    return count;
}

// Only a vehicle at the head of several red lanes counts for each of them.
static void vehicles_behind_a_bay_are_shared_among_its_lanes(void **state) {
    (void)state;
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = "grid:3x3";
    def.grid.irregular_share = 1;
    gw_protocol protocol = protocol_named("field");
    gw_site site;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    gw_episode *episode = begin(&site, 600);
    int behind_bays = 0, counted_again = 0;
    while (!gw_episode_done(episode)) {
        for (int s = 0; s < site.layout->signal_count; s++) {
            const gw_signal *signal = &site.layout->signals[s];
            const gw_lane_observation *lanes = gw_episode_observation(episode)->signals[s].lanes;
            for (int a = 0; a < signal->approach_count; a++) {
                const gw_approach *approach = &signal->approaches[a];
                int seen = 0, there = count_on_approach(approach, signal, gw_episode_traffic(episode));
                GW_EACH(l, approach->lanes) seen += lanes[l].queue + lanes[l].moving;
                assert_int_in_range(seen, there, there + gw_set_size(approach->lanes) - 1);
                behind_bays += approach->stretch_count > 0 ? there : 0;
                counted_again += seen - there;
            }
        }
        CHECK_OK(gw_episode_advance_phases(episode, (int[9]){0}, &err), err);
    }
    assert_true(behind_bays > 1000 && counted_again < behind_bays / 20);
    gw_episode_destroy(episode);
    gw_site_free(&site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_street_is_seen_whole),
        cmocka_unit_test(vehicles_behind_a_bay_are_shared_among_its_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
