// The lanes that a vehicle must have crossed to get from one piece (a lane, or else a link) to another.
#ifndef GW_TRAFFIC_SUMO_PASSAGE_H
#define GW_TRAFFIC_SUMO_PASSAGE_H

#include "scenario/network.h"

enum { GW_MAX_PASSAGE_ROADS = 128 };

typedef struct gw_passage {
    int lanes[GW_MAX_PASSAGE_ROADS];  // one for each road between the two, in order
    int count;
} gw_passage;

// Takes the shortest way, and finds no lanes if the roads in between would be longer than limit_m.
void gw_find_passage(gw_passage *passage, const gw_network *network, int from_piece, int to_piece,
                     double limit_m);

#endif
