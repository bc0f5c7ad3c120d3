// Times saving the simulator's state and restoring it, for bench/speed.
// Usage: copy_state CONFIG STEPS REPEATS
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "traffic/traffic.h"

static bool time_copies(const gw_scenario *scenario, int steps, int repeats, gw_error *err) {
    gw_traffic_def def = gw_default_traffic_def();
    gw_traffic *traffic = gw_traffic_create(scenario, &def, err);
    gw_traffic *saved = traffic ? gw_traffic_create(scenario, &def, err) : NULL;
    bool ok = saved != NULL;
    for (int i = 0; ok && i < steps; i++) gw_traffic_step(traffic);
    double start_s = gw_clock_s();
    for (int i = 0; ok && i < repeats; i++)
        ok = gw_traffic_copy(saved, traffic, err) && gw_traffic_copy(traffic, saved, err);
    double time_s = (gw_clock_s() - start_s) / repeats;
    if (ok) {
        gw_trip_counts counts = gw_traffic_counts(traffic);
        printf("{\"time_s\": %.9g, \"outcome\": %d}\n", time_s, counts.entered - counts.finished);
    }
    gw_traffic_destroy(saved);
    gw_traffic_destroy(traffic);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        (void)fputs("Usage: copy_state CONFIG STEPS REPEATS\n", stderr);
        return 2;
    }
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = argv[1];
    gw_scenario *scenario = gw_scenario_load(&def, &err);
    bool ok = scenario &&
              time_copies(scenario, (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10), &err);
    if (!ok) (void)fprintf(stderr, "%s\n", err.message);
    gw_scenario_destroy(scenario);
    return !ok;
}
