// What an episode is judged by. docs/running.md defines each figure.
#ifndef GW_EPISODE_METRICS_H
#define GW_EPISODE_METRICS_H

#include <stdint.h>

#include "signal/protocol.h"
#include "signal/set.h"
#include "traffic/traffic.h"

// The first fault that a monitor latched.
typedef struct gw_latched_fault {
    gw_set faults;  // of gw_fault; none if all went well
    int signal;
    double time_s;
} gw_latched_fault;

typedef struct gw_safety_counts {
    int64_t violations;  // faults that the monitor saw in what was displayed
    int64_t overrides;   // choices that the guard overruled
    int64_t fallbacks;   // missing or invalid answers, replaced by the fallback controller's
    gw_latched_fault latched;
} gw_safety_counts;

typedef struct gw_standstill {
    int vehicles;  // 0 if there is none
    double since_s;
    char junction[128];  // where it began; a name, since a generated network does not outlast its run
} gw_standstill;

typedef struct gw_language_counts {
    int64_t decisions, valid, faithful;
    int64_t sampled, agreeing;  // further answers, where the model votes
    double confidence;          // the share of those that agree
} gw_language_counts;

typedef struct gw_libsignal_metrics {
    double travel_time_s, queue, delay;
    int throughput;
} gw_libsignal_metrics;

typedef struct gw_resco_metrics {
    double delay_s;
} gw_resco_metrics;

typedef struct gw_metrics {
    double trip_time_s;  // from due until finished, or until now, over all vehicles due
    double delay_s;      // trip time less the free-flow time of the distance driven
    double att_s;        // the papers' ATT: time on signals' entering lanes, per vehicle seen there
    double queue;        // the papers' AQL: stopped vehicles on those lanes, over samples
    double awt_s;        // the papers' AWT: mean length of the current stops, over samples
    double max_wait_s;   // the longest stop
    int64_t decisions;
    gw_trip_counts vehicles;
    bool on_sumo;
    int teleports;  // of vehicles that SUMO lifted out of a jam or a collision
    gw_standstill standstill;
    gw_safety_counts safety;
    gw_language_counts language;  // counted by gw_episode_run
    gw_conventions conventions;   // which benchmark's figures are filled; they come last
    gw_libsignal_metrics libsignal;
    gw_resco_metrics resco;
} gw_metrics;

#endif
