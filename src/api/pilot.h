// What a pilot holds, for the files that make it up: pilot.c creates and steps it, pilot_reports.c turns what
// the caller saw into traffic and an observation, and pilot_lights.c tells the caller what to show.
#ifndef GW_API_PILOT_H
#define GW_API_PILOT_H

#include <greenwise/pilot.h>

#include "api/job.h"
#include "api/outside.h"
#include "api/scene.h"
#include "episode/census.h"
#include "episode/observer.h"
#include "service/feed.h"

typedef enum gw_report_kind { GW_REPORTS_UNKNOWN, GW_REPORTS_VEHICLES, GW_REPORTS_LANES } gw_report_kind;

typedef struct gw_piloted_signal {
    gw_lights lights;
    gw_text reason, sumo_state;
} gw_piloted_signal;

struct gw_pilot {
    gw_job job;
    gw_site site;
    gw_description *description;
    const gw_controller_kind *kind;
    gw_controller *controller, fallback;
    gw_error failure;  // that has left it spent

    int step;  // the last; GW_NONE before the first
    double origin_s;

    gw_report_kind reports, coming;  // of those that were taken, and of the coming one
    gw_error mistake;                // the first in the coming report
    gw_outside *outside;
    gw_observation *observation;  // of vehicles
    gw_road_view *roads;
    gw_census *census;
    gw_feed *feed;              // of lanes; NULL until one is reported
    gw_lane_reading *readings;  // [the layout's lane_count]

    gw_scene scene;  // it has no observation unless the last step asked the controller

    // These are [signal_count].
    gw_cabinet *cabinets;
    gw_decision *decisions, *fallback_decisions;
    gw_piloted_signal *signals;
    gw_arena arena;
};

// Fails if the coming report has a mistake.
bool gw_pilot_check_report(const gw_pilot *pilot, gw_error *err);

// Makes it the traffic, and has the cabinets' detectors read that.
bool gw_pilot_take_report(gw_pilot *pilot, gw_error *err);

// Starts the next, whether or not this one was taken.
void gw_pilot_clear_report(gw_pilot *pilot);

// With the signals asked that pilot->observation marks.
const gw_observation *gw_pilot_observe(gw_pilot *pilot, gw_error *err);

// `decision` is the one that was used.
void gw_pilot_note_decision(gw_pilot *pilot, int signal, const gw_decision *decision,
                            const gw_outcome *outcome);

// Brings every signal's gw_lights up to date with its cabinet.
bool gw_pilot_read_lights(gw_pilot *pilot, gw_error *err);

#endif
