#include "traffic/survey.h"

#include "base/memory.h"
#include "base/random.h"
#include "scenario/queueing.h"
#include "support/support.h"

gw_intersection *new_site(double saturation_vph, double speed_kmh) {
    gw_error err;
    gw_intersection *site = gw_alloc(1, sizeof *site, &err);
    CHECK_OK(site, err);
    site->period_s = site->bin_s = 3600;
    site->heavy_counted = true;
    site->saturation_flow_vph = saturation_vph;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) site->legs[bound].speed_kmh = speed_kmh;
    return site;
}

void add_lane(gw_intersection *site, int move, int volume) {
    gw_leg *leg = &site->legs[gw_bound_of(move)];
    leg->lanes[leg->lane_count++] = (uint8_t)(1U << gw_way_of(move));
    site->volumes[move][0] = volume;
}

void set_green(gw_intersection *site, unsigned protected_moves, unsigned permitted_moves, double green_s,
               double cycle_s) {
    site->stage_count = 2;
    site->stages[0] = (gw_timing_stage){(uint16_t)protected_moves, (uint16_t)permitted_moves, green_s, 4, 1};
    site->stages[1] = (gw_timing_stage){.green_s = cycle_s - green_s - 5};
}

gw_scenario *scenario_of(gw_intersection *site) {
    gw_error err;
    CHECK_OK(gw_intersection_complete(site, &err), err);
    gw_scenario *scenario = gw_scenario_from_intersection(site, 0, &err);
    CHECK_OK(scenario, err);
    return scenario;
}

gw_traffic *traffic_of(const gw_scenario *scenario, uint64_t seed) {
    gw_error err;
    gw_traffic_def def = gw_default_traffic_def();
    def.seed = seed;
    def.duration_s = scenario->duration_s;
    gw_traffic *traffic = gw_traffic_create(scenario, &def, &err);
    CHECK_OK(traffic, err);
    return traffic;
}

const gw_movement *movement_of(const gw_scenario *scenario, int move) {
    unsigned moves =
        gw_moves_with_lanes(scenario->intersection) & gw_moves_with_green(scenario->intersection);
    return &scenario->network->movements[__builtin_popcount(moves & ((1U << move) - 1))];
}

static int queue_on(const gw_traffic *traffic, int lane) {
    gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane);
    int count = 0;
    while (count < vehicles.count && vehicles.at[count].stop_step != GW_NONE) count++;
    return count;
}

double survey_saturation_vph(double saturation_vph, double speed_kmh, int move, double heavy_share,
                             int queued) {
    enum { CYCLE_S = 240, GREEN_S = 140, STARTING = 4, SHORTEST_QUEUE = 8 };
    gw_intersection *site = new_site(saturation_vph, speed_kmh);
    site->period_s = site->bin_s = (heavy_share > 0 ? 4 : 1) * 3600;
    add_lane(site, move, queued * site->period_s / (CYCLE_S - GREEN_S));
    site->heavy[move][0] = (int)(heavy_share * site->volumes[move][0]);
    set_green(site, 1U << move, 0, GREEN_S, CYCLE_S);
    gw_scenario *scenario = scenario_of(site);
    gw_traffic *traffic = traffic_of(scenario, 0);
    int lane = scenario->network->links[0].from_lane, queue = 0, crossed = 0, last_id = GW_NONE, headways = 0;
    double last_s = 0, total_s = 0;
    while (gw_traffic_time_s(traffic) < scenario->duration_s) {
        if (fmod(gw_traffic_time_s(traffic), CYCLE_S) == 0) {
            queue = queue_on(traffic, lane);
            crossed = 0;
        }
        gw_traffic_step(traffic);
        gw_vehicles crossing = gw_traffic_on_link(traffic, 0);
        if (crossing.count == 0 || crossing.at[crossing.count - 1].id == last_id) continue;
        const gw_vehicle *newest = &crossing.at[crossing.count - 1];
        double crossed_s = gw_traffic_time_s(traffic) - newest->position_m / newest->speed_mps;
        crossed++;
        if (crossed > STARTING && crossed <= queue && queue >= SHORTEST_QUEUE) {
            total_s += crossed_s - last_s;
            headways++;
        }
        last_id = newest->id;
        last_s = crossed_s;
    }
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
    free(site);
    return 3600 * headways / total_s;
}

double survey_delay_s(gw_intersection *site, uint64_t seed) {
    gw_scenario *scenario = scenario_of(site);
    gw_traffic *traffic = traffic_of(scenario, seed);
    while (gw_traffic_time_s(traffic) < scenario->duration_s) gw_traffic_step(traffic);
    gw_error err;
    gw_trip_totals totals;
    CHECK_OK(gw_traffic_totals(traffic, &totals, &err), err);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
    return totals.delay_s;
}

// With no drivers: `free_s` is the green time that will have passed when the stop line is next free.
static double ideal_delay_s(gw_intersection *site, uint64_t seed) {
    gw_scenario *scenario = scenario_of(site);
    gw_traffic *traffic = traffic_of(scenario, seed);
    double cycle_s = gw_cycle_s(site), green_s = site->stages[0].green_s, free_s = 0, sum_s = 0;
    int count = gw_intersection_volume(site, NBT);
    for (int id = 0; id < count; id++) {
        double due_s = gw_traffic_trip(traffic, id).due_step * scenario->step_s;
        free_s = fmax(free_s, floor(due_s / cycle_s) * green_s + fmin(fmod(due_s, cycle_s), green_s));
        sum_s += fmin(floor(free_s / green_s) * cycle_s + fmod(free_s, green_s), site->period_s) - due_s;
        free_s += 3600 / site->saturation_flow_vph / site->legs[GW_NB].lane_count;
    }
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
    return sum_s / count;
}

static double webster_error(delay_case trial, int seed_count,
                            double (*delay_s)(gw_intersection *, uint64_t)) {
    int hours = trial.counts == RANDOM_DAY ? 24 : 1, bins = 4 * hours;
    double saturation_vph = trial.lane_count * trial.saturation_vph, sum_s = 0;
    int volume = (int)(hours * trial.load * saturation_vph * trial.green_s / trial.cycle_s);
    for (int seed = 0; seed < seed_count; seed++) {
        gw_intersection *site = new_site(trial.saturation_vph, trial.speed_kmh);
        gw_random random = gw_random_stream((uint64_t)seed, 0);
        site->period_s = hours * 3600;
        site->bin_s = 900;
        for (int lane = 0; lane < trial.lane_count; lane++) add_lane(site, NBT, 0);
        for (int i = 0; i < volume; i++)
            site->volumes[NBT][trial.counts == EVEN_HOUR ? i % bins : gw_random_below(&random, bins)]++;
        set_green(site, 1U << NBT, 0, trial.green_s, trial.cycle_s);
        sum_s += delay_s(site, (uint64_t)seed);
        free(site);
    }
    double flow_vps = volume / (hours * 3600.0);
    return sum_s / seed_count /
               gw_webster_delay_s(trial.cycle_s, trial.green_s, flow_vps, saturation_vph / 3600) -
           1;
}

double survey_webster_error(delay_case trial, int seed_count) {
    return webster_error(trial, seed_count, survey_delay_s);
}

double ideal_webster_error(delay_case trial, int seed_count) {
    return webster_error(trial, seed_count, ideal_delay_s);
}

double survey_served(gw_intersection *site, int move, int seed_count) {
    gw_scenario *scenario = scenario_of(site);
    const gw_movement *movement = movement_of(scenario, move);
    int served = 0;
    for (int seed = 0; seed < seed_count; seed++) {
        gw_traffic *traffic = traffic_of(scenario, (uint64_t)seed);
        while (gw_traffic_time_s(traffic) < scenario->duration_s) {
            gw_traffic_step(traffic);
            gw_lane_events events = gw_traffic_lane_events(traffic);
            for (const gw_lane_event *event = events.at; event < events.at + events.count; event++) {
                const gw_flow *flow =
                    &scenario->demand->flows[gw_traffic_trip(traffic, event->vehicle_id).flow];
                served += event->entered && scenario->network->lanes[event->lane].road == movement->to_road &&
                          scenario->demand->route_roads[flow->first_road] == movement->from_road;
            }
        }
        gw_traffic_destroy(traffic);
    }
    gw_scenario_destroy(scenario);
    return (double)served / seed_count;
}
