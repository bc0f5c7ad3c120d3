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

bool gw_read_video_lanes(gw_counts *counts, const char *summary_path, gw_error *err) {
    json_t *summary = gw_json_read(summary_path, MAX_SUMMARY_BYTES, err),
           *lanes = json_object_get(summary, "lanes");
    bool ok = summary != NULL;
    int entries = 0;
    for (size_t i = 0; ok && i < json_array_size(lanes); i++) {
        if (strcmp(text_at(json_array_get(lanes, i), "role"), "entry") != 0) continue;
        ok = add_lane(&counts->junction, json_array_get(lanes, i), err) ||
             gw_fail_within(err, "%s", summary_path);
        entries++;
    }
    if (entries) gw_text_addf(&counts->read, "%d entry lanes, outlined on the video\n", entries);
    json_decref(summary);
    return ok;
}
