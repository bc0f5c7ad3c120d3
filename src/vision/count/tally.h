// The counts: in all, and minute by minute. Only the last few minutes are held, so memory does not grow.
#ifndef GW_VISION_COUNT_TALLY_H
#define GW_VISION_COUNT_TALLY_H

#include "vision/count/journey.h"

enum {
    GW_BIN_S = 60,
    GW_OPEN_BINS =
        8,  // a vehicle belongs to the minute when it crossed the line, but its turn is known later
    GW_RECENT_SAMPLES = 12,
    GW_RECENT_STEP_S = 5,
};

typedef struct gw_lane_sums {
    int64_t present, queue;  // summed over frames
    int flow;
} gw_lane_sums;

typedef struct gw_bin {
    int64_t minute;
    int frames;
    int turns[GW_BOUND_COUNT][GW_WAY_COUNT][GW_KIND_COUNT];
    gw_lane_sums lanes[GW_MAX_OUTLINES];
} gw_bin;

typedef struct gw_lane_sample {
    int present, queue;
} gw_lane_sample;

typedef struct gw_lane_tally {
    gw_lane_sample now;
    int turns[GW_WAY_COUNT];
    gw_lane_sample recent[GW_RECENT_SAMPLES];  // sample n is at n % GW_RECENT_SAMPLES
} gw_lane_tally;

// Start from a zeroed struct with the first three set.
typedef struct gw_tally {
    const gw_outlines *outlines;
    void (*take_bin)(void *context, const gw_bin *bin);  // each minute with a frame, in order
    void *context;

    gw_bin total;
    int vehicles;    // distinct ones that were in an outline
    int unfinished;  // vehicles that left an entry, but whose turn was not seen
    gw_lane_tally lanes[GW_MAX_OUTLINES];
    int samples;
    double next_sample_s;

    gw_bin open[GW_OPEN_BINS];  // oldest first
    int open_count;
    gw_journey *journeys;  // one beside each track
    size_t journey_capacity;
} gw_tally;

// After each step of the tracker.
bool gw_tally_frame(gw_tally *tally, const gw_tracker *tracker, gw_error *err);

// After gw_tracker_finish.
void gw_tally_finish(gw_tally *tally, const gw_tracker *tracker);
void gw_tally_free(gw_tally *tally);

#endif
