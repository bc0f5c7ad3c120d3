#include "vision/track/track.h"

#include <string.h>

enum { COLOUR_SPOTS = 4 };

static const double CAR_M = 4.5, CAR_WIDTHS = 2.4;
// A vehicle that nearly fills the frame has a heading once it has gone this share of the shorter side.
static const double FRAME_STRIDE = 0.15;
static const double SWOLLEN = 1.5;  // times a track's length
static const double FADED = 0.6;    // of a successor's score
static const double SAME_IOU = 0.5, SAME_IOU_AT_EDGE = 0.25, MAX_UNSURE_S = 3;
static const double PART_SHARE = 0.7;  // of the smaller box

// Distances are in car lengths, and costs in twice the negative log of a likelihood.
static const double SIGHTING_ERROR = 0.07, HEADING_STEP = 0.7, MAX_REVERSING = 0.6, MAX_REACH = 12;
static const double MAX_SURPRISE = 16, MAX_COST = 20, MISS_COST = 2, COASTING_COST_PER_S = 4;
static const double ABRUPT_SLACK = 0.35, ABRUPT_SPEED = 5;
static const double SIZE_ERROR = 0.25, MAX_SIZE_COST = 10, COLOUR_ERROR = 20, MAX_COLOUR_COST = 10;
static const double SAME_ALONG = 0.8, SAME_ACROSS = 0.35;  // too near to be two vehicles

// ---- Sightings ----

static double length_of(gw_rectangle box) {
    return fmax(box.width, box.height);
}

// A bus is as wide as a car, or nearly; a two-wheeler is half as long.
static double car_length(gw_rectangle box, gw_kind kind) {
    double length = fmin(fmax(box.width, box.height), CAR_WIDTHS * fmin(box.width, box.height));
    return fmax(1, kind == GW_MOTORCYCLE || kind == GW_BICYCLE ? 2 * length : length);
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

gw_sighting gw_sighting_of(const gw_detection *found, const gw_image *frame, gw_view to_first,
                           double time_s) {
    gw_sighting seen = {.box = gw_view_rectangle(to_first, found->box),
                        .time_s = time_s,
                        .score = found->score,
                        .kind = found->kind};
    seen.car = car_length(seen.box, seen.kind);
    gw_bounds bounds = gw_bounds_grown(gw_rectangle_bounds(found->box), 2 + seen.car / 20);
    seen.at_edge = found->cut || bounds.low.x < 0 || bounds.low.y < 0 || bounds.high.x > frame->width ||
                   bounds.high.y > frame->height;
    // The edge may have cut off any share of its length, leaving its width as the longer side.
    if (seen.at_edge) seen.car = fmax(seen.car, fmin(fmax(seen.box.width, seen.box.height), 3 * seen.car));
    seen.stride = FRAME_STRIDE * fmin(frame->width, frame->height);
    add_colour(seen.colour, frame, found->box);
    return seen;
}

// The long side of a box that plainly has one.
static gw_xy long_axis(gw_rectangle box) {
    gw_xy along = {cos(box.angle_rad), sin(box.angle_rad)};
    if (box.width > 1.6 * box.height) return along;
    return box.height > 1.6 * box.width ? (gw_xy){-along.y, along.x} : (gw_xy){0};
}

// ---- Tracks ----

static gw_xy axis_of(const gw_track *track) {
    double speed = gw_xy_length(track->motion.velocity);
    if (speed > track->car) return gw_xy_times(track->motion.velocity, 1 / speed);
    return gw_xy_is_zero(track->heading) ? long_axis(track->box) : track->heading;
}

static void record(gw_track *track, const gw_sighting *seen) {
    double weight = fmax(0.25, 1.0 / ++track->sightings);
    // A box that has taken in something beside the vehicle has moved its centre that way.
    bool is_swollen = !gw_xy_is_zero(track->heading) && length_of(seen->box) > SWOLLEN * track->length;
    track->state = GW_TRACK_SEEN;
    track->misses = 0;
    track->seen_s = seen->time_s;
    track->box = seen->box;
    track->length += weight * (length_of(seen->box) - track->length);
    track->score = seen->score;
    if (seen->is_sure) {
        track->best_score = fmax(track->best_score, seen->score);
        track->sure_sightings++;
        track->sure_s = seen->time_s;
    }
    track->left_view = false;
    if (seen->kind != GW_NO_VEHICLE)
        track->votes[seen->kind] += seen->at_edge ? seen->score / 10 : seen->score;
    if (!seen->at_edge || seen->car > track->car) track->car += weight * (seen->car - track->car);
    for (int c = 0; c < GW_RGB; c++) track->colour[c] += weight * (seen->colour[c] - track->colour[c]);
    if (is_swollen) return;
    gw_xy moved = gw_xy_minus(track->motion.place, track->anchor);
    if (gw_xy_length(moved) > fmin(seen->stride, HEADING_STEP * fmax(track->car, length_of(seen->box) / 2))) {
        track->heading = gw_xy_times(moved, 1 / gw_xy_length(moved));
        track->anchor = track->motion.place;
    }
}

gw_track gw_track_start(const gw_sighting *seen) {
    gw_xy axis = seen->at_edge ? (gw_xy){0} : long_axis(seen->box);
    gw_track track = {.born_s = seen->time_s,
                      .motion = gw_motion_start(seen->box.centre, axis, seen->car),
                      .anchor = seen->box.centre};
    record(&track, seen);
    return track;
}

void gw_track_predict(gw_track *track, double step_s) {
    gw_motion_predict(&track->motion, step_s, axis_of(track), track->car);
}

// The upright box of a bus on a diagonal is mostly road, where a car may well be.
bool gw_track_covers(const gw_track *track, const gw_sighting *seen) {
    double smaller = fmin(seen->box.width * seen->box.height, track->box.width * track->box.height);
    return gw_rectangles_shared_area(track->box, seen->box) > PART_SHARE * smaller &&
           !gw_xy_is_zero(long_axis(track->box));
}

bool gw_track_succeeds(const gw_track *young, const gw_track *old) {
    bool is_fading = old->state == GW_TRACK_MISSED || old->score < FADED * young->score;
    if (!is_fading || old->left_view || gw_xy_dot(young->heading, old->heading) < 0) return false;
    gw_xy apart = gw_xy_minus(young->motion.place, old->motion.place), axis = axis_of(old);
    double along = gw_xy_dot(apart, axis), across = gw_xy_distance(apart, gw_xy_times(axis, along));
    return fabs(along) < SAME_ALONG * fmax(old->length, young->length) &&
           across < SAME_ACROSS * fmin(old->car, young->car);
}

void gw_track_take_over(gw_track *old, const gw_track *young) {
    old->state = young->state;
    old->misses = young->misses;
    old->seen_s = young->seen_s;
    old->sure_s = young->sure_s;
    old->box = young->box;
    old->motion = young->motion;
    old->score = young->score;
    memcpy(old->colour, young->colour, sizeof old->colour);
}

gw_xy gw_track_nose(const gw_track *track) {
    gw_rectangle box = track->box;
    gw_xy own = gw_xy_turned(track->heading, (gw_xy){cos(box.angle_rad), -sin(box.angle_rad)});
    return gw_xy_plus(box.centre,
                      gw_xy_times(track->heading, (fabs(own.x) * box.width + fabs(own.y) * box.height) / 2));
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

// ---- Fits ----

// A box that changes size, as at the frame's edge, has moved its centre by up to half of that.
static double sighting_error(const gw_track *track, const gw_sighting *seen) {
    double growth = fmax(seen->box.width, seen->box.height) - fmax(track->box.width, track->box.height);
    return hypot(SIGHTING_ERROR * fmax(track->car, seen->car), growth / 4);
}

static double appearance_cost(const gw_track *track, const gw_sighting *seen) {
    double size = log(seen->box.width * seen->box.height / (track->box.width * track->box.height)) / 2;
    double colour = 0;
    for (int c = 0; c < GW_RGB; c++)
        colour += pow((seen->colour[c] - track->colour[c]) / COLOUR_ERROR, 2) / GW_RGB;
    return fmin(pow(size / SIZE_ERROR, 2), MAX_SIZE_COST) * (seen->at_edge ? 0.25 : 1) +
           fmin(colour, MAX_COLOUR_COST);
}

// The longer a moving vehicle has gone unseen, the likelier that it has gone.
static double absence_cost(const gw_track *track, const gw_sighting *seen) {
    if (track->misses == 0) return 0;
    bool is_coasting = !gw_xy_is_zero(track->motion.velocity);
    return MISS_COST + is_coasting * COASTING_COST_PER_S * (seen->time_s - track->seen_s);
}

static float smooth_cost(const gw_track *track, const gw_sighting *seen) {
    double car = fmax(track->car, seen->car);
    if (gw_xy_distance(seen->box.centre, track->motion.place) > MAX_REACH * car) return 0;
    double error = sighting_error(track, seen), vagueness;
    double surprise = gw_motion_surprise(&track->motion, seen->box.centre, error, car, &vagueness);
    double advance = gw_xy_dot(gw_xy_minus(seen->box.centre, track->box.centre), track->heading);
    if (surprise > MAX_SURPRISE || advance < -MAX_REVERSING * car - 2 * error) return 0;
    return (float)(surprise + vagueness + appearance_cost(track, seen) + absence_cost(track, seen) -
                   MAX_COST);
}

static void take_smoothly(gw_track *track, const gw_sighting *seen) {
    gw_motion_correct(&track->motion, seen->box.centre, sighting_error(track, seen));
    record(track, seen);
}

// Anywhere straight ahead that it could have reached since the last frame.
static float abrupt_cost(const gw_track *track, const gw_sighting *seen) {
    gw_xy moved = gw_xy_times(gw_xy_minus(seen->box.centre, track->box.centre), 1 / track->car),
          axis = axis_of(track);
    double along = gw_xy_dot(moved, axis), across = gw_xy_distance(moved, gw_xy_times(axis, along));
    if (gw_xy_is_zero(track->heading)) along = fabs(along);
    double reach = fmin(ABRUPT_SPEED * (seen->time_s - track->seen_s), MAX_REACH / 4);
    if (track->misses > 0 || across > ABRUPT_SLACK || along < -ABRUPT_SLACK || along > reach + ABRUPT_SLACK)
        return 0;
    return (float)(along + appearance_cost(track, seen) - MAX_COLOUR_COST);
}

static void take_abruptly(gw_track *track, const gw_sighting *seen) {
    track->motion = gw_motion_start(track->box.centre, axis_of(track), track->car);
    gw_track_predict(track, seen->time_s - track->seen_s);
    take_smoothly(track, seen);
}

static float overlap_cost(const gw_track *track, const gw_sighting *seen) {
    if (seen->time_s - track->sure_s > MAX_UNSURE_S ||
        gw_xy_distance(seen->box.centre, track->motion.place) > track->length)
        return 0;
    gw_rectangle expected = track->box;
    expected.centre = track->motion.place;
    double shared = gw_rectangles_shared_area(expected, seen->box);
    double iou = shared / (expected.width * expected.height + seen->box.width * seen->box.height - shared);
    return (float)((seen->at_edge ? SAME_IOU_AT_EDGE : SAME_IOU) - iou);
}

const gw_fit gw_overlap_fit = {overlap_cost, take_smoothly};
const gw_fit gw_smooth_fit = {smooth_cost, take_smoothly}, gw_abrupt_fit = {abrupt_cost, take_abruptly};
