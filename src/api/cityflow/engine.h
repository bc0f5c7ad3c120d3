// Inside a gw_cityflow.
#ifndef GW_API_CITYFLOW_ENGINE_H
#define GW_API_CITYFLOW_ENGINE_H

#include "api/cityflow/fleet.h"
#include "api/cityflow/replay.h"
#include "api/cityflow/schedule.h"
#include "scenario/cityflow.h"

// The state apart from the vehicles and the lights.
typedef struct gw_engine_tally {
    int step;
    int64_t due_count;     // since the reset
    int64_t trip_steps;    // summed over those
    int64_t pushed_count;  // ever: a reset keeps it, as CityFlow's does
    gw_twister twister;
} gw_engine_tally;

struct gw_cityflow {
    gw_path config_path;  // absolute
    gw_cityflow_config config;
    bool controls_lights;  // rlTrafficLight
    gw_scenario *scenario;
    uint64_t fingerprint;
    gw_arena arena;
    int *sorted_lanes;        // [lane_count]
    const char **link_names;  // [link_count]
    gw_replay *replay;        // NULL without saveReplay
    bool saves_replay;

    gw_engine_tally now;
    int *phases;  // [junction_count] as set by the caller
    gw_schedule schedule;
    uint64_t era;
    gw_fleet *fleet;
    gw_fleet *spare;  // the next era's is made here, so a failure harms nothing; may be NULL
};

// ---- archive.c ----

#define GW_ARCHIVE_FORMAT "greenwise.cityflow.Archive"
enum { GW_ARCHIVE_VERSION = 1 };

enum { GW_MAX_SAVED_ROADS = 1 << 27 };

typedef struct gw_saved_light {
    int phase;           // GW_NONE if it has none
    double remaining_s;  // on its own plan
} gw_saved_light;

typedef struct gw_saved_vehicle {
    gw_ticket ticket;  // its route is in the archive's roads, and its blocker among the archive's vehicles
    gw_vehicle_type type;  // if it was pushed
    bool running;
} gw_saved_vehicle;

struct gw_cityflow_archive {
    uint64_t fingerprint;
    gw_engine_tally now;
    int junction_count, vehicle_count, road_count;
    gw_saved_light *lights;
    gw_saved_vehicle *vehicles;  // those of a piece front to back, and those of a line in its order
    int *roads;
};

gw_cityflow_archive *gw_archive_create(int junction_count, int vehicle_count, size_t road_count,
                                       gw_error *err);

bool gw_engine_expect_fingerprint(const gw_cityflow *engine, uint64_t fingerprint, gw_error *err);

// Begins a new era at time 0, with no vehicles.
bool gw_engine_empty(gw_cityflow *engine, gw_error *err);

// Begins a new era with the same vehicles.
bool gw_engine_renew(gw_cityflow *engine, gw_error *err);

// ---- engine.c ----

// Makes sure that the fleet can take one more vehicle, which may begin an era.
bool gw_engine_make_room(gw_cityflow *engine, gw_error *err);

// Makes a vehicle due now. Its ticket has a name, a width, and a type, a route and a speed to enter with.
void gw_engine_release(gw_cityflow *engine, gw_ticket ticket);

// ---- lights.c ----

void gw_engine_show_phase(gw_cityflow *engine, int junction, int phase);
int gw_engine_phase(const gw_cityflow *engine, int junction);

// ---- vehicle_keys.c ----

#define GW_DEFAULT_WIDTH_M 2.0
#define GW_MAX_GIVEN_SPEED_MPS 1000.0

static inline double gw_flow_width_m(const gw_flow *flow) {
    return flow->width_m > 0 ? flow->width_m : GW_DEFAULT_WIDTH_M;
}

// What push_vehicle is told of a vehicle.
typedef struct gw_given_vehicle {
    gw_vehicle_type type;
    double speed_mps, width_m;
} gw_given_vehicle;

enum { GW_VEHICLE_KEY_COUNT = 10 };

bool gw_given_vehicle_read(gw_given_vehicle *given, const gw_cityflow_setting *settings, int count,
                           gw_error *err);
void gw_given_vehicle_write(const gw_given_vehicle *given,
                            gw_cityflow_setting settings[GW_VEHICLE_KEY_COUNT]);

#endif
