// The state of a count, shared by the files that run it and sum it up.
#ifndef GW_VISION_COUNT_COUNTER_H
#define GW_VISION_COUNT_COUNTER_H

#include "vision/count/count.h"
#include "vision/count/tables.h"
#include "vision/detect/scale.h"
#include "vision/track/drift.h"

typedef struct gw_drift_record {
    gw_view view;                                     // the latest
    double max_shift_pixels, max_turn_rad, max_zoom;  // of the frame's centre; zoom as a share
    double lost_s, first_lost_s;
    double good_s;  // when the outlines were last known to be on the road, and in the frame
    double latest_s;
    bool was_ever_found;
} gw_drift_record;

// A frame on its way through. A zeroed struct is empty.
typedef struct gw_frame {
    gw_image image, small;
    int number;
    double time_s;
    gw_view view;
    bool is_lost;
    gw_detections found;
} gw_frame;

typedef struct gw_counter {
    const gw_count_job *job;
    gw_path name, site;  // safe to show
    const gw_media *media;
    gw_detector *detector;
    gw_outlines outlines;
    int width, height;
    int shrink;  // from a frame to its small picture

    // Used by one thread at a time, to read frames.
    gw_video_def video_def;
    gw_video *video;
    gw_video_state video_state;
    int frames_read;
    bool has_ended;
    gw_error read_error;
    gw_drift *drift;  // NULL unless drift is being followed
    gw_drift_record drift_record;
    gw_scale_search search;

    // Used by one thread at a time, to count them in order.
    gw_tracker tracker;
    gw_tally tally;
    gw_count_tables tables;
    gw_image annotated;
    gw_film *film;
    gw_path film_path;
    gw_error count_error;
} gw_counter;

gw_region gw_counter_region(const gw_counter *counter, gw_view view);

// If the first frame did not settle the scale, tries later ones of a file before any is counted.
bool gw_counter_scout(gw_counter *counter, int threads, gw_error *err);

// Counts `first`, which holds only its image so far, and all that follow. Failures are left in the counter.
void gw_counter_run(gw_counter *counter, gw_frame *first);
void gw_frame_free(gw_frame *frame);

// `failure` is NULL if the count is complete.
json_t *gw_counter_summary(const gw_counter *counter, const gw_error *failure, gw_error *err);

#endif
