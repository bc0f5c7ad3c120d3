#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "scenario/grid_build.h"
#include "scenario/grid_design.h"
#include "scenario/network_builder.h"

enum { NAME_BYTES = 64, DESIGN_STREAM = 0x100000 };

static const double LANE_WIDTH_M = 4, GREEN_S = 30;

typedef struct builder {
    gw_network *network;
    double *loads;
    const gw_grid_map *map;
    const gw_grid_def *def;
    uint64_t seed;
} builder;

// ---- Names. A leg may have a post: the junction where its bay starts, or where a diagonal ends. ----

typedef struct name {
    char text[NAME_BYTES];
} name;

static name junction_name(gw_spot at) {
    name result;
    (void)snprintf(result.text, sizeof result.text, "intersection_%d_%d", at.x, at.y);
    return result;
}

static name leg_name(const char *kind, gw_spot at, int leg, const char *ending) {
    name result;
    (void)snprintf(result.text, sizeof result.text, "%s_%d_%d_%d%s", kind, at.x, at.y, leg, ending);
    return result;
}

static int junction_at(const builder *b, gw_spot at) {
    name wanted = junction_name(at);
    return gw_find_junction(b->network, wanted.text);
}

static int own_post(const builder *b, gw_spot at, int leg) {
    name wanted = leg_name("intersection", at, leg, "");
    return gw_find_junction(b->network, wanted.text);
}

// Whichever end of the block it belongs to; GW_NONE if there is none.
static int post_on(const builder *b, gw_spot at, int leg) {
    int own = own_post(b, at, leg);
    return own != GW_NONE ? own : own_post(b, gw_spot_beside(at, leg), gw_opposite(leg));
}

// The road that leaves by a leg, and the one that comes in from its post.
static const char OUT[] = "", FROM_POST[] = "_in";

static int road_on(const builder *b, gw_spot at, int leg, const char *which) {
    name wanted = leg_name("road", at, leg, which);
    return gw_find_road(b->network, wanted.text);
}

static int road_into(const builder *b, gw_spot at, int leg) {
    int road = road_on(b, at, leg, FROM_POST);
    return road != GW_NONE ? road : road_on(b, gw_spot_beside(at, leg), gw_opposite(leg), OUT);
}

// ---- Junctions and roads ----

static bool add_junction(const builder *b, gw_spot at, gw_error *err) {
    bool has_legs = false;
    for (int leg = 0; leg < GW_HEADINGS; leg++) has_legs |= gw_map_has_leg(b->map, at, leg);
    name id = junction_name(at);
    return !has_legs ||
           gw_network_add_junction(b->network, id.text, (gw_point){b->map->x_m[at.x], b->map->y_m[at.y]},
                                   gw_map_width_m(b->map, at), !gw_map_has_signal(b->map, at), err);
}

// A diagonal ends inside the smallest block.
static double post_distance_m(const builder *b, gw_spot at, int leg) {
    if (leg != GW_DIAGONAL) return gw_map_crossing(b->map, at)->bay_m[leg];
    return gw_map_has_leg(b->map, at, leg) ? b->def->min_block_m : 0;
}

static bool add_posts(const builder *b, gw_spot at, gw_error *err) {
    for (int leg = 0; leg < GW_GRID_LEGS; leg++) {
        double distance_m = post_distance_m(b, at, leg);
        if (distance_m == 0) continue;
        double bearing_rad = gw_map_bearing(b->map, at, leg) * M_PI / 4;
        gw_point position = {b->map->x_m[at.x] + round(distance_m * cos(bearing_rad)),
                             b->map->y_m[at.y] + round(distance_m * sin(bearing_rad))};
        name id = leg_name("intersection", at, leg, "");
        if (!gw_network_add_junction(b->network, id.text, position, GW_BAY_JUNCTION_WIDTH_M,
                                     leg == GW_DIAGONAL, err))
            return false;
    }
    return true;
}

static bool add_road(const builder *b, name id, int from, int to, gw_street street, gw_error *err) {
    gw_lane_def lane = {LANE_WIDTH_M, b->def->speed_limit_mps * street.speed};
    gw_lane_def lanes[GW_GRID_MAX_LANES] = {lane, lane, lane};
    gw_point ends[] = {b->network->junctions[from].position, b->network->junctions[to].position};
    gw_road_def road = {id.text, from, to, {ends, 2}, lanes, street.lane_count};
    b->loads[b->network->road_count] = street.load;
    return gw_network_add_road(b->network, &road, err);
}

static bool add_leg(const builder *b, gw_spot at, int leg, gw_error *err) {
    gw_street street = *gw_map_street(b->map, at, leg);
    int here = junction_at(b, at), post = post_on(b, at, leg);
    name out = leg_name("road", at, leg, OUT);
    if (post == GW_NONE) return add_road(b, out, here, junction_at(b, gw_spot_beside(at, leg)), street, err);
    if (!add_road(b, leg_name("road", at, leg, FROM_POST), post, here, street, err)) return false;
    bool widens_ahead = post != own_post(b, at, leg) && street.lane_count > 1;
    street.lane_count -= widens_ahead;
    return add_road(b, out, here, post, street, err);
}

static bool add_legs(const builder *b, gw_spot at, gw_error *err) {
    for (int leg = 0; leg < GW_GRID_LEGS; leg++) {
        if (gw_map_has_leg(b->map, at, leg) && !add_leg(b, at, leg, err)) return false;
    }
    return true;
}

// ---- Movements and plans ----

// Each of `lanes` leads to every lane of the next road, so no vehicle needs to change lanes.
static bool add_movement(const builder *b, int from, int to, gw_turn turn, int lanes, gw_error *err) {
    const gw_road *roads = b->network->roads;
    if (!gw_network_add_movement(b->network, roads[from].to_junction, from, to, turn, err)) return false;
    for (int start = 0; start < roads[from].lane_count; start++) {
        for (int end = 0; (lanes >> start & 1) && end < roads[to].lane_count; end++) {
            if (!gw_network_add_link(b->network, start, end, (gw_line){0}, err)) return false;
        }
    }
    return true;
}

static bool add_bays(const builder *b, gw_spot at, gw_error *err) {
    enum { ANY_LANE = (1 << GW_GRID_MAX_LANES) - 1 };
    for (int leg = 0; leg < GW_HEADINGS; leg++) {
        if (post_distance_m(b, at, leg) == 0) continue;
        gw_spot other = gw_spot_beside(at, leg);
        int back = gw_opposite(leg);
        if (!add_movement(b, road_on(b, at, leg, OUT), road_into(b, other, back), GW_TURN_STRAIGHT, ANY_LANE,
                          err) ||
            !add_movement(b, road_on(b, other, back, OUT), road_into(b, at, leg), GW_TURN_STRAIGHT, ANY_LANE,
                          err)) {
            return false;
        }
    }
    return true;
}

// legs[movement_count] is where each of the junction's movements comes from.
static bool add_phase(const builder *b, int junction, const int *legs, int always, gw_grid_green green,
                      double duration_s, gw_error *err) {
    uint8_t *lights = gw_network_add_phase(b->network, junction, duration_s, err);
    const gw_junction *owner = &b->network->junctions[junction];
    for (int m = 0; lights && m < owner->movement_count; m++) {
        gw_turn turn = b->network->movements[owner->first_movement + m].turn;
        if ((always | green.turns[legs[m]]) >> turn & 1) lights[m] = GW_LIGHT_GREEN;
    }
    return lights;
}

static bool add_plan(const builder *b, int junction, const int *legs, const gw_grid_design *design,
                     gw_error *err) {
    bool ok = design->clearance_s == 0 ||
              add_phase(b, junction, legs, design->always, (gw_grid_green){{0}}, design->clearance_s, err);
    for (int i = 0; ok && i < design->green_count; i++)
        ok = add_phase(b, junction, legs, design->always, design->greens[i], GREEN_S, err);
    return ok;
}

static bool add_signal(const builder *b, gw_spot at, gw_error *err) {
    static const int BENCHMARK_ORDER[GW_GRID_LEGS] = {GW_WEST, GW_SOUTH, GW_EAST, GW_NORTH, GW_DIAGONAL};
    if (!gw_map_has_signal(b->map, at)) return true;
    int junction = junction_at(b, at), legs[GW_GRID_LEGS * GW_GRID_LEGS] = {0}, count = 0;
    gw_random random = gw_random_stream(b->seed, DESIGN_STREAM + (uint64_t)junction);
    gw_grid_design design = gw_grid_design_draw(b->map, at, &random);
    for (int i = 0; i < GW_GRID_LEGS; i++) {
        for (int from = BENCHMARK_ORDER[i], to = 0; to < GW_GRID_LEGS; to++) {
            int turn = gw_grid_turn(b->map, at, from, to);
            if (turn == GW_NONE) continue;
            if (!add_movement(b, road_into(b, at, from), road_on(b, at, to, OUT), (gw_turn)turn,
                              design.lanes[from][turn], err)) {
                return false;
            }
            legs[count++] = from;
        }
    }
    return add_plan(b, junction, legs, &design, err);
}

static bool at_each_spot(const builder *b, bool (*add)(const builder *, gw_spot, gw_error *), gw_error *err) {
    for (gw_spot at = {0, 0}; at.x <= b->map->columns + 1; at.x++) {
        for (at.y = 0; at.y <= b->map->rows + 1; at.y++) {
            if (!add(b, at, err)) return false;
        }
    }
    return true;
}

bool gw_grid_build_roads(gw_grid_roads *roads, const gw_grid_map *map, const gw_grid_def *def, uint64_t seed,
                         gw_error *err) {
    size_t most_roads = (size_t)(map->rows + 2) * (map->columns + 2) * 2 * GW_GRID_LEGS;
    roads->network = gw_network_create(err);
    roads->loads = gw_alloc(most_roads, sizeof *roads->loads, err);
    builder b = {roads->network, roads->loads, map, def, seed};
    return b.network && b.loads && at_each_spot(&b, add_junction, err) && at_each_spot(&b, add_posts, err) &&
           at_each_spot(&b, add_legs, err) && at_each_spot(&b, add_signal, err) &&
           at_each_spot(&b, add_bays, err) && gw_network_finish(b.network, err);
}
