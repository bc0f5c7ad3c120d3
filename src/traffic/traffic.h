// What moves vehicles: the built-in simulator or, for a scenario with `sumo`, a SUMO process. A gw_traffic
// holds all that changes in an episode; its scenario must outlive it. One thread at a time may change a
// gw_traffic. The built-in simulator never fails or allocates once it is created.
#ifndef GW_TRAFFIC_TRAFFIC_H
#define GW_TRAFFIC_TRAFFIC_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "scenario/scenario.h"
#include "scenario/trips.h"
#include "traffic/sensing.h"
#include "traffic/trip_record.h"

#define GW_STOPPED_BELOW_MPS 0.1

typedef struct gw_traffic gw_traffic;

// What costs SUMO extra at every look, and so is there only if the def asks for it.
enum {
    GW_TRACK_SPEEDS = 1 << 0,   // a vehicle's speed_mps
    GW_TRACK_STOPS = 1 << 1,    // gw_traffic_may_have_stood
    GW_TRACK_DELAYS = 1 << 2,   // gw_traffic_add_delays and gw_traffic_add_waiting
    GW_TRACK_LOSSES = 1 << 3,   // gw_traffic_lost_s
    GW_TRACK_LENGTHS = 1 << 4,  // gw_traffic_length_m
};

typedef struct gw_traffic_def {
    uint64_t seed;      // draws first lanes, tie-breaks and the variation
    double duration_s;  // no trip is due from then on, though steps may go on; 3600 by default
    gw_variation variation;
    gw_sensing sensing;                  // how an episode's signals see it; the traffic itself is true
    const struct gw_progress *progress;  // an episode fails once this is cancelled; borrowed, or NULL

    // For SUMO.
    bool open_ended;    // it ends once gw_traffic_is_spent, and duration_s is only a limit
    bool no_teleports;  // it may not lift a stuck vehicle out of a jam, whatever its config says
    bool no_drops;      // nor drop one that has waited long to enter, which would then count in no figure
    unsigned tracks;    // a sum of GW_TRACK_
    gw_trip_listener sumo_trips;  // has heard every trip once the totals are taken at the end

    // For copies that are cheaper and nearer the original, at the price of slightly other traffic: there is
    // no jitter, and the router samples the roads' speeds less often.
    bool often_copied;
} gw_traffic_def;

gw_traffic_def gw_default_traffic_def(void);

// Starts at time 0, with every junction on its own plan.
gw_traffic *gw_traffic_create(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err);
void gw_traffic_destroy(gw_traffic *traffic);

// Returns to the state of a new gw_traffic with this seed.
bool gw_traffic_reset(gw_traffic *traffic, uint64_t seed, gw_error *err);

// Advances by the scenario's step_s.
void gw_traffic_step(gw_traffic *traffic);

// Lazy traffic (SUMO) only notes steps and lights, and carries them out at the next look. Its vehicles,
// events, counts and delays are as of the last look. Other traffic is looked at by every step.
bool gw_traffic_is_lazy(const gw_traffic *traffic);
bool gw_traffic_look(gw_traffic *traffic, gw_error *err);

// For recording: the vehicles after the last step, with their speeds and lengths, and the lane events since
// the glance before. Nothing else may be asked of the result. Lazy traffic keeps it apart, with ids of its
// own, so that its looks find what they would have found without it. Other traffic gives itself.
const gw_traffic *gw_traffic_glance(gw_traffic *traffic, gw_error *err);

// Makes `to` the same as `from`, which has been looked at since its last step. Both were created from one
// scenario and, the seed apart, equal defs. Several threads may copy from one source at once.
bool gw_traffic_copy(gw_traffic *to, const gw_traffic *from, gw_error *err);

// ---- Lights ----

// Takes a junction off its plan and shows lights[its movement_count] (gw_light) until told otherwise.
// The built-in simulator treats yellow as red, which only a vehicle that cannot brake passes.
void gw_traffic_set_lights(gw_traffic *traffic, int junction, const uint8_t *lights);

// What the next step will show: [the junction's movement_count] gw_light. SUMO's are known only once set
// or read.
const uint8_t *gw_traffic_lights(const gw_traffic *traffic, int junction);

// For lazy traffic: reads what its own programs showed in the last step. It is no look at the vehicles.
bool gw_traffic_read_lights(gw_traffic *traffic, gw_error *err);

// ---- Vehicles. What these return lasts until the next step, look, reset or copy. ----

typedef struct gw_vehicle {
    double position_m;  // of the front bumper, from the start of its lane or link
    double speed_mps;
    int id;         // from 0, and never reused in an episode; the built-in simulator's are in the order due
    int type;       // in the demand's types
    int link;       // the link it is on or, in the built-in simulator, bound for; else GW_NONE
    int stop_step;  // the step in which its current stop began; GW_NONE exactly when it is not stopped
} gw_vehicle;

typedef struct gw_vehicles {
    const gw_vehicle *at;  // [count] front to back
    int count;
    // Spares a search; false if the traffic does not keep track. The padding of a bool stalls each return.
    int none_stopped;
} gw_vehicles;

gw_vehicles gw_traffic_on_lane(const gw_traffic *traffic, int lane);
gw_vehicles gw_traffic_on_link(const gw_traffic *traffic, int link);

// The length of a vehicle's current stop, or 0: its steps in a row under 0.1 m/s, in the built-in simulator
// on one lane or link. That is (gw_traffic_steps() - stop_step) * step_s.
double gw_traffic_stop_s(const gw_traffic *traffic, const gw_vehicle *vehicle);

// False only if the vehicle has not been stopped at any step since the look before the last. `vehicle` points
// into a gw_vehicles.
bool gw_traffic_may_have_stood(const gw_traffic *traffic, const gw_vehicle *vehicle);

// The time that a vehicle has lost on its trip so far, as delay_s counts it; on SUMO, without its wait to
// enter. `vehicle` points into a gw_vehicles.
double gw_traffic_lost_s(const gw_traffic *traffic, const gw_vehicle *vehicle);

// `vehicle` points into a gw_vehicles.
double gw_traffic_length_m(const gw_traffic *traffic, const gw_vehicle *vehicle);

// A difference between a lane's vehicles at the last two looks. Entering the network, finishing and changing
// lanes all count. A lane crossed between looks counts only in lazy traffic, which takes the vehicle to have
// come the shortest way. A vehicle's events are in the order of its way.
typedef struct gw_lane_event {
    int vehicle_id;
    int lane;
    bool entered;  // else it left
} gw_lane_event;

typedef struct gw_lane_events {
    const gw_lane_event *at;  // [count]
    int count;
} gw_lane_events;

gw_lane_events gw_traffic_lane_events(const gw_traffic *traffic);

// ---- Totals ----

int gw_traffic_steps(const gw_traffic *traffic);  // taken since the reset
double gw_traffic_time_s(const gw_traffic *traffic);

// due - entered wait outside the network; entered - finished are running.
typedef struct gw_trip_counts {
    int due, entered, finished;
} gw_trip_counts;

gw_trip_counts gw_traffic_counts(const gw_traffic *traffic);

// Whether open-ended traffic has no trip left to make, or has been locked solid for an hour.
bool gw_traffic_is_spent(const gw_traffic *traffic);

// The means are over all vehicles due, finished or not, and 0 if there are none.
typedef struct gw_trip_totals {
    gw_trip_counts counts;
    double trip_time_s;  // from when a vehicle is due until it finishes, or until now
    double delay_s;      // trip time less the free-flow time of the distance driven; on SUMO, timeLoss +
                         // departDelay
    double max_wait_s;   // the longest stop seen so far

    // RESCO's delay. Of the vehicles still outside, it counts only those that were due after the last to
    // enter and, on SUMO, have a route of their own.
    double resco_delay_s;

    // Only on SUMO.
    double finished_travel_s;  // LibSignal's travel time: from entering to finishing, over the finished
    int teleports;
} gw_trip_totals;

// Visits every running vehicle, so it is not for every step. SUMO tells of unfinished trips only as it exits:
// at the end this stops it until a reset or a copy, and earlier it costs a second SUMO.
bool gw_traffic_totals(gw_traffic *traffic, gw_trip_totals *totals, gw_error *err);

// Adds the vehicle-seconds lost between the last two looks to delays_s[junction_count]. A junction answers
// for its links, the roads into it, the vehicles waiting to enter those, and its roads out of the network.
void gw_traffic_add_delays(const gw_traffic *traffic, double *delays_s);

// Adds `each` to sums[junction_count] for every vehicle that is waiting to enter.
void gw_traffic_add_waiting(const gw_traffic *traffic, double each, double *sums);

// ---- Only for a scenario without `sumo` ----

// Puts a junction back on its own plan, whose clock has kept running.
void gw_traffic_follow_plan(gw_traffic *traffic, int junction);

// Where the junction's own plan stands: 0 to phase_count - 1, or GW_NONE if it has none.
int gw_traffic_plan_phase(const gw_traffic *traffic, int junction);

// A bound on vehicle ids that holds for every seed.
int gw_traffic_vehicle_capacity(const gw_traffic *traffic);

// The trip that a vehicle is making.
gw_trip gw_traffic_trip(const gw_traffic *traffic, int vehicle_id);

#endif
