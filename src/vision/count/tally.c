#include "vision/count/tally.h"

#include <stdlib.h>
#include <string.h>

static const double PRESENT_MISSED_S = 1;  // a moving vehicle missed for longer is no longer counted as there

static void close_oldest_bin(gw_tally *tally) {
    tally->take_bin(tally->context, &tally->open[0]);
    memmove(tally->open, tally->open + 1, (size_t)--tally->open_count * sizeof *tally->open);
}

static int64_t minute_of(double time_s) {
    return (int64_t)(time_s / GW_BIN_S);
}

static void open_bin(gw_tally *tally, double time_s) {
    if (tally->open_count > 0 && tally->open[tally->open_count - 1].minute == minute_of(time_s)) return;
    if (tally->open_count == GW_OPEN_BINS) close_oldest_bin(tally);
    tally->open[tally->open_count++] = (gw_bin){.minute = minute_of(time_s)};
}

static gw_bin *bin_at(gw_tally *tally, double time_s) {
    int i = tally->open_count - 1;
    while (i > 0 && tally->open[i].minute > minute_of(time_s)) i--;
    return &tally->open[i];
}

static void add_flow(gw_tally *tally, int lane, double time_s) {
    tally->total.lanes[lane].flow++;
    bin_at(tally, time_s)->lanes[lane].flow++;
}

static void add_passage(gw_tally *tally, const gw_passage *passage, const gw_journey *journey, gw_kind kind) {
    const gw_outlines *outlines = tally->outlines;
    if (passage->entry) add_flow(tally, (int)(passage->entry - outlines->items), passage->time_s);
    if (passage->way == GW_WAY_UNKNOWN) {
        tally->unfinished++;
        return;
    }
    tally->total.turns[passage->bound][passage->way][kind]++;
    bin_at(tally, passage->time_s)->turns[passage->bound][passage->way][kind]++;
    for (int i = 0; i < outlines->count; i++)
        tally->lanes[i].turns[passage->way] +=
            passage->entry ? passage->entry == &outlines->items[i] : journey->visited[i];
}

static void follow(gw_tally *tally, gw_journey *journey, const gw_tracker *tracker, const gw_track *track) {
    if (track->state == GW_TRACK_SEEN) gw_journey_extend(journey, track, tally->outlines);
    if (journey->in_outlines && !journey->is_tallied && gw_tracker_believes(tracker, track)) {
        journey->is_tallied = true;
        tally->vehicles++;
    }
    if (!gw_journey_has_moved(journey, track)) return;
    for (int i = 0; i < tally->outlines->count; i++) {
        if (journey->visited[i] && !journey->visit_tallied[i]) add_flow(tally, i, track->seen_s);
        journey->visit_tallied[i] = journey->visited[i];
    }
    gw_passage passage;
    if (gw_journey_passage(journey, track, tally->outlines, &passage))
        add_passage(tally, &passage, journey, gw_track_kind(track));
}

static void add_presence(gw_tally *tally, const gw_tracker *tracker, const gw_track *track) {
    bool is_slow = track->sightings > 1 && gw_track_speed_mps(track) < tracker->def->queue_speed_mps;
    double patience_s = is_slow ? tracker->def->moving_memory_s : PRESENT_MISSED_S;
    bool is_hidden =
        track->state == GW_TRACK_MISSED && track->number && tracker->time_s - track->seen_s <= patience_s;
    bool is_seen = track->state == GW_TRACK_SEEN && (track->number || track->sure_s == track->seen_s);
    if (!is_seen && !is_hidden) return;
    for (int i = 0; i < tally->outlines->count; i++) {
        if (!gw_outline_has(&tally->outlines->items[i], is_hidden ? track->motion.place : track->box.centre))
            continue;
        tally->lanes[i].now.present++;
        tally->lanes[i].now.queue += is_slow;
    }
}

static void add_frame(gw_bin *bin, const gw_tally *tally) {
    bin->frames++;
    for (int i = 0; i < tally->outlines->count; i++) {
        bin->lanes[i].present += tally->lanes[i].now.present;
        bin->lanes[i].queue += tally->lanes[i].now.queue;
    }
}

// The first frame shows no speeds, so its sample is replaced by the next frame's.
static void keep_sample(gw_tally *tally, double time_s) {
    if (time_s >= tally->next_sample_s) {
        tally->samples++;
        tally->next_sample_s = (floor(time_s / GW_RECENT_STEP_S) + 1) * GW_RECENT_STEP_S;
    } else if (tally->total.frames > 2) {
        return;
    }
    for (int i = 0; i < tally->outlines->count; i++)
        tally->lanes[i].recent[(tally->samples - 1) % GW_RECENT_SAMPLES] = tally->lanes[i].now;
}

bool gw_tally_frame(gw_tally *tally, const gw_tracker *tracker, gw_error *err) {
    if (!gw_reserve((void *)&tally->journeys, &tally->journey_capacity, (size_t)tracker->count,
                    sizeof(gw_journey), err))
        return false;
    open_bin(tally, tracker->time_s);
    for (int i = 0; i < tally->outlines->count; i++) tally->lanes[i].now = (gw_lane_sample){0};
    for (int i = 0; i < tracker->count; i++) {
        if (tracker->tracks[i].state == GW_TRACK_FREE) continue;
        follow(tally, &tally->journeys[i], tracker, &tracker->tracks[i]);
        add_presence(tally, tracker, &tracker->tracks[i]);
    }
    add_frame(&tally->total, tally);
    add_frame(bin_at(tally, tracker->time_s), tally);
    keep_sample(tally, tracker->time_s);
    return true;
}

void gw_tally_finish(gw_tally *tally, const gw_tracker *tracker) {
    for (int i = 0; i < tracker->count && (size_t)i < tally->journey_capacity; i++) {
        if (tracker->tracks[i].state == GW_TRACK_ENDED)
            follow(tally, &tally->journeys[i], tracker, &tracker->tracks[i]);
    }
    while (tally->open_count > 0) close_oldest_bin(tally);
}

void gw_tally_free(gw_tally *tally) {
    free(tally->journeys);
}
