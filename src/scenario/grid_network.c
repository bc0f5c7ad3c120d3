#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "scenario/grid.h"
#include "scenario/network_builder.h"

enum { EAST, NORTH, WEST, SOUTH, HEADINGS };  // of travel; adding 1 turns left
enum { LANES = 3, NAME_BYTES = 48, BLOCK_STREAM = 0x6b1d, DESIGN_STREAM = 0x100000 };

static const double JUNCTION_WIDTH_M = 15, LANE_WIDTH_M = 4, CLEARANCE_S = 5, GREEN_S = 30;
static const int STEP_X[HEADINGS] = {1, 0, -1, 0}, STEP_Y[HEADINGS] = {0, 1, 0, -1};

// The lanes that each turn may start from, a bit for each from the left. The first use is the benchmarks'.
static const int LANE_USES[][3] = {
    {[GW_TURN_LEFT] = 1, [GW_TURN_STRAIGHT] = 2, [GW_TURN_RIGHT] = 4},
    {[GW_TURN_LEFT] = 1, [GW_TURN_STRAIGHT] = 2 | 4, [GW_TURN_RIGHT] = 4},
    {[GW_TURN_LEFT] = 1, [GW_TURN_STRAIGHT] = 2, [GW_TURN_RIGHT] = 2},
    {[GW_TURN_LEFT] = 1, [GW_TURN_STRAIGHT] = 1 | 2, [GW_TURN_RIGHT] = 2},
};

// A green is the turns that it lets go, by heading.
enum { L = 1 << GW_TURN_LEFT, T = 1 << GW_TURN_STRAIGHT, R = 1 << GW_TURN_RIGHT, ALL = L | T | R };

typedef struct plan {
    int always;  // turns that are never stopped
    int green_count;
    int greens[8][HEADINGS];
} plan;

static const plan PLANS[] = {
    // The benchmarks' eight greens, in their order.
    {R,
     8,
     {{T, 0, T, 0},
      {0, T, 0, T},
      {L, 0, L, 0},
      {0, L, 0, L},
      {T | L, 0, 0, 0},
      {0, 0, T | L, 0},
      {0, T | L, 0, 0},
      {0, 0, 0, T | L}}},
    // Lefts that give way; the same with a green of their own as well; protected lefts; a leg at a time.
    {0, 2, {{ALL, 0, ALL, 0}, {0, ALL, 0, ALL}}},
    {0, 4, {{ALL, 0, ALL, 0}, {L, 0, L, 0}, {0, ALL, 0, ALL}, {0, L, 0, L}}},
    {0, 4, {{T | R, 0, T | R, 0}, {L, 0, L, 0}, {0, T | R, 0, T | R}, {0, L, 0, L}}},
    {0, 4, {{ALL, 0, 0, 0}, {0, ALL, 0, 0}, {0, 0, ALL, 0}, {0, 0, 0, ALL}}},
};

const gw_setting gw_grid_settings[] = {
    GW_REAL_SETTING(gw_grid_def, min_block_m, 60, 10000),
    GW_REAL_SETTING(gw_grid_def, max_block_m, 60, 10000),
    GW_REAL_SETTING(gw_grid_def, speed_limit_mps, 1, 50),
    GW_REAL_SETTING(gw_grid_def, load_vph, 0, 10000),
    GW_REAL_SETTING(gw_grid_def, imbalance, 0, 1),
    GW_REAL_SETTING(gw_grid_def, surge, 0, 1),
    GW_REAL_SETTING(gw_grid_def, left_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, right_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, irregular_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, demand_s, 0, 1e7),
    {0},
};

gw_grid_def gw_default_grid_def(void) {
    return (gw_grid_def){.min_block_m = 300,
                         .max_block_m = 800,
                         .speed_limit_mps = 11.111,
                         .load_vph = 360,
                         .imbalance = 0.5,
                         .surge = 0.4,
                         .left_share = 0.12,
                         .right_share = 0.25,
                         .demand_s = 3600};
}

// Signals stand at x from 1 to columns and y from 1 to rows, inside a rim of virtual junctions.
typedef struct grid {
    gw_network *network;
    int rows, columns;
    double x_m[GW_MAX_GRID_SIDE + 2], y_m[GW_MAX_GRID_SIDE + 2];
    double speed_limit_mps, irregular_share;
    uint64_t seed;
} grid;

typedef struct name {
    char text[NAME_BYTES];
} name;

static name junction_name(int x, int y) {
    name result;
    (void)snprintf(result.text, sizeof result.text, "intersection_%d_%d", x, y);
    return result;
}

// The road that leaves (x, y).
static name road_name(int x, int y, int heading) {
    name result;
    (void)snprintf(result.text, sizeof result.text, "road_%d_%d_%d", x, y, heading);
    return result;
}

static int junction_at(const grid *g, int x, int y) {
    name wanted = junction_name(x, y);
    return gw_find_junction(g->network, wanted.text);
}

static int road_from(const grid *g, int x, int y, int heading) {
    name wanted = road_name(x, y, heading);
    return gw_find_road(g->network, wanted.text);
}

static bool is_signal(const grid *g, int x, int y) {
    return x >= 1 && x <= g->columns && y >= 1 && y <= g->rows;
}

static bool add_junction(const grid *g, int x, int y, gw_error *err) {
    bool is_corner = (x == 0 || x > g->columns) && (y == 0 || y > g->rows);
    name id = junction_name(x, y);
    return is_corner || gw_network_add_junction(g->network, id.text, (gw_point){g->x_m[x], g->y_m[y]},
                                                JUNCTION_WIDTH_M, !is_signal(g, x, y), err);
}

static bool add_roads(const grid *g, int x, int y, gw_error *err) {
    gw_lane_def lane = {LANE_WIDTH_M, g->speed_limit_mps}, lanes[LANES] = {lane, lane, lane};
    for (int heading = 0; heading < HEADINGS; heading++) {
        int to_x = x + STEP_X[heading], to_y = y + STEP_Y[heading];
        if (!is_signal(g, x, y) && !is_signal(g, to_x, to_y)) continue;
        name id = road_name(x, y, heading);
        gw_point ends[] = {{g->x_m[x], g->y_m[y]}, {g->x_m[to_x], g->y_m[to_y]}};
        gw_road_def road = {.name = id.text,
                            .from_junction = junction_at(g, x, y),
                            .to_junction = junction_at(g, to_x, to_y),
                            .line = {ends, 2},
                            .lanes = lanes,
                            .lane_count = LANES};
        if (!gw_network_add_road(g->network, &road, err)) return false;
    }
    return true;
}

static bool add_movement(const grid *g, int x, int y, int heading, int onward, gw_turn turn, int lanes,
                         gw_error *err) {
    int from = road_from(g, x - STEP_X[heading], y - STEP_Y[heading], heading);
    if (!gw_network_add_movement(g->network, junction_at(g, x, y), from, road_from(g, x, y, onward), turn,
                                 err)) {
        return false;
    }
    for (int start = 0; start < LANES; start++) {
        for (int end = 0; (lanes >> start & 1) && end < LANES; end++) {
            if (!gw_network_add_link(g->network, start, end, (gw_line){0}, err)) return false;
        }
    }
    return true;
}

// movement_of[heading][turn] is an index among the junction's movements.
static bool add_plan(const grid *g, int junction, const plan *own, int movement_of[HEADINGS][3],
                     gw_error *err) {
    for (int green = -1; green < own->green_count; green++) {
        uint8_t *lights = gw_network_add_phase(g->network, junction, green < 0 ? CLEARANCE_S : GREEN_S, err);
        if (!lights) return false;
        for (int heading = 0; heading < HEADINGS; heading++) {
            int turns = own->always | (green < 0 ? 0 : own->greens[green][heading]);
            for (int turn = 0; turn < 3; turn++) {
                if (turns >> turn & 1) lights[movement_of[heading][turn]] = GW_LIGHT_GREEN;
            }
        }
    }
    return true;
}

typedef struct design {
    const plan *plan;
    const int *lane_uses[2];  // of the east-west street, and of the other
} design;

static design draw_design(const grid *g, int junction) {
    gw_random random = gw_random_stream(g->seed, DESIGN_STREAM + (uint64_t)junction);
    design drawn = {&PLANS[0], {LANE_USES[0], LANE_USES[0]}};
    if (gw_random_uniform(&random) >= g->irregular_share) return drawn;
    drawn.plan = &PLANS[1 + gw_random_below(&random, GW_COUNT(PLANS) - 1)];
    for (int i = 0; i < 2; i++) drawn.lane_uses[i] = LANE_USES[gw_random_below(&random, GW_COUNT(LANE_USES))];
    return drawn;
}

static bool add_signal(const grid *g, int x, int y, gw_error *err) {
    if (!is_signal(g, x, y)) return true;
    int movement_of[HEADINGS][3] = {{0}}, count = 0;
    design drawn = draw_design(g, junction_at(g, x, y));
    for (int heading = 0; heading < HEADINGS; heading++) {
        for (int onward = 0; onward < HEADINGS; onward++) {
            int quarters_left = (onward - heading + HEADINGS) % HEADINGS;
            if (quarters_left == 2) continue;
            gw_turn turn = quarters_left == 1 ? GW_TURN_LEFT
                           : quarters_left    ? GW_TURN_RIGHT
                                              : GW_TURN_STRAIGHT;
            int lanes = drawn.lane_uses[heading % 2][turn];
            if (!add_movement(g, x, y, heading, onward, turn, lanes, err)) return false;
            movement_of[heading][turn] = count++;
        }
    }
    return add_plan(g, junction_at(g, x, y), drawn.plan, movement_of, err);
}

static bool at_each_place(const grid *g, bool (*add)(const grid *, int, int, gw_error *), gw_error *err) {
    for (int x = 0; x <= g->columns + 1; x++) {
        for (int y = 0; y <= g->rows + 1; y++) {
            if (!add(g, x, y, err)) return false;
        }
    }
    return true;
}

static void draw_blocks(double *edges_m, int count, const gw_grid_def *def, gw_random *random) {
    for (int i = 1; i <= count; i++) {
        double block_m = def->min_block_m + gw_random_uniform(random) * (def->max_block_m - def->min_block_m);
        edges_m[i] = edges_m[i - 1] + round(block_m);
    }
}

gw_network *gw_grid_network(int rows, int columns, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    if (def->min_block_m > def->max_block_m) {
        gw_error_set(err, GW_BAD_INPUT, "min_block_m (%g) must not exceed max_block_m (%g)", def->min_block_m,
                     def->max_block_m);
        return NULL;
    }
    grid g = {gw_network_create(err),
              rows,
              columns,
              .speed_limit_mps = def->speed_limit_mps,
              .irregular_share = def->irregular_share,
              .seed = seed};
    gw_random random = gw_random_stream(seed, BLOCK_STREAM);
    draw_blocks(g.x_m, columns + 1, def, &random);
    draw_blocks(g.y_m, rows + 1, def, &random);
    if (g.network && at_each_place(&g, add_junction, err) && at_each_place(&g, add_roads, err) &&
        at_each_place(&g, add_signal, err) && gw_network_finish(g.network, err)) {
        return g.network;
    }
    gw_network_destroy(g.network);
    return NULL;
}
