// The object that `count --json` prints and summary.json holds.
#include "base/json.h"
#include "base/least.h"
#include "base/unicode.h"
#include "vision/count/counter.h"

static const char *const role_names[] = {"entry", "exit", "zone"};

static json_t *rounded(double value) {
    return isfinite(value) ? json_real(round(value * 1000) / 1000) : json_null();
}

static json_t *turns_json(const int turns[GW_WAY_COUNT]) {
    return json_pack("{si si si si}", "left", turns[GW_WAY_LEFT], "through", turns[GW_WAY_THROUGH], "right",
                     turns[GW_WAY_RIGHT], "u_turn", turns[GW_WAY_U_TURN]);
}

static json_t *lane_json(const gw_counter *counter, int lane) {
    const gw_tally *tally = &counter->tally;
    const gw_outline *outline = &counter->outlines.items[lane];
    const gw_lane_sums *sums = &tally->total.lanes[lane];
    bool is_still = counter->video_state.is_still;
    json_t *recent = json_array();
    for (int n = tally->samples - gw_least(tally->samples, GW_RECENT_SAMPLES); n < tally->samples; n++) {
        gw_lane_sample sample = tally->lanes[lane].recent[n % GW_RECENT_SAMPLES];
        recent = gw_json_append(recent, json_pack("{si so}", "present", sample.present, "queue",
                                                  is_still ? json_null() : json_integer(sample.queue)));
    }
    return json_pack(
        "{ss ss ss? si so so si so so so}", "name", outline->name, "role", role_names[outline->role],
        "direction", outline->role == GW_OUTLINE_ZONE ? NULL : gw_bound_name((int)outline->bound), "index",
        outline->index, "present", rounded((double)sums->present / tally->total.frames), "queue",
        rounded(is_still ? NAN : (double)sums->queue / tally->total.frames), "vehicles", sums->flow,
        "flow_per_minute", rounded(is_still ? NAN : sums->flow * 60 / counter->tables.end_s), "turns",
        turns_json(tally->lanes[lane].turns), "recent", recent);
}

static json_t *movements_json(const gw_bin *total) {
    json_t *movements = json_object();
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        for (int way = 0; way < GW_WAY_COUNT; way++) {
            int vehicles = 0;
            for (int kind = 0; kind < GW_KIND_COUNT; kind++) vehicles += total->turns[bound][way][kind];
            if (json_object_set_new(movements, gw_move_name(gw_move(bound, way)), json_integer(vehicles)) ==
                0)
                continue;
            json_decref(movements);
            return NULL;
        }
    }
    return movements;
}

static json_t *drift_json(const gw_counter *counter) {
    const gw_drift_record *record = &counter->drift_record;
    if (!counter->drift) return json_null();
    return json_pack("{so so so so}", "max_shift_pixels", rounded(record->max_shift_pixels), "max_turn_deg",
                     rounded(record->max_turn_rad * 180 / M_PI), "max_zoom", rounded(record->max_zoom),
                     "lost_s", rounded(record->lost_s));
}

static json_t *detector_json(const gw_counter *counter) {
    const gw_detector *detector = counter->detector;
    return json_pack("{so si si sb sf si}", "file", gw_json_name(detector->path), "width",
                     detector->window.width, "height", detector->window.height, "oriented",
                     detector->head.oriented, "scale", counter->search.scale, "tiles",
                     counter->search.tile_count);
}

static json_t *notes_json(const gw_counter *counter) {
    const gw_video_state *video = &counter->video_state;
    const gw_drift_record *drift = &counter->drift_record;
    const char *assumed = counter->detector->head.classes.assumed;
    json_t *notes = json_array();
    if (assumed) notes = gw_json_append(notes, json_string(assumed));
    if (counter->tally.vehicles == 0)
        notes =
            gw_json_append(notes, json_string("no vehicle was found; if there are some, try a detector that "
                                              "was trained on views like this"));
    if (video->is_still) return notes;
    if (!counter->outlines.entries)
        notes = gw_json_append(
            notes,
            json_string("no entry lanes are drawn, so directions take the top of the picture for north"));
    if (counter->job->def.stabilise && !counter->drift)
        notes = gw_json_append(
            notes,
            json_string("the ground has too little detail to follow, so the camera was taken to be fixed"));
    if (drift->lost_s > 0) {
        notes = gw_json_append(
            notes,
            json_sprintf(
                "the view could not be matched with the first frame for %.1f s in all, first at %.1f s",
                drift->lost_s, drift->first_lost_s));
    }
    if (video->damaged > 0)
        notes = gw_json_append(notes, json_sprintf("%d damaged frames were skipped", video->damaged));
    if (counter->tally.unfinished > 0) {
        notes = gw_json_append(notes, json_sprintf("%d vehicles were not seen to finish their turn, "
                                                   "so they are in a lane's flow but in no movement",
                                                   counter->tally.unfinished));
    }
    return notes;
}

json_t *gw_counter_summary(const gw_counter *counter, const gw_error *failure, gw_error *err) {
    json_t *lanes = json_array();
    for (int i = 0; i < counter->outlines.count; i++) lanes = gw_json_append(lanes, lane_json(counter, i));
    json_t *summary = json_pack(
        "{si so so sb so si si so si si so so si so so so s{so}}", "format", GW_COUNT_FORMAT, "site",
        gw_json_name(counter->site.text), "source", gw_json_name(counter->name.text), "complete", !failure,
        "error", failure ? gw_json_name(failure->message) : json_null(), "width", counter->width, "height",
        counter->height, "duration_s", rounded(counter->tables.end_s), "frames", counter->tally.total.frames,
        "vehicles", counter->tally.vehicles, "lanes", lanes, "movements",
        movements_json(&counter->tally.total), "unfinished", counter->tally.unfinished, "drift",
        drift_json(counter), "detector", detector_json(counter), "notes", notes_json(counter), "settings",
        GW_COUNT_SECTION, gw_settings_json(&counter->job->def, gw_count_settings));
    return gw_json_built(summary, err);
}
