// A SUMO process, and the connection to it.
#ifndef GW_TRAFFIC_SUMO_SERVER_H
#define GW_TRAFFIC_SUMO_SERVER_H

#include "base/process.h"
#include "traffic/sumo/options.h"
#include "traffic/sumo/traci.h"

// A zeroed struct has no process.
typedef struct gw_sumo_server {
    gw_process process;
    gw_traci traci;
    int port;  // 0 unless it is connected
} gw_sumo_server;

// Has SUMO load a simulation, which is ready once the next request is answered. Starts a process if none is
// connected.
bool gw_sumo_load(gw_sumo_server *server, const gw_sumo_run *run, gw_error *err);

// After gw_traci_quit: waits until SUMO has written its files and gone.
bool gw_sumo_await_exit(gw_sumo_server *server, gw_error *err);

// After any failure: puts SUMO's own words in the error, if it has some, and stops it. Always false.
bool gw_sumo_give_up(gw_sumo_server *server, gw_error *err);

void gw_sumo_stop(gw_sumo_server *server);

#endif
