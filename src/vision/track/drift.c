#include "vision/track/drift.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/track/patch.h"

enum {
    CELLS = 160,  // about; each gives one patch at most
    MAX_PATCHES = 2 * CELLS,
    SPOTS_ACROSS_CELL = 6,
    MIN_GRIP_PATCHES = 12,
    MIN_AGREEING = 6,
    DRAWS = 100,
    SEARCH_RINGS = 3,
    SEARCH_STEP_PIXELS = 48,
};

static const double MIN_FIRMNESS = 4;
static const double AGREE_PIXELS = 2;
static const double MIN_AGREEING_SHARE = 0.2;  // of the patches in view
static const double MAX_ZOOM = 2;
static const double STALE_S =
    20;  // a patch unmatched for this long is taken afresh, as when shadows have moved

struct gw_drift {
    gw_pyramid pyramid;
    int factor;
    gw_view view;  // in the small picture's pixels
    int search_spot;
    gw_random random;
    int count;
    gw_patch patches[MAX_PATCHES];
    double agreed_s[MAX_PATCHES];
};

// ---- Choosing patches ----

static bool is_on_vehicle(gw_xy centre, const gw_detections *vehicles, int factor) {
    for (int i = 0; i < vehicles->count; i++) {
        if (vehicles->items[i].kind == GW_NO_VEHICLE) continue;
        gw_rectangle box = vehicles->items[i].box;
        double margin = GW_PATCH_SIDE * factor * 0.6 + fmin(box.width, box.height) / 4;  // for its shadow
        box.width += 2 * margin;
        box.height += 2 * margin;
        if (gw_rectangle_has(box, gw_xy_times(centre, factor))) return true;
    }
    return false;
}

static void choose_patch(gw_drift *drift, gw_xy corner, double side, const gw_detections *vehicles) {
    gw_patch *patch = &drift->patches[drift->count];
    double best_firmness = MIN_FIRMNESS;
    gw_xy best = {-1, -1};
    for (int row = 0; row < SPOTS_ACROSS_CELL; row++) {
        for (int column = 0; column < SPOTS_ACROSS_CELL; column++) {
            patch->centre = (gw_xy){round(corner.x + side * column / SPOTS_ACROSS_CELL),
                                    round(corner.y + side * row / SPOTS_ACROSS_CELL)};
            if (!gw_patch_fits(patch->centre, &drift->pyramid, GW_SAME_VIEW)) continue;
            double firmness = gw_patch_capture(patch, &drift->pyramid, GW_SAME_VIEW, 1);
            if (firmness <= best_firmness || is_on_vehicle(patch->centre, vehicles, drift->factor)) continue;
            best_firmness = firmness;
            best = patch->centre;
        }
    }
    if (best.x < 0) return;
    patch->centre = best;
    gw_patch_capture(patch, &drift->pyramid, GW_SAME_VIEW, GW_PYRAMID_LEVELS);
    drift->count++;
}

gw_drift *gw_drift_create(const gw_image *small, int factor, const gw_detections *vehicles, gw_error *err) {
    gw_drift *drift = gw_alloc(1, sizeof *drift, err);
    if (!drift || !gw_pyramid_build(&drift->pyramid, small, err)) {
        gw_drift_destroy(drift);
        return NULL;
    }
    drift->factor = factor;
    drift->view = GW_SAME_VIEW;
    int side = (int)fmax(GW_PATCH_SIDE, sqrt((double)small->width * small->height / CELLS));
    for (int y = 0; y < small->height; y += side) {
        for (int x = 0; x < small->width && drift->count < MAX_PATCHES; x += side)
            choose_patch(drift, (gw_xy){x, y}, side, vehicles);
    }
    return drift;
}

void gw_drift_destroy(gw_drift *drift) {
    if (drift) gw_pyramid_free(&drift->pyramid);
    free(drift);
}

bool gw_drift_has_grip(const gw_drift *drift) {
    return drift->count >= MIN_GRIP_PATCHES;
}

// ---- Fitting a view ----

typedef struct match {
    gw_xy from, to;
    int patch;
} match;

// By least squares.
static gw_view fit(const match *matches, int count) {
    gw_xy from = {0}, to = {0}, turn = {0};
    for (int i = 0; i < count; i++) {
        from = gw_xy_plus(from, gw_xy_times(matches[i].from, 1.0 / count));
        to = gw_xy_plus(to, gw_xy_times(matches[i].to, 1.0 / count));
    }
    double spread = 1e-9;
    for (int i = 0; i < count; i++) {
        gw_xy a = gw_xy_minus(matches[i].from, from), b = gw_xy_minus(matches[i].to, to);
        turn = gw_xy_plus(turn, (gw_xy){gw_xy_dot(a, b), gw_xy_cross(a, b)});
        spread += gw_xy_dot(a, a);
    }
    turn = gw_xy_times(turn, 1 / spread);
    return (gw_view){turn, gw_xy_minus(to, gw_xy_turned(from, turn))};
}

static int agreeing(match *chosen, const match *matches, int count, gw_view view) {
    int agreed = 0;
    for (int i = 0; i < count; i++) {
        gw_xy miss = gw_xy_minus(gw_view_point(view, matches[i].from), matches[i].to);
        if (gw_xy_dot(miss, miss) < AGREE_PIXELS * AGREE_PIXELS) chosen[agreed++] = matches[i];
    }
    return agreed;
}

// RANSAC. Returns how many agree, and leaves them in `chosen`.
static int find_consensus(gw_view *view, match *chosen, const match *matches, int count, gw_random *random) {
    int best = agreeing(chosen, matches, count, *view);
    for (int draw = 0; draw < DRAWS && best < 0.9 * count; draw++) {
        match pair[2];
        for (int i = 0; i < 2; i++) pair[i] = matches[gw_random_below(random, count)];
        gw_view drawn = fit(pair, 2);
        int agreed = agreeing(chosen, matches, count, drawn);
        if (agreed <= best) continue;
        best = agreed;
        *view = drawn;
    }
    for (int round = 0; round < 2 && best >= MIN_AGREEING; round++) {
        best = agreeing(chosen, matches, count, *view);
        *view = fit(chosen, best);
    }
    return best;
}

// Looks for the patches near where `guess` puts them. Returns the share of those in view that agree on a
// view, which is then taken, or else 0.
static double lock_on(gw_drift *drift, gw_view guess, double time_s) {
    match matches[MAX_PATCHES], chosen[MAX_PATCHES];
    int in_view = 0, count = 0;
    for (int i = 0; i < drift->count; i++) {
        const gw_patch *patch = &drift->patches[i];
        if (!gw_patch_fits(patch->centre, &drift->pyramid, guess)) continue;
        in_view++;
        matches[count] = (match){.from = patch->centre, .patch = i};
        count += gw_patch_find(patch, &drift->pyramid, guess, &matches[count].to);
    }
    int agreed = find_consensus(&guess, chosen, matches, count, &drift->random);
    double zoom = gw_xy_length(guess.turn);
    if (agreed < MIN_AGREEING || agreed < MIN_AGREEING_SHARE * in_view || zoom > MAX_ZOOM ||
        zoom < 1 / MAX_ZOOM)
        return 0;
    drift->view = guess;
    for (int i = 0; i < agreed; i++) drift->agreed_s[chosen[i].patch] = time_s;
    return (double)agreed / in_view;
}

// Tries the eight spots round the last view, and as many more in each frame from rings further out.
static double search(gw_drift *drift, double time_s) {
    for (int i = 0; i < 18; i++) {
        int side = i < 9 ? 3 : 2 * SEARCH_RINGS + 1;
        int spot = i < 9 ? i : (drift->search_spot = (drift->search_spot + 1) % (side * side));
        int across = spot % side - side / 2, down = spot / side - side / 2;
        gw_view guess = drift->view;
        guess.shift = gw_xy_plus(guess.shift, gw_xy_times((gw_xy){across, down}, SEARCH_STEP_PIXELS));
        double share = across || down ? lock_on(drift, guess, time_s) : 0;
        if (share > 0) return share;
    }
    return 0;
}

// The others hold the view still meanwhile, so a fresh patch stays true to the first frame.
static void refresh_stale_patches(gw_drift *drift, double time_s) {
    for (int i = 0; i < drift->count; i++) {
        gw_patch fresh = {.centre = drift->patches[i].centre};
        if (time_s - drift->agreed_s[i] < STALE_S ||
            !gw_patch_fits(fresh.centre, &drift->pyramid, drift->view))
            continue;
        drift->agreed_s[i] = time_s;
        if (gw_patch_capture(&fresh, &drift->pyramid, drift->view, GW_PYRAMID_LEVELS) > MIN_FIRMNESS)
            drift->patches[i] = fresh;
    }
}

bool gw_drift_follow(gw_drift *drift, const gw_image *small, double time_s, gw_view *view, bool *found,
                     gw_error *err) {
    if (!gw_pyramid_build(&drift->pyramid, small, err)) return false;
    double share = lock_on(drift, drift->view, time_s);
    if (share == 0) share = search(drift, time_s);
    // After a jolt, the first fit may rest on one corner of the picture.
    if (share > 0 && share < 0.5) lock_on(drift, drift->view, time_s);
    *found = share > 0;
    if (*found) refresh_stale_patches(drift, time_s);
    *view = (gw_view){drift->view.turn, gw_xy_times(drift->view.shift, drift->factor)};
    return true;
}
