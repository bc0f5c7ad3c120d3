// Small junctions, and the surveys that a traffic engineer would make at them.
#ifndef GW_TESTS_SURVEY_H
#define GW_TESTS_SURVEY_H

#include "scenario/junction/parts.h"
#include "traffic/traffic.h"

enum {
    NBL = GW_NB * GW_WAY_COUNT + GW_WAY_LEFT,
    NBT,
    NBR,
    SBL = GW_SB * GW_WAY_COUNT + GW_WAY_LEFT,
    SBT,
    SBR,
    EBL = GW_EB * GW_WAY_COUNT + GW_WAY_LEFT,
    EBT,
    EBR,
    WBL = GW_WB * GW_WAY_COUNT + GW_WAY_LEFT,
    WBT,
    WBR,
};

// An hour in one bin, with no heavy vehicles, lanes or timing. Released with free().
gw_intersection *new_site(double saturation_vph, double speed_kmh);

// Adds a lane on the right for one move, and sets that move's volume.
void add_lane(gw_intersection *site, int move, int volume);

// A green for these moves, 4 s of yellow and 1 s of all-red, then a stage that serves nobody.
void set_green(gw_intersection *site, unsigned protected_moves, unsigned permitted_moves, double green_s,
               double cycle_s);

// Completes the site.
gw_scenario *scenario_of(gw_intersection *site);
gw_traffic *traffic_of(const gw_scenario *scenario, uint64_t seed);

// The network's movement.
const gw_movement *movement_of(const gw_scenario *scenario, int move);

// Vehicles an hour of green from one lane, timed from the fourth queued vehicle to the last in each cycle.
// The lane's queue is `queued` long on average.
double survey_saturation_vph(double saturation_vph, double speed_kmh, int move, double heavy_share,
                             int queued);

// Under the site's own plan.
double survey_delay_s(gw_intersection *site, uint64_t seed);

// Webster's formula is for the steady state of random arrivals, which takes a day to measure near capacity.
typedef enum delay_counts { EVEN_HOUR, RANDOM_DAY } delay_counts;

typedef struct delay_case {
    double saturation_vph, speed_kmh, cycle_s, green_s, load;
    int lane_count;
    delay_counts counts;  // four equal ones, or 96 that vary by chance
} delay_case;

// The delay of one approach as a share of Webster's, less 1.
double survey_webster_error(delay_case trial, int seed_count);

// The same for the queue that the formula describes, which leaves at exactly the saturation flow in green.
double ideal_webster_error(delay_case trial, int seed_count);

// Vehicles of one move that enter the junction, under its plan, over seeds from 0.
double survey_served(gw_intersection *site, int move, int seed_count);

#endif
