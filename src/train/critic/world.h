// The network and demand of one training episode: a scenario with its load varied or, for a generated one, a
// new grid of the same size.
#ifndef GW_TRAIN_CRITIC_WORLD_H
#define GW_TRAIN_CRITIC_WORLD_H

#include "base/random.h"
#include "signal/layout.h"
#include "train/critic/def.h"
#include "train/trainer.h"

// What every episode of a run is drawn from.
typedef struct gw_critic_course {
    const gw_train_def *request;
    gw_critic_def def;
    gw_grid_def grid;
} gw_critic_course;

typedef struct gw_critic_world {
    const gw_scenario *scenario;
    gw_layout *layout;
    gw_traffic_def traffic;
    gw_scenario *drawn;  // `scenario`, if the world owns it
} gw_critic_world;

// Call gw_critic_world_free whether or not it succeeds.
bool gw_critic_world_draw(gw_critic_world *world, const gw_critic_course *course, const gw_scenario *scenario,
                          gw_random *random, gw_error *err);
void gw_critic_world_free(gw_critic_world *world);

#endif
