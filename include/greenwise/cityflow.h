// The built-in simulator driven as CityFlow's Engine is: a step at a time with no set end, with the lights,
// the vehicles and their routes in the caller's hands. No guard stands between a phase and the lights.
// docs/cityflow.md lists the differences. One thread at a time may use an engine.
#ifndef GREENWISE_CITYFLOW_H
#define GREENWISE_CITYFLOW_H

#include <greenwise/error.h>
#include <stdint.h>

// An engine: one network, its flows and the vehicles on it.
typedef struct gw_cityflow gw_cityflow;

// From a CityFlow config. A relative `dir` is taken from the working folder or, if the road network is not
// there, from the config's folder or one above it. With `saveReplay`, it replaces both replay files.
GW_API gw_cityflow *gw_cityflow_create(const char *config_path, gw_error *err);
GW_API void gw_cityflow_destroy(gw_cityflow *engine);

// ---- Time ----

// Fails if memory runs out, a limit is passed or the replay cannot be written.
GW_API bool gw_cityflow_step(gw_cityflow *engine, gw_error *err);

// Returns to time 0 and an empty network. Random draws go on from where they were, unless `reseed` takes them
// back to the config's seed.
GW_API bool gw_cityflow_reset(gw_cityflow *engine, bool reseed, gw_error *err);
GW_API void gw_cityflow_set_seed(gw_cityflow *engine, uint32_t seed);

// Since the start or the last reset.
GW_API double gw_cityflow_time_s(const gw_cityflow *engine);

// Over the vehicles that have finished, are running or wait to enter; 0 if there are none.
GW_API double gw_cityflow_average_travel_time_s(const gw_cityflow *engine);

// ---- Lanes. Lanes and then lane links are numbered from 0, as *drivables*. ----

typedef struct gw_cityflow_list {
    const int *at;  // [count]
    int count;
} gw_cityflow_list;

// Every lane, in the order of their ids.
GW_API gw_cityflow_list gw_cityflow_lanes(const gw_cityflow *engine);
GW_API int gw_cityflow_drivable_count(const gw_cityflow *engine);

// They last as long as the engine. A lane link has only the first, and what is no drivable has none.
typedef struct gw_cityflow_ids {
    const char *drivable, *road, *intersection;  // the one that the road leads to
} gw_cityflow_ids;

// As CityFlow names them.
GW_API gw_cityflow_ids gw_cityflow_drivable_ids(const gw_cityflow *engine, int drivable);

// Fills counts[lane] with each lane's vehicles, or with only those under 0.1 m/s.
GW_API void gw_cityflow_count_on_lanes(const gw_cityflow *engine, bool only_stopped, int *counts);

// ---- Lights. An unknown intersection or phase is GW_BAD_USAGE, and the message lists the known ones. ----

// GW_UNSUPPORTED unless the config has `rlTrafficLight`. An intersection with no phases ignores it.
GW_API bool gw_cityflow_set_phase(gw_cityflow *engine, const char *intersection, int phase, gw_error *err);

// What the next step will show, as an index of its `lightphases`; -1 if it has none.
GW_API bool gw_cityflow_phase(const gw_cityflow *engine, const char *intersection, int *phase, gw_error *err);

// ---- Vehicles ----
//
// A vehicle is a number from 0. It names no other vehicle until the *era* changes, which a step, a push, a
// reset or a load may do, so a caller may keep things by it. A list lasts until the next of those calls.

// Compare it with the one in which you kept something.
GW_API uint64_t gw_cityflow_era(const gw_cityflow *engine);

// Every vehicle of this era is below it.
GW_API int gw_cityflow_vehicle_bound(const gw_cityflow *engine);

// It leaves out those that wait to enter.
GW_API int gw_cityflow_running_count(const gw_cityflow *engine);

typedef enum gw_cityflow_listing {
    GW_CITYFLOW_RUNNING,        // in the order of CityFlow's get_vehicles
    GW_CITYFLOW_WITH_WAITING,   // the same with those that wait to enter
    GW_CITYFLOW_RUNNING_BY_ID,  // in the order of their ids, as in CityFlow's dicts
} gw_cityflow_listing;

// Those of the whole network.
GW_API gw_cityflow_list gw_cityflow_vehicles(gw_cityflow *engine, gw_cityflow_listing listing);

// Front to back.
GW_API gw_cityflow_list gw_cityflow_vehicles_on(gw_cityflow *engine, int drivable);

// -1 unless it is running or waits to enter.
GW_API int gw_cityflow_find_vehicle(gw_cityflow *engine, const char *id);

// flow_<flow>_<count> or manually_pushed_<count>, for this era; NULL if it is no vehicle.
GW_API const char *gw_cityflow_vehicle_id(const gw_cityflow *engine, int vehicle);

enum { GW_CITYFLOW_WAITING = -1, GW_CITYFLOW_GONE = -2 };

typedef struct gw_cityflow_vehicle {
    int drivable;    // or one of those two, and then the rest is 0
    int roads_left;  // with the one that it is on or, on a lane link, has left
    double speed_mps;
    double distance_m;  // of its front, from the start of the drivable
} gw_cityflow_vehicle;

// Where it is now, and how fast it goes.
GW_API gw_cityflow_vehicle gw_cityflow_vehicle_state(gw_cityflow *engine, int vehicle);

typedef enum gw_cityflow_quantity {
    GW_CITYFLOW_SPEED_MPS,
    GW_CITYFLOW_DISTANCE_M,
    GW_CITYFLOW_TRAVEL_TIME_S,   // since it was due or pushed
    GW_CITYFLOW_WAITING_TIME_S,  // its current stop under 0.1 m/s, on this drivable
} gw_cityflow_quantity;

// Fills values[vehicles.count], with 0 for one that is not running.
GW_API void gw_cityflow_measure(gw_cityflow *engine, gw_cityflow_list vehicles, gw_cityflow_quantity quantity,
                                double *values);

// One of a running vehicle's roads_left, from 0; else NULL.
GW_API const char *gw_cityflow_route_road(gw_cityflow *engine, int vehicle, int index);

// The vehicle ahead, which may be on a later drivable, or -1.
GW_API int gw_cityflow_leader(gw_cityflow *engine, int vehicle);

// For its next step on the road. Limits, lights and the distance that it needs to brake still bind.
GW_API bool gw_cityflow_set_speed(gw_cityflow *engine, int vehicle, double speed_mps, gw_error *err);

// roads[road_count] follow its current road, and gaps are filled by shortest paths. A refusal says why, and
// changes nothing.
GW_API bool gw_cityflow_set_route(gw_cityflow *engine, int vehicle, const char *const *roads, int road_count,
                                  gw_error *err);

typedef struct gw_cityflow_setting {
    const char *name;  // `speed`, or a key of a flow's `vehicle`; what is left out has CityFlow's default
    double value;
} gw_cityflow_setting;

// Adds a vehicle, which is due at once. As in CityFlow, settings with other names are passed over.
GW_API bool gw_cityflow_push_vehicle(gw_cityflow *engine, const gw_cityflow_setting *settings,
                                     int setting_count, const char *const *roads, int road_count,
                                     gw_error *err);

enum { GW_CITYFLOW_NUMBER_BYTES = 32 };

// Writes a number under 1e9 as get_vehicle_info gives it, which is printf's %f, and returns its length.
GW_API int gw_cityflow_spell(double number, char text[GW_CITYFLOW_NUMBER_BYTES]);

// ---- Archives: all that the future depends on, for any engine of the same network, flows and interval ----

// It never changes, and may be loaded any number of times.
typedef struct gw_cityflow_archive gw_cityflow_archive;

// It may outlive the engine.
GW_API gw_cityflow_archive *gw_cityflow_snapshot(gw_cityflow *engine, gw_error *err);
GW_API void gw_cityflow_archive_destroy(gw_cityflow_archive *archive);

// Writes the file whole or not at all.
GW_API bool gw_cityflow_dump(const gw_cityflow_archive *archive, const char *path, gw_error *err);

// On failure, both leave the engine as it was.
GW_API bool gw_cityflow_load(gw_cityflow *engine, const gw_cityflow_archive *archive, gw_error *err);
GW_API bool gw_cityflow_load_file(gw_cityflow *engine, const char *path, gw_error *err);

// ---- Replays for CityFlow's frontend. Asking for one is GW_UNSUPPORTED without `saveReplay`. ----

// Whether the steps from now on are added to the replay.
GW_API bool gw_cityflow_set_save_replay(gw_cityflow *engine, bool on, gw_error *err);

// `file` is relative to the config's `dir`, and is replaced.
GW_API bool gw_cityflow_set_replay_file(gw_cityflow *engine, const char *file, gw_error *err);

#endif
