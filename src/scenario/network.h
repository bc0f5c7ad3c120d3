// A road network: flat arrays joined by indices. It never changes once built, so threads share it.
// A pair `first_x`, `x_count` names a run of the network's array of x.
#ifndef GW_SCENARIO_NETWORK_H
#define GW_SCENARIO_NETWORK_H

#include <stdbool.h>
#include <stdint.h>

enum { GW_NONE = -1 };  // in place of an index

typedef struct gw_point {
    double x_m, y_m;  // east, north
} gw_point;

// In rising order of right of way. A U-turn is a left turn, and a walk is a signal's pedestrian crossing.
typedef enum gw_turn { GW_TURN_RIGHT, GW_TURN_LEFT, GW_TURN_STRAIGHT, GW_TURN_WALK } gw_turn;

// What a movement is shown; arrays hold it as uint8_t. CityFlow plans have only red and green.
typedef enum gw_light { GW_LIGHT_RED, GW_LIGHT_YELLOW, GW_LIGHT_PERMISSIVE, GW_LIGHT_GREEN } gw_light;

static inline bool gw_light_is_go(uint8_t light) {
    return light >= GW_LIGHT_PERMISSIVE;
}

// The SUMO junctions that one signal joins are one junction here, so a road may end where it starts.
typedef struct gw_junction {
    const char *name;
    gw_point position;
    double width_m;   // how far its roads' ends are pulled in
    bool is_virtual;  // the edge of the network: it has no plan, and usually no movements
    int first_movement, movement_count;
    int first_link, link_count;
    int first_phase, phase_count;  // its own plan; with no phases, every movement may always go
} gw_junction;

// One entry of a junction's own plan.
typedef struct gw_light_phase {
    double duration_s;
    const uint8_t *lights;  // [the junction's movement_count] gw_light
} gw_light_phase;

// One direction of a street.
typedef struct gw_road {
    const char *name;
    int from_junction, to_junction;
    int first_lane, lane_count;    // the innermost (leftmost) lane first
    int first_point, point_count;  // its left edge, untrimmed; if `stated`, its first lane's line
    double length_m;               // untrimmed
    double start_heading_rad, end_heading_rad;  // direction of travel, anticlockwise from east, -pi to pi
} gw_road;

typedef struct gw_lane {
    const char *name;  // <road>_<index>, or SUMO's id
    int road;
    int index;        // within the road
    double length_m;  // trimmed: the stop line is at this position
    double width_m;
    double max_speed_mps;
    double bay_m;  // if over 0, only this much of it exists, before the line, and is entered from the side
    double saturation_vph;         // with right of way, for its own turns and heavy vehicles; 0 if not known
    int first_exit, exit_count;    // in `exits`: the links that leave it
    int first_point, point_count;  // its centre line
} gw_lane;

// A way through a junction from one road to another. Lights are shown to movements, so links between the same
// roads that the plan treats differently are different movements. A junction's walks follow its other
// movements, and have no links and GW_NONE for roads.
typedef struct gw_movement {
    int junction;
    int from_road, to_road;
    gw_turn turn;
    int first_link, link_count;
    uint64_t yields_to;    // in a `stated` network, at a signal: bit m if it gives way to the junction's m-th
    gw_point walk_middle;  // of a walk
    double walk_length_m;
    double walk_busy_share;  // of the time, in an `isolated` network, that its pedestrians hold up a turn
} gw_movement;

// A movement's path from one lane to another. Its name is <from lane>_TO_<to lane>.
typedef struct gw_link {
    int movement;
    int from_lane, to_lane;
    double length_m;
    int first_conflict, conflict_count;  // nearest first
    int first_point, point_count;        // its centre line
} gw_link;

// Where a link first meets another of its junction: they cross, merge (same to_lane) or split (same
// from_lane). Both links list the point.
typedef struct gw_conflict {
    double distance_m;
    double other_distance_m;
    int other_link;
} gw_conflict;

typedef struct gw_network {
    bool stated;  // as SUMO's are: plans have yellows and permissive greens, and movements have `yields_to`
    bool keeps_left;  // then left and right change places: GW_TURN_LEFT still crosses oncoming traffic
    bool isolated;    // one stated junction, run on the built-in simulator by the rules in docs/junction.md
    double saturation_vph;  // of a lane, with its usual turns and heavy vehicles; 0 if not known
    int junction_count, road_count, lane_count, movement_count, link_count;
    int conflict_count, phase_count, point_count;
    gw_junction *junctions;  // in the file's order, as are roads, movements and links
    gw_road *roads;
    gw_lane *lanes;
    gw_movement *movements;
    gw_link *links;
    int *exits;       // [link_count] links, grouped by the lane they leave
    int *exit_roads;  // [link_count] where each of those leads
    gw_conflict *conflicts;
    gw_light_phase *phases;
    gw_point *points;
    struct gw_network_store *store;  // owns the names, the lights and the indices by name
} gw_network;

void gw_network_destroy(gw_network *network);

// Each returns an index, or GW_NONE, in constant time.
int gw_find_junction(const gw_network *network, const char *name);
int gw_find_road(const gw_network *network, const char *name);

#endif
