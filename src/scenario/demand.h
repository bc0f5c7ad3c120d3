// Who wants to travel, when and along which roads. It never changes once built, so threads share it.
#ifndef GW_SCENARIO_DEMAND_H
#define GW_SCENARIO_DEMAND_H

typedef struct gw_vehicle_type {
    double length_m;
    double min_gap_m;
    double max_speed_mps;
    double max_accel_mps2, max_brake_mps2;
    double usual_accel_mps2, usual_brake_mps2;
    double headway_s;
} gw_vehicle_type;

// Vehicles of one type on one route: one at start_s, then one per interval_s up to and including end_s.
typedef struct gw_flow {
    double start_s;
    double end_s;  // INFINITY for an endless flow
    double interval_s;
    int random_count;  // if over 0, it has instead this many, at times before end_s that the seed draws
    int type;
    int first_road, road_count;  // in `route_roads`; a link joins each road to the next
    float width_m;               // of its vehicles, which only a replay shows; 0 if not known
} gw_flow;

typedef struct gw_demand {
    int flow_count, type_count, route_road_count;
    gw_flow *flows;  // in the file's order
    gw_vehicle_type *types;
    int *route_roads;
} gw_demand;

void gw_demand_destroy(gw_demand *demand);

#endif
