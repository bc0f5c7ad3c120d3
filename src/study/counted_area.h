// One of the areas that `rank` is given: a folder made by `count` or by `import`.
#ifndef GW_STUDY_COUNTED_AREA_H
#define GW_STUDY_COUNTED_AREA_H

#include "control/ranking/area.h"
#include "study/site.h"

typedef enum gw_area_source { GW_AREA_COUNTS, GW_AREA_VIDEO, GW_AREA_STILL } gw_area_source;

enum { GW_MAX_LANE_SAMPLES = 16, GW_LANE_SAMPLE_S = 5 };

typedef struct gw_lane_sample {
    int present, queue;
} gw_lane_sample;

// Arrays are over the lanes of the site's one signal.
typedef struct gw_counted_area {
    const char *path;
    gw_area_source source;
    bool cut_short;  // the count stopped before the end of its video
    gw_site site;
    double lane_per_minute[GW_SET_CAPACITY];
    gw_set blocked;                                                // lanes whose demand is assumed
    char outlines[GW_SET_CAPACITY][64];                            // each lane's name in the video, or ""
    int sample_count;                                              // 0 for imported counts
    gw_lane_sample samples[GW_MAX_LANE_SAMPLES][GW_SET_CAPACITY];  // the video's last, oldest first
} gw_counted_area;

typedef struct gw_area_reading {
    const gw_protocol *protocol;
    const gw_ranking_def *ranking;
    const json_t *config;  // or NULL
} gw_area_reading;

// `path` must outlive the area, which must not move. Free its `site` whether or not this succeeds.
bool gw_counted_area_load(gw_counted_area *area, const char *path, const gw_area_reading *how, gw_error *err);

// The signal's lane that is `index` from the left on an approach, or GW_NONE.
int gw_counted_area_lane(const gw_counted_area *area, int bound, int index);

#endif
