#include "scenario/counts/video_lanes.h"

#include <string.h>

#include "base/json.h"

enum { MAX_SUMMARY_BYTES = 16 << 20 };

// A vehicle that changed lanes unseen should not open a lane to its turn.
static const double LEAST_TURN_SHARE = 0.1;

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static uint8_t ways_seen(const json_t *turns) {
    static const char *const keys[GW_WAY_COUNT] = {"u_turn", "left", "through", "right"};
    double total = 0;
    uint8_t ways = 0;
    for (int way = 0; way < GW_WAY_COUNT; way++)
        total += json_number_value(json_object_get(turns, keys[way]));
    for (int way = 0; way < GW_WAY_COUNT; way++) {
        double count = json_number_value(json_object_get(turns, keys[way]));
        if (count > 0 && count >= LEAST_TURN_SHARE * total) ways |= 1U << way;
    }
    return ways;
}

static bool add_lane(gw_intersection *junction, const json_t *lane, gw_error *err) {
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (strcmp(text_at(lane, "direction"), gw_bound_name(bound)) != 0) continue;
        json_int_t index = json_integer_value(json_object_get(lane, "index"));
        if (index < 0 || index >= GW_MAX_LEG_LANES) {
            return gw_fail(err, GW_BAD_INPUT, "lane \"%s\": an approach may have %d lanes at most",
                           text_at(lane, "name"), GW_MAX_LEG_LANES);
        }
        gw_leg *leg = &junction->legs[bound];
        leg->lanes[index] |= ways_seen(json_object_get(lane, "turns"));
        leg->lanes_seen = true;
        if (index >= leg->lane_count) leg->lane_count = (int)index + 1;
    }
    return true;
}

json_t *gw_video_summary_read(const char *path, gw_error *err) {
    return gw_json_read(path, MAX_SUMMARY_BYTES, err);
}

bool gw_add_video_lanes(gw_counts *counts, const json_t *summary, gw_error *err) {
    const json_t *lanes = json_object_get(summary, "lanes");
    int entries = 0;
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        if (strcmp(text_at(json_array_get(lanes, i), "role"), "entry") != 0) continue;
        if (!add_lane(&counts->junction, json_array_get(lanes, i), err)) return false;
        entries++;
    }
    if (entries) gw_text_addf(&counts->read, "%d entry lanes, outlined on the video\n", entries);
    return true;
}
