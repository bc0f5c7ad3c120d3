// The two files that CityFlow's frontend plays: a map, and a line of vehicles and lights for each step.
#ifndef GW_API_CITYFLOW_REPLAY_H
#define GW_API_CITYFLOW_REPLAY_H

#include "api/cityflow/fleet.h"

typedef struct gw_replay gw_replay;

gw_replay *gw_replay_create(const gw_network *network, gw_error *err);
void gw_replay_destroy(gw_replay *replay);

// Empties the file, and sends later steps there. On failure they go where they went before.
bool gw_replay_open(gw_replay *replay, const char *path, gw_error *err);

// The line is in the file when this returns, since many scripts end without closing their engine.
bool gw_replay_add_step(gw_replay *replay, gw_fleet *fleet, gw_error *err);

bool gw_replay_write_map(const gw_network *network, const char *path, gw_error *err);

#endif
