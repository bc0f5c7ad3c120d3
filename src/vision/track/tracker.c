#include "vision/track/tracker.h"

#include <stdlib.h>

#include "base/memory.h"
#include "vision/track/assignment.h"

enum { COLOUR_SPOTS = 4 };

static const double PART_SHARE = 0.7;
static const double CAR_M = 4.5, CAR_WIDTHS = 2.4;
static const double FRESH_S = 0.7;  // a track missed for longer waits until the others have chosen
static const double PROOF_S = 0.9;  // sightings over this long may be one short of the usual number

// Distances are in car lengths, and costs in twice the negative log of a likelihood.
static const double SIGHTING_ERROR = 0.07, HEADING_STEP = 0.7, MAX_REVERSING = 0.6, MAX_REACH = 12;
static const double MAX_SURPRISE = 16, MAX_COST = 20, MISS_COST = 2;
static const double SIZE_ERROR = 0.25, MAX_SIZE_COST = 10, COLOUR_ERROR = 20, MAX_COLOUR_COST = 10;

typedef struct sighting {
    gw_rectangle box;
    double car, colour[GW_RGB];
    float score;
    gw_kind kind;
    bool at_edge, taken;
} sighting;

// A bus is as wide as a car, or nearly; a two-wheeler is half as long.
static double car_length(gw_rectangle box, gw_kind kind) {
    double length = fmin(fmax(box.width, box.height), CAR_WIDTHS * fmin(box.width, box.height));
    return fmax(1, kind >= GW_MOTORCYCLE ? 2 * length : length);
}

static void add_colour(double *colour, const gw_image *frame, gw_rectangle box) {
    gw_xy turn = {cos(box.angle_rad), sin(box.angle_rad)};
    for (int row = 0; row < COLOUR_SPOTS; row++) {
        for (int column = 0; column < COLOUR_SPOTS; column++) {
            gw_xy offset = {box.width * ((column + 0.5) / COLOUR_SPOTS - 0.5) * 0.6,
                            box.height * ((row + 0.5) / COLOUR_SPOTS - 0.5) * 0.6};
            gw_xy at = gw_xy_plus(box.centre, gw_xy_turned(offset, turn));
            const uint8_t *pixel = gw_pixel(frame, (int)fmin(fmax(at.x, 0), frame->width - 1),
                                            (int)fmin(fmax(at.y, 0), frame->height - 1));
            for (int c = 0; c < GW_RGB; c++) colour[c] += (double)pixel[c] / (COLOUR_SPOTS * COLOUR_SPOTS);
        }
    }
}

static sighting make_sighting(const gw_detection *found, const gw_image *frame, gw_view to_first) {
    sighting seen = {
        .box = gw_view_rectangle(to_first, found->box), .score = found->score, .kind = found->kind};
    seen.car = car_length(seen.box, seen.kind);
    gw_bounds bounds = gw_bounds_grown(gw_rectangle_bounds(found->box), 2 + seen.car / 20);
    seen.at_edge = found->cut || bounds.low.x < 0 || bounds.low.y < 0 || bounds.high.x > frame->width ||
                   bounds.high.y > frame->height;
    // The edge may have cut off any share of its length, leaving its width as the longer side.
    if (seen.at_edge) seen.car = fmax(seen.car, fmin(fmax(seen.box.width, seen.box.height), 3 * seen.car));
    add_colour(seen.colour, frame, found->box);
    return seen;
}

static bool has_heading(const gw_track *track) {
    return track->heading.x != 0 || track->heading.y != 0;
}

// The long side of a box that plainly has one.
static gw_xy long_axis(gw_rectangle box) {
    gw_xy along = {cos(box.angle_rad), sin(box.angle_rad)};
    if (box.width > 1.6 * box.height) return along;
    return box.height > 1.6 * box.width ? (gw_xy){-along.y, along.x} : (gw_xy){0};
}

static bool is_standing(const gw_tracker *tracker, const gw_track *track) {
    return track->number && gw_track_speed_mps(track) < tracker->def->queue_speed_mps;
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
    double speed = gw_xy_length(track->motion.velocity);
    gw_xy axis = has_heading(track) ? track->heading : long_axis(track->box);
    if (speed > track->car) axis = gw_xy_times(track->motion.velocity, 1 / speed);
    gw_motion_predict(&track->motion, step_s, axis, track->car);
}

// ---- Matching ----

// A box that changes size, as at the frame's edge, has moved its centre by up to half of that.
static double sighting_error(const gw_track *track, const sighting *seen) {
    double growth = fmax(seen->box.width, seen->box.height) - fmax(track->box.width, track->box.height);
    return hypot(SIGHTING_ERROR * fmax(track->car, seen->car), growth / 4);
}

static double appearance_cost(const gw_track *track, const sighting *seen) {
    double size = log(seen->box.width * seen->box.height / (track->box.width * track->box.height)) / 2;
    double colour = 0;
    for (int c = 0; c < GW_RGB; c++)
        colour += pow((seen->colour[c] - track->colour[c]) / COLOUR_ERROR, 2) / GW_RGB;
    return fmin(pow(size / SIZE_ERROR, 2), MAX_SIZE_COST) * (seen->at_edge ? 0.25 : 1) +
           fmin(colour, MAX_COLOUR_COST);
}

// Negative if the pair is possible.
static float match_cost(const gw_track *track, const sighting *seen) {
    double car = fmax(track->car, seen->car);
    if (gw_xy_distance(seen->box.centre, track->motion.place) > MAX_REACH * car) return 0;
    double error = sighting_error(track, seen), vagueness;
    double surprise = gw_motion_surprise(&track->motion, seen->box.centre, error, car, &vagueness);
    double advance = gw_xy_dot(gw_xy_minus(seen->box.centre, track->box.centre), track->heading);
    if (surprise > MAX_SURPRISE || advance < -MAX_REVERSING * car - 2 * error) return 0;
    return (float)(surprise + vagueness + appearance_cost(track, seen) + (track->misses ? MISS_COST : 0) -
                   MAX_COST);
}

static void take(gw_tracker *tracker, gw_track *track, sighting *seen) {
    double weight = fmax(0.25, 1.0 / ++track->sightings);
    seen->taken = true;
    track->state = GW_TRACK_SEEN;
    track->misses = 0;
    track->seen_s = tracker->time_s;
    track->box = seen->box;
    track->votes[seen->kind] += seen->at_edge ? seen->score / 10 : seen->score;
    if (!seen->at_edge || seen->car > track->car) track->car += weight * (seen->car - track->car);
    for (int c = 0; c < GW_RGB; c++) track->colour[c] += weight * (seen->colour[c] - track->colour[c]);
    gw_xy moved = gw_xy_minus(track->motion.place, track->anchor);
    if (gw_xy_length(moved) > HEADING_STEP * fmax(track->car, fmax(seen->box.width, seen->box.height) / 2)) {
        track->heading = gw_xy_times(moved, 1 / gw_xy_length(moved));
        track->anchor = track->motion.place;
    }
    int needed = tracker->def->min_sightings;
    bool proven = track->sightings >= needed - (track->seen_s - track->born_s >= PROOF_S);
    if (proven && !track->number) track->number = ++tracker->vehicles;
}

enum { FRESH = 1, STALE = 2, UNPROVEN = 4, SURE = 1, DOUBTFUL = 2 };

static bool match(gw_tracker *tracker, int track_groups, sighting *sightings, int sighting_count,
                  int sighting_groups, gw_error *err) {
    int *rows = gw_alloc(2 * (size_t)tracker->count + sighting_count, sizeof *rows, err);
    if (!rows) return false;
    int *pairs = rows + tracker->count, *columns = pairs + tracker->count, row_count = 0, column_count = 0;
    for (int i = 0; i < tracker->count; i++) {
        const gw_track *track = &tracker->tracks[i];
        int group = !track->number ? UNPROVEN : is_fresh(tracker, track) ? FRESH : STALE;
        if (track->state == GW_TRACK_MISSED && group & track_groups) rows[row_count++] = i;
    }
    for (int i = 0; i < sighting_count; i++) {
        int group = sightings[i].score >= tracker->def->confidence ? SURE : DOUBTFUL;
        if (!sightings[i].taken && group & sighting_groups) columns[column_count++] = i;
    }
    float *costs = gw_alloc((size_t)row_count * column_count, sizeof *costs, err);
    for (int r = 0; costs && r < row_count; r++) {
        for (int c = 0; c < column_count; c++)
            costs[(size_t)r * column_count + c] =
                match_cost(&tracker->tracks[rows[r]], &sightings[columns[c]]);
    }
    bool ok = costs && gw_assign(pairs, costs, row_count, column_count, err);
    for (int r = 0; ok && r < row_count; r++) {
        if (pairs[r] < 0) continue;
        gw_track *track = &tracker->tracks[rows[r]];
        sighting *seen = &sightings[columns[pairs[r]]];
        gw_motion_correct(&track->motion, seen->box.centre, sighting_error(track, seen));
        take(tracker, track, seen);
    }
    free(costs);
    free(rows);
    return ok;
}

// ---- Births and ends ----

// As the cab of a truck is, when the detector finds it as well as the whole.
static bool is_part_of_another(const gw_tracker *tracker, const sighting *seen) {
    for (const gw_track *track = tracker->tracks; track && track < tracker->tracks + tracker->count;
         track++) {
        if (track->state != GW_TRACK_SEEN) continue;
        double smaller = fmin(seen->box.width * seen->box.height, track->box.width * track->box.height);
        // The upright box of a bus on a diagonal is mostly road, where a car may well be.
        bool is_tight = gw_xy_length(long_axis(track->box)) > 0;
        if (is_tight && gw_rectangles_shared_area(track->box, seen->box) > PART_SHARE * smaller) return true;
    }
    return false;
}

static bool start_track(gw_tracker *tracker, sighting *seen, gw_error *err) {
    int place = 0;
    while (place < tracker->count && tracker->tracks[place].state != GW_TRACK_FREE) place++;
    if (!gw_reserve((void *)&tracker->tracks, &tracker->capacity, (size_t)place + 1, sizeof(gw_track), err))
        return false;
    tracker->count += place == tracker->count;
    gw_xy axis = seen->at_edge ? (gw_xy){0} : long_axis(seen->box);
    tracker->tracks[place] = (gw_track){.born_s = tracker->time_s,
                                        .motion = gw_motion_start(seen->box.centre, axis, seen->car),
                                        .anchor = seen->box.centre};
    take(tracker, &tracker->tracks[place], seen);
    return true;
}

static void age(const gw_tracker *tracker, gw_track *track, const gw_image *frame, gw_view view) {
    const gw_count_def *def = tracker->def;
    double memory_s = is_standing(tracker, track) ? def->standing_memory_s : def->moving_memory_s;
    // What was seen only briefly is not waited for long.
    memory_s =
        fmin(memory_s, track->number ? def->moving_memory_s + 2 * (track->seen_s - track->born_s) : FRESH_S);
    gw_bounds whole = {.high = {frame->width, frame->height}};
    track->left_view = !gw_bounds_have(whole, gw_view_point(view, track->motion.place));
    bool is_overdue = track->misses++ > 0 && tracker->time_s - track->seen_s > memory_s;
    if (is_overdue || (track->left_view && !is_standing(tracker, track))) track->state = GW_TRACK_ENDED;
}

bool gw_tracker_step(gw_tracker *tracker, const gw_detections *found, const gw_image *frame, gw_view view,
                     double time_s, gw_error *err) {
    sighting *sightings = gw_alloc((size_t)found->count, sizeof *sightings, err);
    if (!sightings) return false;
    int count = 0;
    for (int i = 0; i < found->count; i++) {
        if (!found->items[i].duplicate)
            sightings[count++] = make_sighting(&found->items[i], frame, gw_view_inverse(view));
    }
    double step_s = time_s - tracker->time_s;
    tracker->time_s = time_s;
    tracker->frames++;
    for (int i = 0; i < tracker->count; i++) {
        gw_track *track = &tracker->tracks[i];
        if (track->state == GW_TRACK_ENDED) track->state = GW_TRACK_FREE;
        if (track->state != GW_TRACK_FREE) predict(tracker, track, step_s);
    }
    bool ok = match(tracker, FRESH | UNPROVEN, sightings, count, SURE, err) &&
              match(tracker, FRESH, sightings, count, DOUBTFUL, err) &&
              match(tracker, STALE, sightings, count, SURE, err);
    for (int i = 0; ok && i < count; i++) {
        sighting *seen = &sightings[i];
        if (!seen->taken && seen->score >= tracker->def->confidence && !is_part_of_another(tracker, seen))
            ok = start_track(tracker, seen, err);
    }
    for (int i = 0; i < tracker->count; i++) {
        if (tracker->tracks[i].state == GW_TRACK_MISSED) age(tracker, &tracker->tracks[i], frame, view);
    }
    free(sightings);
    return ok;
}

void gw_tracker_finish(gw_tracker *tracker) {
    for (int i = 0; i < tracker->count; i++) {
        gw_track *track = &tracker->tracks[i];
        bool is_live = track->state == GW_TRACK_SEEN || track->state == GW_TRACK_MISSED;
        track->state = is_live ? GW_TRACK_ENDED : GW_TRACK_FREE;
        if (is_live && !track->number && track->sightings == tracker->frames)
            track->number = ++tracker->vehicles;
    }
}

void gw_tracker_free(gw_tracker *tracker) {
    free(tracker->tracks);
}

gw_kind gw_track_kind(const gw_track *track) {
    int best = 0;
    for (int kind = 1; kind < GW_KIND_COUNT; kind++) {
        if (track->votes[kind] > track->votes[best]) best = kind;
    }
    return (gw_kind)best;
}

double gw_track_speed_mps(const gw_track *track) {
    return gw_xy_length(track->motion.velocity) / track->car * CAR_M;
}
