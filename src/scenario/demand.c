#include "scenario/demand.h"

#include <stdlib.h>

#include "base/memory.h"
#include "scenario/demand_builder.h"

enum {
    MAX_ROUTE_ROADS = 1 << 28,  // in all flows together
    TYPES_SEARCHED = 16,        // for a repeat, so that a file where every vehicle differs loads as fast
};

static bool append_roads(gw_demand_builder *builder, const int *roads, int count, gw_error *err) {
    gw_demand *demand = &builder->demand;
    size_t needed = (size_t)demand->route_road_count + count;
    if (needed > MAX_ROUTE_ROADS) {
        return gw_fail(err, GW_BAD_INPUT, "the routes are over the limit of %d roads in all",
                       MAX_ROUTE_ROADS);
    }
    if (!gw_reserve(&demand->route_roads, &builder->road_capacity, needed, sizeof(int), err)) return false;
    for (int i = 0; i < count; i++) demand->route_roads[demand->route_road_count++] = roads[i];
    return true;
}

bool gw_demand_add_road(gw_demand_builder *builder, int road, gw_error *err) {
    const gw_demand *demand = &builder->demand;
    if (demand->route_road_count == builder->first_road) return append_roads(builder, &road, 1, err);
    int previous = demand->route_roads[demand->route_road_count - 1];
    if (previous == road) return true;
    if (gw_roads_joined(builder->network, previous, road)) return append_roads(builder, &road, 1, err);
    if (!builder->paths) builder->paths = gw_paths_create(builder->network, err);
    int count;
    const int *path = builder->paths ? gw_shortest_path(builder->paths, previous, road, &count, err) : NULL;
    return path && append_roads(builder, path, count, err);
}

static bool same_type(const gw_vehicle_type *a, const gw_vehicle_type *b) {
    return a->length_m == b->length_m && a->min_gap_m == b->min_gap_m && a->headway_s == b->headway_s &&
           a->max_speed_mps == b->max_speed_mps && a->max_accel_mps2 == b->max_accel_mps2 &&
           a->max_brake_mps2 == b->max_brake_mps2 && a->usual_accel_mps2 == b->usual_accel_mps2 &&
           a->usual_brake_mps2 == b->usual_brake_mps2;
}

static bool find_type(gw_demand_builder *builder, const gw_vehicle_type *type, int *index, gw_error *err) {
    gw_demand *demand = &builder->demand;
    int count = demand->type_count;
    for (*index = count - 1; *index >= 0 && *index >= count - TYPES_SEARCHED; --*index) {
        if (same_type(&demand->types[*index], type)) return true;
    }
    if (!gw_reserve(&demand->types, &builder->type_capacity, count + 1, sizeof *type, err)) return false;
    *index = demand->type_count++;
    demand->types[*index] = *type;
    return true;
}

bool gw_demand_add_flow(gw_demand_builder *builder, const gw_vehicle_type *type, double start_s, double end_s,
                        double interval_s, gw_error *err) {
    gw_demand *demand = &builder->demand;
    gw_flow flow = {.start_s = start_s,
                    .end_s = end_s,
                    .interval_s = interval_s,
                    .first_road = builder->first_road,
                    .road_count = demand->route_road_count - builder->first_road};
    if (flow.road_count == 0) return gw_fail(err, GW_BAD_INPUT, "the route is empty; name one road at least");
    if (!find_type(builder, type, &flow.type, err) ||
        !gw_reserve(&demand->flows, &builder->flow_capacity, demand->flow_count + 1, sizeof flow, err)) {
        return false;
    }
    demand->flows[demand->flow_count++] = flow;
    builder->first_road = demand->route_road_count;
    return true;
}

static void free_arrays(gw_demand *demand) {
    free(demand->flows);
    free(demand->types);
    free(demand->route_roads);
}

gw_demand *gw_demand_finish(gw_demand_builder *builder, bool ok, gw_error *err) {
    gw_paths_destroy(builder->paths);
    gw_demand *demand = ok ? gw_alloc(1, sizeof *demand, err) : NULL;
    if (demand) {
        *demand = builder->demand;
    } else {
        free_arrays(&builder->demand);
    }
    return demand;
}

void gw_demand_destroy(gw_demand *demand) {
    if (demand) free_arrays(demand);
    free(demand);
}
