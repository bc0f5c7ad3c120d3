// The built-in simulator with no demand of its own and no known end: the caller lets each vehicle in, steers
// it, and can take all of them out and put them back. Of traffic.h, only the lights, gw_traffic_on_lane,
// gw_traffic_on_link, gw_traffic_steps, gw_traffic_counts and gw_traffic_destroy apply. A `vehicle` below
// points into a gw_vehicles.
#ifndef GW_TRAFFIC_STEERING_H
#define GW_TRAFFIC_STEERING_H

#include "traffic/traffic.h"

// All that the future depends on of one running vehicle.
typedef struct gw_placement {
    double position_m, speed_mps;
    int id;  // the caller's choice, below id_capacity, and given once between clearings
    int type;
    int32_t priority;           // breaks a tie at a conflict point
    int piece;                  // its lane, or the network's lane_count + its link
    int road_at, last_road_at;  // in route_roads: its road or, on a link, the one it has left; and its last
    int arrival_step;           // on this piece
    int stop_step;              // as in gw_vehicle
    int from_link;              // the link it was on just before this piece, or GW_NONE
    int blocker_id;             // whom it yielded to in the last step, or GW_NONE
} gw_placement;

// For one step, a speed in place of the one at which a driver would follow. Limits, lights and conflicts
// still bind, and it still keeps clear of its leader.
typedef struct gw_speed_wish {
    const gw_vehicle *vehicle;
    double speed_mps;
} gw_speed_wish;

// `demand` has no flows, and outlives the traffic. Its route_roads may grow and move at any time, but only
// the types that it has now may be used.
gw_traffic *gw_steered_create(const gw_network *network, const gw_demand *demand, double step_s,
                              int id_capacity, gw_error *err);

// Removes every vehicle, restarts the plans and the counts, and sets the number of steps taken.
void gw_steered_clear(gw_traffic *traffic, int steps);

// Puts a vehicle behind the others on its piece. False if the network holds far more than fit.
bool gw_steered_place(gw_traffic *traffic, const gw_placement *placement);
gw_placement gw_steered_placement(const gw_traffic *traffic, const gw_vehicle *vehicle);

// How long the phase of a junction's own plan has to run, which is over 0.
double gw_steered_plan_remaining_s(const gw_traffic *traffic, int junction);
void gw_steered_set_plan(gw_traffic *traffic, int junction, int phase, double remaining_s);

// Lets a vehicle onto the start of its lane if there is room. At most one a lane, just before a step. Its
// position, arrival, stop, link before and blocker are not read.
bool gw_steered_admit(gw_traffic *traffic, const gw_placement *newcomer);

// A vehicle has one wish at most.
void gw_steered_step(gw_traffic *traffic, const gw_speed_wish *wishes, int wish_count);

// For a vehicle on a lane of the road at road_at.
void gw_steered_reroute(gw_traffic *traffic, const gw_vehicle *vehicle, int road_at, int last_road_at);

// As docs/simulator.md defines it, or NULL.
const gw_vehicle *gw_steered_leader(gw_traffic *traffic, const gw_vehicle *vehicle);

#endif
