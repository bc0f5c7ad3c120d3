// The network and demand of one training episode: a scenario with its load varied or, for a generated one, a
// new grid of the same size.
#ifndef GW_TRAIN_WORLD_H
#define GW_TRAIN_WORLD_H

#include "base/random.h"
#include "base/settings.h"
#include "signal/layout.h"
#include "train/trainer.h"

// How episodes differ. docs/critic.md explains the fields.
typedef struct gw_variety_def {
    double min_demand_scale, max_demand_scale;
    bool redraw_grids;
    double min_block_scale, max_block_scale;
    double speed_factor, turn_factor;
    double min_headway_scale;
} gw_variety_def;

gw_variety_def gw_default_variety_def(void);

// Rows for the table of a def that has a member `variety`. Each has its field's plain name.
// clang-format off
#define GW_VARIETY_ROW(def, field, type, min, max) {#field, offsetof(def, variety.field), type, min, max, NULL}
#define GW_VARIETY_SETTINGS(def)                                       \
    GW_VARIETY_ROW(def, min_demand_scale, GW_SETTING_REAL, 0.01, 10),  \
    GW_VARIETY_ROW(def, max_demand_scale, GW_SETTING_REAL, 0.01, 10),  \
    GW_VARIETY_ROW(def, redraw_grids, GW_SETTING_BOOL, 0, 0),          \
    GW_VARIETY_ROW(def, min_block_scale, GW_SETTING_REAL, 0.01, 10),   \
    GW_VARIETY_ROW(def, max_block_scale, GW_SETTING_REAL, 0.01, 10),   \
    GW_VARIETY_ROW(def, min_headway_scale, GW_SETTING_REAL, 0.25, 1),  \
    GW_VARIETY_ROW(def, speed_factor, GW_SETTING_REAL, 1, 4),          \
    GW_VARIETY_ROW(def, turn_factor, GW_SETTING_REAL, 1, 10)
// clang-format on

// What the rows cannot check. `section` names the settings in the error.
bool gw_variety_check(const gw_variety_def *variety, const char *section, gw_error *err);

// What new grids are drawn around: the defaults, with demand for a whole episode, changed by the config.
bool gw_world_grid_read(gw_grid_def *grid, const gw_train_def *request, gw_error *err);

typedef struct gw_world {
    const gw_scenario *scenario;
    gw_layout *layout;
    gw_traffic_def traffic;
    gw_scenario *drawn;  // `scenario`, if the world owns it
} gw_world;

// After any of these, call gw_world_free whether or not it succeeds.
bool gw_world_as_given(gw_world *world, const gw_train_def *request, const gw_scenario *scenario,
                       gw_error *err);
bool gw_world_draw(gw_world *world, const gw_train_def *request, const gw_variety_def *variety,
                   const gw_grid_def *grid, const gw_scenario *scenario, gw_random *random, gw_error *err);
// With the most demand that can be drawn, so that a trainer can refuse at the start one that is too large.
bool gw_world_draw_heaviest(gw_world *world, const gw_train_def *request, const gw_variety_def *variety,
                            const gw_grid_def *grid, const gw_scenario *scenario, gw_error *err);
void gw_world_free(gw_world *world);

#endif
