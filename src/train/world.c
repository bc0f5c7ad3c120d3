#include "train/world.h"

#include <math.h>

static const double SHORTEST_BLOCK_M = 60;

gw_variety_def gw_default_variety_def(void) {
    return (gw_variety_def){
        .min_demand_scale = 0.25,
        .max_demand_scale = 1.75,
        .redraw_grids = true,
        .min_block_scale = 0.25,
        .max_block_scale = 1.25,
        .speed_factor = 1.5,
        .turn_factor = 2,
        .min_headway_scale = 1,
    };
}

static bool check_range(const char *section, const char *name, double min, double max, gw_error *err) {
    return min <= max || gw_fail(err, GW_BAD_INPUT, "%s.min_%s (%g) must not be over max_%s (%g)", section,
                                 name, min, name, max);
}

bool gw_variety_check(const gw_variety_def *variety, const char *section, gw_error *err) {
    return check_range(section, "demand_scale", variety->min_demand_scale, variety->max_demand_scale, err) &&
           check_range(section, "block_scale", variety->min_block_scale, variety->max_block_scale, err);
}

bool gw_world_grid_read(gw_grid_def *grid, const gw_train_def *request, gw_error *err) {
    *grid = gw_default_grid_def();
    grid->demand_s = fmax(grid->demand_s, request->traffic.duration_s);
    return gw_settings_read(grid, gw_grid_settings, request->config, "grid", err);
}

static double draw_between(gw_random *random, double min, double max) {
    return min + gw_random_uniform(random) * (max - min);
}

// From 1 / most to most, and likeliest near 1.
static double draw_factor(gw_random *random, double most) {
    double up = gw_random_uniform(random), down = gw_random_uniform(random);
    return pow(most, up - down);
}

static gw_grid_def draw_grid(gw_grid_def grid, const gw_variety_def *variety, double demand_scale,
                             double duration_s, gw_random *random) {
    double block_scale = draw_between(random, variety->min_block_scale, variety->max_block_scale);
    grid.min_block_m = fmax(grid.min_block_m * block_scale, SHORTEST_BLOCK_M);
    grid.max_block_m = fmax(grid.max_block_m * block_scale, SHORTEST_BLOCK_M);
    grid.speed_limit_mps *= draw_factor(random, variety->speed_factor);
    grid.load_vph *= demand_scale;
    grid.right_share = fmin(grid.right_share * draw_factor(random, variety->turn_factor), 1);
    grid.left_share = fmin(grid.left_share * draw_factor(random, variety->turn_factor), 1 - grid.right_share);
    if (variety->min_headway_scale < 1) grid.headway_s *= draw_between(random, variety->min_headway_scale, 1);
    grid.demand_s = fmin(grid.demand_s, duration_s);
    return grid;
}

bool gw_world_as_given(gw_world *world, const gw_train_def *request, const gw_scenario *scenario,
                       gw_error *err) {
    *world = (gw_world){scenario, gw_layout_create(scenario, &request->protocol, err),
                        .traffic = request->traffic};
    return world->layout;
}

bool gw_world_draw(gw_world *world, const gw_train_def *request, const gw_variety_def *variety,
                   const gw_grid_def *grid, const gw_scenario *scenario, gw_random *random, gw_error *err) {
    *world = (gw_world){.scenario = scenario, .traffic = request->traffic};
    world->traffic.seed = gw_random_next(random);
    double demand_scale = draw_between(random, variety->min_demand_scale, variety->max_demand_scale);
    if (variety->redraw_grids && !scenario->roadnet_path) {
        gw_scenario_def def = {
            .name = scenario->name,
            .seed = world->traffic.seed,
            .grid = draw_grid(*grid, variety, demand_scale, request->traffic.duration_s, random)};
        world->scenario = world->drawn = gw_scenario_load(&def, err);
        if (!world->drawn) return false;
    } else {
        world->traffic.variation.demand_scale *= demand_scale;
    }
    world->layout = gw_layout_create(world->scenario, &request->protocol, err);
    return world->layout;
}

bool gw_world_draw_heaviest(gw_world *world, const gw_train_def *request, const gw_variety_def *variety,
                            const gw_grid_def *grid, const gw_scenario *scenario, gw_error *err) {
    gw_variety_def heaviest = *variety;
    heaviest.min_demand_scale = heaviest.max_demand_scale;
    gw_random random = gw_random_stream(request->traffic.seed, 0);
    return gw_world_draw(world, request, &heaviest, grid, scenario, &random, err);
}

void gw_world_free(gw_world *world) {
    gw_layout_destroy(world->layout);
    gw_scenario_destroy(world->drawn);
}
