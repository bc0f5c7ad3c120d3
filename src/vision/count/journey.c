#include "vision/count/journey.h"

#include <string.h>

enum { MAX_STEPS = 32 };

// In car lengths.
static const double STEP = 0.5;       // between the points of a path that are looked up
static const double MOVED = 1;        // from a start, a stop line, or into an exit
static const double TURNED = 2;       // past the line, for a new heading to be believed
static const double STRAIGHT_ON = 3;  // past the line with no turn, for a vehicle that is then lost

static const double TURN_RAD = 40 * M_PI / 180, U_TURN_RAD = 140 * M_PI / 180;

static double turn_rad(gw_xy from, gw_xy to) {
    return atan2(gw_xy_cross(from, to), gw_xy_dot(from, to));
}

static gw_way way_of(double angle_rad) {
    if (fabs(angle_rad) > U_TURN_RAD) return GW_WAY_U_TURN;
    return fabs(angle_rad) < TURN_RAD ? GW_WAY_THROUGH : angle_rad > 0 ? GW_WAY_RIGHT : GW_WAY_LEFT;
}

static gw_way way_between(gw_bound entry, gw_bound exit) {
    return way_of(turn_rad(gw_bound_heading(entry), gw_bound_heading(exit)));
}

// A vehicle that leans over the centre line is in the opposite exit, but has not turned round.
static bool may_leave_by(const gw_journey *journey, const gw_track *track, const gw_outline *exit) {
    return way_between(journey->entry->bound, exit->bound) != GW_WAY_U_TURN ||
           gw_xy_dot(journey->entry_heading, track->heading) < 0;
}

static void visit(gw_journey *journey, const gw_track *track, const gw_outlines *outlines, gw_xy place,
                  double time_s) {
    const gw_outline *entry = NULL, *exit = NULL;
    bool in_any_exit = false;
    for (int i = 0; i < outlines->count; i++) {
        const gw_outline *outline = &outlines->items[i];
        if (!gw_outline_has(outline, place)) continue;
        journey->in_outlines = true;
        if (outline->role != GW_OUTLINE_ENTRY) journey->visited[i] = true;
        in_any_exit |= outline->role == GW_OUTLINE_EXIT;
        // Turning vehicles cut the corners of other approaches.
        if (outline->role == GW_OUTLINE_ENTRY && (!journey->entry || journey->entry->bound == outline->bound))
            entry = outline;
        if (outline->role == GW_OUTLINE_EXIT && journey->entry && may_leave_by(journey, track, outline))
            exit = outline;
    }
    // One that was first seen on its way out has no entry, whatever it strays into.
    if (!journey->entry && !entry && in_any_exit && !gw_xy_is_zero(track->heading))
        journey->counted = outlines->entries != 0;
    if (entry && !exit) {
        journey->entry = entry;
        journey->entry_place = place;
        journey->entry_s = time_s;
        journey->beyond = 0;
        journey->exit = NULL;
        journey->entry_heading = track->heading;
    } else if (journey->entry) {
        journey->beyond = fmax(journey->beyond, gw_xy_distance(place, journey->entry_place) / track->car);
        if (gw_xy_is_zero(journey->entry_heading)) journey->entry_heading = track->heading;
        if (exit && (!journey->exit || journey->exit->bound != exit->bound)) {
            journey->exit = exit;
            journey->exit_place = place;
        }
    }
}

void gw_journey_extend(gw_journey *journey, const gw_track *track, const gw_outlines *outlines) {
    gw_xy place = track->box.centre;
    if (track->sightings == 1) *journey = (gw_journey){.latest = place, .latest_s = track->seen_s};
    if (gw_xy_is_zero(journey->first_heading)) journey->first_heading = track->heading;
    int steps = (int)fmin(MAX_STEPS, 1 + gw_xy_distance(place, journey->latest) / (STEP * track->car));
    for (int step = 1; step <= steps; step++) {
        double share = (double)step / steps;
        visit(journey, track, outlines, gw_xy_between(journey->latest, place, share),
              journey->latest_s + share * (track->seen_s - journey->latest_s));
    }
    journey->latest = place;
    journey->latest_s = track->seen_s;
}

bool gw_journey_has_moved(const gw_journey *journey, const gw_track *track) {
    return track->number && !gw_xy_is_zero(journey->first_heading);
}

static bool has_left(const gw_journey *journey, const gw_track *track) {
    return journey->exit && gw_outline_has(journey->exit, journey->latest) &&
           gw_xy_distance(journey->exit_place, journey->latest) > MOVED * track->car;
}

// By the end of the video.
static bool is_cut_short(const gw_track *track) {
    return track->misses == 0;
}

// For a track that ended short of any exit.
static int way_by_heading(const gw_journey *journey, const gw_track *track, const gw_outlines *outlines) {
    gw_way way = way_of(turn_rad(journey->entry_heading, track->heading));
    if (way != GW_WAY_THROUGH) return journey->beyond >= TURNED ? (int)way : GW_WAY_UNKNOWN;
    if (gw_set_has(outlines->exits, (int)journey->entry->bound)) return GW_WAY_UNKNOWN;

    return track->left_view || journey->beyond >= STRAIGHT_ON * (1 + is_cut_short(track)) ? (int)way
                                                                                          : GW_WAY_UNKNOWN;
}

static bool passage_without_entries(const gw_journey *journey, const gw_track *track, gw_passage *passage) {
    *passage = (gw_passage){.bound = gw_heading_bound(journey->first_heading),
                            .way = (int)way_of(turn_rad(journey->first_heading, track->heading)),
                            .time_s = journey->latest_s};
    if (passage->way == GW_WAY_THROUGH && is_cut_short(track)) passage->way = GW_WAY_UNKNOWN;
    return memchr(journey->visited, true, sizeof journey->visited);
}

bool gw_journey_passage(gw_journey *journey, const gw_track *track, const gw_outlines *outlines,
                        gw_passage *passage) {
    if (journey->counted || !gw_journey_has_moved(journey, track)) return false;
    if (track->state != GW_TRACK_ENDED && !has_left(journey, track)) return false;
    journey->counted = true;
    if (!outlines->entries) return passage_without_entries(journey, track, passage);
    if (!journey->entry) return false;
    *passage = (gw_passage){journey->entry, journey->entry->bound, GW_WAY_UNKNOWN, journey->entry_s};
    passage->way = journey->exit ? (int)way_between(passage->bound, journey->exit->bound)
                                 : way_by_heading(journey, track, outlines);
    return journey->beyond >= (passage->way == GW_WAY_U_TURN ? TURNED : MOVED) || track->left_view;
}
