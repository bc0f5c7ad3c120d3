// The "count" section of a config file. docs/video.md describes each setting.
#ifndef GW_VISION_SETTINGS_H
#define GW_VISION_SETTINGS_H

#include "base/settings.h"

#define GW_COUNT_SECTION "count"
#define GW_MIN_RATE_HZ 0.01
#define GW_MAX_RATE_HZ 240.0

typedef struct gw_count_def {
    double rate_hz;
    double duration_s;  // 0 for all of the video
    double timeout_s;
    bool skip_damage;

    double confidence;      // starts a track
    double low_confidence;  // keeps one going
    double nms_iou, duplicate_iou;
    bool all_classes;
    bool tiles;
    double scale;  // the detector's pixels to one of the frame's; 0 finds it by trial
    double tile_overlap;

    bool stabilise;
    double max_lost_s;

    int min_sightings;
    double moving_memory_s, standing_memory_s;
    double queue_speed_mps;

    bool annotate, write_detections;
} gw_count_def;

extern const gw_setting gw_count_settings[];

gw_count_def gw_default_count_def(void);

#endif
