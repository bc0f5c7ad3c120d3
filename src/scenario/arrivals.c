#include "scenario/arrivals.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MAX_TRIPS = 10000000 };

static const double MIN_PERIOD_S = 1200, MAX_PERIOD_S = 3600;  // of a road's swing in load

static gw_vehicle_type car_for(const gw_network *network, const gw_grid_def *def) {
    gw_vehicle_type car = {.length_m = 5,
                           .min_gap_m = 2.5,
                           .max_accel_mps2 = 2,
                           .max_brake_mps2 = 4.5,
                           .usual_accel_mps2 = 2,
                           .usual_brake_mps2 = 4.5,
                           .headway_s = def->headway_s};
    for (int l = 0; l < network->lane_count; l++)
        car.max_speed_mps = fmax(car.max_speed_mps, network->lanes[l].max_speed_mps);
    return car;
}

// The rate follows a sine wave: arrivals are drawn at the peak rate, then thinned.
static bool add_entry_trips(const gw_arrivals *a, const gw_vehicle_type *car, int road, double mean_vph,
                            gw_error *err) {
    double surge = a->def->surge, peak_per_s = mean_vph * (1 + surge) / 3600;
    double period_s = MIN_PERIOD_S + gw_random_uniform(a->random) * (MAX_PERIOD_S - MIN_PERIOD_S);
    double start_turns = gw_random_uniform(a->random), time_s = 0;
    while (peak_per_s > 0) {
        time_s -= log(1 - gw_random_uniform(a->random)) / peak_per_s;
        if (time_s >= a->def->demand_s) break;
        double level = 1 + surge * sin(2 * M_PI * (start_turns + time_s / period_s));
        if (gw_random_uniform(a->random) * (1 + surge) >= level) continue;
        if (!a->add_route(a->context, road, err) ||
            !gw_demand_add_flow(a->builder, car, floor(time_s), floor(time_s), 1, err))
            return false;
    }
    return true;
}

// The entries' factors are uneven but average 1, so seeds differ in pattern and not in weight.
static bool add_trips(const gw_arrivals *a, double *factors, gw_error *err) {
    const gw_network *network = a->builder->network;
    int entry_count = 0;
    double factor_sum = 0;
    for (int road = 0; road < network->road_count; road++) {
        if (!a->is_entry[road]) continue;
        factors[road] = gw_draw_factor(a->random, a->def->imbalance);
        factor_sum += factors[road];
        entry_count++;
    }
    double total_vph = a->def->load_vph * entry_count;
    if (total_vph * a->def->demand_s / 3600 > MAX_TRIPS) {
        return gw_fail(err, GW_BAD_INPUT, "the demand would be over %d trips; lower load_vph or demand_s",
                       MAX_TRIPS);
    }
    gw_vehicle_type car = car_for(network, a->def);
    for (int road = 0; road < network->road_count; road++) {
        double mean_vph = total_vph * factors[road] / factor_sum * (a->loads ? a->loads[road] : 1);
        if (factors[road] > 0 && !add_entry_trips(a, &car, road, mean_vph, err)) return false;
    }
    return true;
}

bool gw_arrivals_draw(const gw_arrivals *arrivals, gw_error *err) {
    double *factors = gw_alloc(arrivals->builder->network->road_count, sizeof *factors, err);
    bool ok = factors && add_trips(arrivals, factors, err);
    free(factors);
    return ok;
}
