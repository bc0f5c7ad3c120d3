// Calibrates drivers to a saturation flow: lets a queue go with the simulator's own following rule, times it
// at the stop line as the HCM does, and corrects the drivers' headway until the two agree.
#include "scenario/driver.h"
#include "scenario/junction/capacity.h"
#include "scenario/junction/parts.h"

enum {
    QUEUED = 16,
    STARTING = 4,     // their headways hold the start-up lost time, and are not measured
    HEAVY_EVERY = 4,  // in the queue that calibrates heavy vehicles
    CORRECTIONS = 6,
};

static const double SHORTEST_HEADWAY_S = GW_JUNCTION_STEP_S;

// On a slow street drivers speed up more gently, so the start-up lost time stays near 2 s.
static const double GENTLER_BELOW_MPS = 12;

double gw_way_factor(int way) {
    return way == GW_WAY_THROUGH ? 1 : way == GW_WAY_RIGHT ? 0.85 : 0.95;
}

// Acceleration sets the start-up lost time, and hard braking how much of the yellow is used. The two about
// cancel.
static gw_vehicle_type vehicle(double length_m, double accel_mps2, double speed_mps, double headway_s) {
    static const double GAP_M = 2.5, BRAKE_MPS2 = 3.4, HARD_BRAKE_MPS2 = 3.7;
    return (gw_vehicle_type){.length_m = length_m,
                             .min_gap_m = GAP_M,
                             .max_speed_mps = speed_mps,
                             .max_accel_mps2 = accel_mps2,
                             .usual_accel_mps2 = accel_mps2,
                             .max_brake_mps2 = HARD_BRAKE_MPS2,
                             .usual_brake_mps2 = BRAKE_MPS2,
                             .headway_s = headway_s};
}

typedef struct queued {
    gw_driver driver;
    double position_m, speed_mps;  // past the line
    double crossed_s;
} queued;

static double next_speed_mps(const queued *own, const queued *ahead, bool turns) {
    const gw_vehicle_type *type = &own->driver.type;
    double speed_mps = fmin(type->max_speed_mps, own->speed_mps + type->max_accel_mps2 * GW_JUNCTION_STEP_S);
    if (turns && own->position_m <= 0) speed_mps = fmin(speed_mps, GW_TURN_SPEED_MPS);
    if (!ahead) return speed_mps;
    double gap_m = ahead->position_m - ahead->driver.type.length_m - own->position_m;
    return fmax(0, fmin(speed_mps, gw_following_speed(&own->driver, own->speed_mps, &ahead->driver,
                                                      ahead->speed_mps, gap_m)));
}

// The mean headway at the line. From `first_heavy` on, unless that is GW_NONE, one in every few is heavy.
static double discharge_headway_s(const gw_fleet *fleet, bool turns, int first_heavy) {
    queued queue[QUEUED];
    double position_m = 0;
    for (int i = 0; i < QUEUED; i++) {
        gw_vehicle_type type = i % HEAVY_EVERY == first_heavy ? fleet->heavy : fleet->car;
        queue[i] = (queued){.driver = {.type = type, .step_s = GW_JUNCTION_STEP_S}, .position_m = position_m};
        position_m -= type.length_m + type.min_gap_m;
    }
    for (int step = 1; queue[QUEUED - 1].position_m <= 0; step++) {
        for (int i = QUEUED - 1; i >= 0; i--) {
            queued *own = &queue[i];
            double speed_mps = next_speed_mps(own, i > 0 ? own - 1 : NULL, turns);
            double moved_m = (own->speed_mps + speed_mps) / 2 * GW_JUNCTION_STEP_S;
            own->position_m += moved_m;
            own->speed_mps = speed_mps;
            if (own->position_m > 0 && own->crossed_s == 0)
                own->crossed_s = (step - own->position_m / moved_m) * GW_JUNCTION_STEP_S;
        }
    }
    return (queue[QUEUED - 1].crossed_s - queue[STARTING - 1].crossed_s) / (QUEUED - STARTING);
}

gw_fleet gw_calibrate_fleet(double speed_mps, bool turns, double saturation_vph) {
    double wanted_s = 3600 / saturation_vph;
    double zest = fmin(1, speed_mps / GENTLER_BELOW_MPS);
    gw_fleet fleet = {.car = vehicle(4.5, 2 * zest, speed_mps, wanted_s),
                      .heavy = vehicle(14, 1.3 * zest, speed_mps, wanted_s)};
    for (int i = 0; i < CORRECTIONS; i++) {
        double error_s = discharge_headway_s(&fleet, turns, GW_NONE) - wanted_s;
        fleet.car.headway_s = fmax(SHORTEST_HEADWAY_S, fleet.car.headway_s - error_s);
    }
    for (int i = 0; i < CORRECTIONS; i++) {
        double error_s =
            HEAVY_EVERY * (discharge_headway_s(&fleet, turns, 1) - wanted_s) - (GW_HEAVY_CARS - 1) * wanted_s;
        fleet.heavy.headway_s = fmax(SHORTEST_HEADWAY_S, fleet.heavy.headway_s - error_s);
    }
    return fleet;
}
