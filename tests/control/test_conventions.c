// `fixed`, `maxpressure` and `sotl` under LibSignal's and RESCO's conventions, on counts made by hand.
#include "control/registry.h"
#include "signal/star.h"
#include "support/support.h"

static struct {
    gw_site site;
    gw_observation *observation;
    gw_decision *decisions;
} bench;

static int close_bench(void **state) {
    (void)state;
    gw_decisions_destroy(bench.decisions, bench.site.layout);
    gw_observation_destroy(bench.observation);
    gw_site_free(&bench.site);
    return 0;
}

// Two signals side by side. The western one is asked, a minute in, 5 s into its first phase.
static void open_bench(const char *protocol) {
    gw_error err;
    bench.site = named_site("grid:1x2", protocol);
    bench.observation = gw_observation_create(bench.site.layout, &err);
    bench.decisions = gw_decisions_create(bench.site.layout, &err);
    CHECK_OK(bench.observation && bench.decisions, err);
    bench.observation->time_s = 60;
    bench.observation->asked_count = 1;
    bench.observation->signals->asked = true;
    bench.observation->signals->green_s = 5;
}

static void put(int s, const char *movement, int seen, int waiting) {
    const gw_signal *signal = &bench.site.layout->signals[s];
    int lane = gw_set_next(signal->movements[movement_named(signal, movement)].lanes, 0);
    bench.observation->counts[signal->lanes[lane].network_lane] = (gw_lane_count){seen, waiting, 0};
}

static void expect(const char *name, const char *phase, const char *words) {
    gw_error err;
    gw_controller *rule = gw_controller_create(name, &(gw_controller_def){.layout = bench.site.layout}, &err);
    CHECK_OK(rule && gw_controller_decide(rule, bench.observation, true, bench.decisions, &err), err);
    gw_controller_destroy(rule);
    const char *reason = gw_text_string(&bench.decisions->reason);
    if (bench.decisions->phase != phase_named(bench.site.layout->signals, phase) || !strstr(reason, words))
        FAIL("expected %s and \"%s\", not: %s", phase, words, reason);
}

static void libsignal_fixed_time_counts_the_clearance(void **state) {
    (void)state;
    open_bench("libsignal");
    bench.observation->signals->green_s = 25;
    expect("fixed", "NTST", "its 30 s of clearance and green");
    bench.observation->time_s = 25;  // the first green had none
    expect("fixed", "ETWT", "25 s of its 30 s");
}

static void libsignal_pressure_sums_over_lane_links(void **state) {
    (void)state;
    open_bench("libsignal");
    put(0, "WT", 5, 0);
    put(0, "NT", 4, 4);
    expect("maxpressure", "ETWT", "15 vehicles before the line, less 0");
    put(1, "WL", 4, 0);
    expect("maxpressure", "NTST", "pressure, 8");  // an always-green right turn leads there too
    bench.observation->time_s = 0;
    expect("maxpressure", "ETWT", "held");
}

static void libsignal_sotl_moves_on_by_its_thresholds(void **state) {
    (void)state;
    static const int cases[][3] = {{0, 0, 0}, {0, 1, 1}, {1, 6, 0}, {3, 7, 1}, {4, 50, 0}};
    open_bench("libsignal");
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        put(0, "ET", 9, cases[i][0]);
        put(0, "SL", 50, cases[i][1]);
        expect("sotl", cases[i][2] ? "NTST" : "ETWT", cases[i][2] ? "is next" : "stays green");
    }
}

static void resco_pressure_is_of_two_streams_less_the_next_signal(void **state) {
    (void)state;
    open_bench("resco");
    put(0, "WT", 9, 5);
    put(0, "ET", 9, 1);
    put(0, "NT", 9, 4);
    put(0, "NR", 9, 9);
    expect("maxpressure", "ETWT", "6 waiting for WT and ET, less 0");
    put(1, "WL", 9, 1);
    put(1, "WR", 9, 2);
    expect("maxpressure", "NTST", "pressure, 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(libsignal_fixed_time_counts_the_clearance, close_bench),
        cmocka_unit_test_teardown(libsignal_pressure_sums_over_lane_links, close_bench),
        cmocka_unit_test_teardown(libsignal_sotl_moves_on_by_its_thresholds, close_bench),
        cmocka_unit_test_teardown(resco_pressure_is_of_two_streams_less_the_next_signal, close_bench),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
