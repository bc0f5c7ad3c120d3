#include "vision/track/tracker.h"

#include <stdlib.h>

#include "base/memory.h"
#include "vision/track/assignment.h"

static const double FRESH_S = 0.7;     // a track missed for longer waits until the others have chosen
static const double PROOF_S = 0.9;     // sightings over this long may be one short of the usual number
static const double CONVINCING = 2.5;  // times the score that starts a track
static const double JITTER = 0.2;      // of a box's length
static const double STEADY_SHARE = 0.75, STEADY_S = 2;
static const double EDGE_MARGIN = 0.1, CREEPING_SPEED = 0.1;  // in car lengths and seconds

static bool is_standing(const gw_tracker *tracker, const gw_track *track) {
    return track->number && !track->left_view && gw_track_speed_mps(track) < tracker->def->queue_speed_mps;
}

static bool is_fresh(const gw_tracker *tracker, const gw_track *track) {
    return track->misses == 0 || tracker->time_s - track->seen_s <= FRESH_S;
}

// A standing vehicle that is hidden is expected where it was, however long that lasts.
static void predict(const gw_tracker *tracker, gw_track *track, double step_s) {
    track->state = GW_TRACK_MISSED;
    if (track->misses > 0 && is_standing(tracker, track)) {
        track->motion.velocity = (gw_xy){0};
        if (tracker->time_s - step_s - track->seen_s > FRESH_S) return;
    }
    gw_track_predict(track, step_s);
}

// ---- Matching ----

enum { FRESH = 1, STALE = 2, UNPROVEN = 4, SURE = 1, DOUBTFUL = 2, OTHER_CLASS = 4 };

// Each pairs off what the passes before it left.
typedef struct pass {
    int tracks, sightings;
    const gw_fit *fit;
} pass;

static const pass passes[] = {
    {FRESH | UNPROVEN, SURE, &gw_smooth_fit},
    {FRESH, DOUBTFUL, &gw_smooth_fit},
    {FRESH, SURE, &gw_abrupt_fit},
    {STALE, SURE, &gw_smooth_fit},
    // From above, a model that was trained at street level often takes a car for a phone or a suitcase.
    {FRESH | UNPROVEN, OTHER_CLASS, &gw_overlap_fit},
};

static bool match(gw_tracker *tracker, const pass *now, gw_sighting *sightings, int sighting_count,
                  gw_error *err) {
    int *rows = gw_alloc(2 * (size_t)tracker->count + sighting_count, sizeof *rows, err);
    if (!rows) return false;
    int *pairs = rows + tracker->count, *columns = pairs + tracker->count, row_count = 0, column_count = 0;
    for (int i = 0; i < tracker->count; i++) {
        const gw_track *track = &tracker->tracks[i];
        int group = !track->number ? UNPROVEN : is_fresh(tracker, track) ? FRESH : STALE;
        if (track->state == GW_TRACK_MISSED && group & now->tracks) rows[row_count++] = i;
    }
    for (int i = 0; i < sighting_count; i++) {
        int group = sightings[i].is_sure ? SURE : sightings[i].kind == GW_NO_VEHICLE ? OTHER_CLASS : DOUBTFUL;
        if (!sightings[i].taken && group & now->sightings) columns[column_count++] = i;
    }
    float *costs = gw_alloc((size_t)row_count * column_count, sizeof *costs, err);
    for (int r = 0; costs && r < row_count; r++) {
        for (int c = 0; c < column_count; c++)
            costs[(size_t)r * column_count + c] =
                now->fit->cost(&tracker->tracks[rows[r]], &sightings[columns[c]]);
    }
    bool ok = costs && gw_assign(pairs, costs, row_count, column_count, err);
    for (int r = 0; ok && r < row_count; r++) {
        if (pairs[r] < 0) continue;
        sightings[columns[pairs[r]]].taken = true;
        now->fit->take(&tracker->tracks[rows[r]], &sightings[columns[pairs[r]]]);
    }
    free(costs);
    free(rows);
    return ok;
}

// ---- Births and ends ----

static bool is_part_of_another(const gw_tracker *tracker, const gw_sighting *seen) {
    for (int i = 0; i < tracker->count; i++) {
        if (tracker->tracks[i].state == GW_TRACK_SEEN && gw_track_covers(&tracker->tracks[i], seen))
            return true;
    }
    return false;
}

static bool start_track(gw_tracker *tracker, const gw_sighting *seen, gw_error *err) {
    int place = 0;
    while (place < tracker->count && tracker->tracks[place].state != GW_TRACK_FREE) place++;
    if (!gw_reserve((void *)&tracker->tracks, &tracker->capacity, (size_t)place + 1, sizeof(gw_track), err))
        return false;
    tracker->count += place == tracker->count;
    tracker->tracks[place] = gw_track_start(seen);
    tracker->tracks[place].frames_before = tracker->frames - 1;
    return true;
}

static gw_track *forerunner(const gw_tracker *tracker, const gw_track *young) {
    for (gw_track *old = tracker->tracks; old < tracker->tracks + tracker->count; old++) {
        bool is_live = old->state == GW_TRACK_SEEN || old->state == GW_TRACK_MISSED;
        if (is_live && old->number && gw_track_succeeds(young, old)) return old;
    }
    return NULL;
}

static void prove(gw_tracker *tracker, gw_track *track) {
    int needed = tracker->def->min_sightings - (track->seen_s - track->born_s >= PROOF_S);
    if (track->number || track->sure_sightings < needed) return;
    gw_track *old = forerunner(tracker, track);
    if (old) {
        gw_track_take_over(old, track);
        track->state = GW_TRACK_ENDED;
    } else {
        track->number = ++tracker->vehicles;
    }
}

static void age(const gw_tracker *tracker, gw_track *track, const gw_image *frame, gw_view view) {
    const gw_count_def *def = tracker->def;
    gw_bounds whole = {.high = {frame->width, frame->height}};
    // However slowly one is driving out, it must not be waited for, or it would take the next that comes in.
    gw_xy ahead = gw_xy_plus(gw_track_nose(track), gw_xy_times(track->heading, EDGE_MARGIN * track->car));
    track->left_view |= gw_xy_dot(track->motion.velocity, track->heading) > CREEPING_SPEED * track->car &&
                        !gw_bounds_have(whole, gw_view_point(view, ahead));
    double memory_s = is_standing(tracker, track) ? def->standing_memory_s : def->moving_memory_s;
    // What was seen only briefly is not waited for long.
    memory_s =
        fmin(memory_s, track->number ? def->moving_memory_s + 2 * (track->seen_s - track->born_s) : FRESH_S);
    bool is_out =
        !is_standing(tracker, track) && !gw_bounds_have(whole, gw_view_point(view, track->motion.place));
    track->left_view |= is_out;
    bool is_overdue = track->misses++ > 0 && tracker->time_s - track->seen_s > memory_s;
    if (is_overdue || is_out) track->state = GW_TRACK_ENDED;
}

bool gw_tracker_step(gw_tracker *tracker, const gw_detections *found, const gw_image *frame, gw_view view,
                     double time_s, gw_error *err) {
    gw_sighting *sightings = gw_alloc((size_t)found->count, sizeof *sightings, err);
    if (!sightings) return false;
    int count = 0;
    for (int i = 0; i < found->count; i++) {
        const gw_detection *item = &found->items[i];
        if (item->duplicate) continue;
        sightings[count] = gw_sighting_of(item, frame, gw_view_inverse(view), time_s);
        sightings[count++].is_sure = item->kind != GW_NO_VEHICLE && item->score >= tracker->def->confidence;
    }
    double step_s = time_s - tracker->time_s;
    tracker->time_s = time_s;
    tracker->frames++;
    for (int i = 0; i < tracker->count; i++) {
        gw_track *track = &tracker->tracks[i];
        if (track->state == GW_TRACK_ENDED) track->state = GW_TRACK_FREE;
        if (track->state != GW_TRACK_FREE) predict(tracker, track, step_s);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < GW_COUNT(passes); i++)
        ok = match(tracker, &passes[i], sightings, count, err);
    for (int i = 0; ok && i < count; i++) {
        gw_sighting *seen = &sightings[i];
        if (!seen->taken && seen->is_sure && !is_part_of_another(tracker, seen))
            ok = start_track(tracker, seen, err);
    }
    for (int i = 0; i < tracker->count; i++) {
        if (tracker->tracks[i].state == GW_TRACK_SEEN) prove(tracker, &tracker->tracks[i]);
    }
    for (int i = 0; i < tracker->count; i++) {
        if (tracker->tracks[i].state == GW_TRACK_MISSED) age(tracker, &tracker->tracks[i], frame, view);
    }
    free(sightings);
    return ok;
}

bool gw_tracker_believes(const gw_tracker *tracker, const gw_track *track) {
    if (!track->number) return false;
    bool has_moved = !gw_xy_is_zero(track->heading) ||
                     gw_xy_distance(track->box.centre, track->anchor) > JITTER * track->length;
    if (has_moved || track->best_score >= CONVINCING * tracker->def->confidence) return true;
    int frames = tracker->frames - track->frames_before;
    return track->sure_sightings >= STEADY_SHARE * frames &&
           (track->seen_s - track->born_s >= STEADY_S || track->state == GW_TRACK_ENDED);
}

void gw_tracker_finish(gw_tracker *tracker) {
    for (int i = 0; i < tracker->count; i++) {
        gw_track *track = &tracker->tracks[i];
        bool is_live = track->state == GW_TRACK_SEEN || track->state == GW_TRACK_MISSED;
        track->state = is_live ? GW_TRACK_ENDED : GW_TRACK_FREE;
        if (is_live && !track->number && track->sure_sightings == tracker->frames)
            track->number = ++tracker->vehicles;
    }
}

void gw_tracker_free(gw_tracker *tracker) {
    free(tracker->tracks);
}
