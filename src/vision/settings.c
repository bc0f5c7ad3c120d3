#include "vision/settings.h"

const gw_setting gw_count_settings[] = {
    GW_REAL_SETTING(gw_count_def, rate_hz, GW_MIN_RATE_HZ, GW_MAX_RATE_HZ),
    GW_REAL_SETTING(gw_count_def, duration_s, 0, 1e8),
    GW_REAL_SETTING(gw_count_def, timeout_s, 0.1, 3600),
    GW_BOOL_SETTING(gw_count_def, skip_damage),
    GW_REAL_SETTING(gw_count_def, confidence, 0.001, 1),
    GW_REAL_SETTING(gw_count_def, low_confidence, 0.001, 1),
    GW_REAL_SETTING(gw_count_def, nms_iou, 0.01, 1),
    GW_REAL_SETTING(gw_count_def, duplicate_iou, 0.01, 1),
    GW_BOOL_SETTING(gw_count_def, all_classes),
    GW_BOOL_SETTING(gw_count_def, tiles),
    GW_REAL_SETTING(gw_count_def, scale, 0, 8),
    GW_REAL_SETTING(gw_count_def, tile_overlap, 0.05, 0.5),
    GW_BOOL_SETTING(gw_count_def, stabilise),
    GW_REAL_SETTING(gw_count_def, max_lost_s, 0, 1e8),
    GW_INT_SETTING(gw_count_def, min_sightings, 1, 100),
    GW_REAL_SETTING(gw_count_def, moving_memory_s, 0, 60),
    GW_REAL_SETTING(gw_count_def, standing_memory_s, 0, 120),
    GW_REAL_SETTING(gw_count_def, queue_speed_mps, 0.1, 20),
    GW_BOOL_SETTING(gw_count_def, annotate),
    GW_BOOL_SETTING(gw_count_def, write_detections),
    {0},
};

gw_count_def gw_default_count_def(void) {
    return (gw_count_def){
        .rate_hz = 5,
        .timeout_s = 15,
        .confidence = 0.25,
        .low_confidence = 0.1,
        .nms_iou = 0.7,
        .duplicate_iou = 0.5,
        .tiles = true,
        .tile_overlap = 0.2,
        .stabilise = true,
        .max_lost_s = 10,
        .min_sightings = 3,
        .moving_memory_s = 2.5,
        .standing_memory_s = 30,
        .queue_speed_mps = 2,
        .annotate = true,
    };
}
