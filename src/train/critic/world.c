#include "train/critic/world.h"

#include <math.h>

static const double SHORTEST_BLOCK_M = 60;

static double draw_between(gw_random *random, double min, double max) {
    return min + gw_random_uniform(random) * (max - min);
}

// From 1 / most to most, and likeliest near 1.
static double draw_factor(gw_random *random, double most) {
    double up = gw_random_uniform(random), down = gw_random_uniform(random);
    return pow(most, up - down);
}

static gw_grid_def draw_grid(const gw_critic_course *course, double demand_scale, gw_random *random) {
    const gw_critic_def *def = &course->def;
    gw_grid_def grid = course->grid;
    double block_scale = draw_between(random, def->min_block_scale, def->max_block_scale);
    grid.min_block_m = fmax(grid.min_block_m * block_scale, SHORTEST_BLOCK_M);
    grid.max_block_m = fmax(grid.max_block_m * block_scale, SHORTEST_BLOCK_M);
    grid.speed_limit_mps *= draw_factor(random, def->speed_factor);
    grid.load_vph *= demand_scale;
    grid.right_share = fmin(grid.right_share * draw_factor(random, def->turn_factor), 1);
    grid.left_share = fmin(grid.left_share * draw_factor(random, def->turn_factor), 1 - grid.right_share);
    grid.demand_s = fmin(grid.demand_s, course->request->traffic.duration_s);
    return grid;
}

bool gw_critic_world_draw(gw_critic_world *world, const gw_critic_course *course, const gw_scenario *scenario,
                          gw_random *random, gw_error *err) {
    *world = (gw_critic_world){.scenario = scenario, .traffic = course->request->traffic};
    world->traffic.seed = gw_random_next(random);
    double demand_scale = draw_between(random, course->def.min_demand_scale, course->def.max_demand_scale);
    if (course->def.redraw_grids && !scenario->roadnet_path) {
        gw_scenario_def def = {.name = scenario->name,
                               .seed = world->traffic.seed,
                               .grid = draw_grid(course, demand_scale, random)};
        world->scenario = world->drawn = gw_scenario_load(&def, err);
        if (!world->drawn) return false;
    } else {
        world->traffic.variation.demand_scale *= demand_scale;
    }
    world->layout = gw_layout_create(world->scenario, &course->request->protocol, err);
    return world->layout;
}

void gw_critic_world_free(gw_critic_world *world) {
    gw_layout_destroy(world->layout);
    gw_scenario_destroy(world->drawn);
}
