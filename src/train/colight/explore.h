// Running a training scenario with the Q-network in control.
#ifndef GW_TRAIN_COLIGHT_EXPLORE_H
#define GW_TRAIN_COLIGHT_EXPLORE_H

#include "control/colight/model.h"
#include "episode/episode.h"
#include "train/colight/def.h"
#include "train/colight/replay.h"

// A training scenario and what it takes to run it.
typedef struct gw_colight_world {
    int index;  // among the training scenarios
    gw_layout *layout;
    gw_colight_view *view;
    gw_controller fallback;
    gw_episode *episode;
    gw_qnet_pass pass;
    gw_decision *decisions;
    struct gw_open_step *open_steps;  // [signal_count]
} gw_colight_world;

// Sets up all but `index` and `layout`, which the caller has. The world must not move afterwards.
bool gw_colight_world_init(gw_colight_world *world, const gw_scenario *scenario,
                           const gw_colight_model *model, const gw_traffic_def *traffic, gw_error *err);
void gw_colight_world_free(gw_colight_world *world);  // the layout too; a zeroed world is fine

typedef struct gw_colight_exploration {
    const gw_colight_def *def;
    const gw_narrow_layer *weights;
    uint64_t seed;  // of the traffic
    gw_variation variation;
    double epsilon;  // the chance that a decision is random
    gw_random random;
    gw_replay *replay;  // NULL to remember nothing
} gw_colight_exploration;

// Runs one episode. gw_episode_metrics on world->episode then tells how it went.
bool gw_colight_explore(gw_colight_world *world, gw_colight_exploration *exploration, gw_error *err);

#endif
