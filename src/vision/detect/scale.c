#include "vision/detect/scale.h"

enum { COARSE_SCALES = 3, MAX_TILES_ACROSS = 16 };

static const double MIN_STEP = 1.25;          // between scales worth telling apart
static const double EVEN_SCORE = 0.4;         // a box that scores this is about as likely false as true
static const double EVEN_COARSE_SCORE = 0.5;  // higher, since a shrunken roof looks much like a car
static const double SURE_SCORE = 0.6;
static const double PART_SHARE = 1 / 3.0;  // of a vehicle's area, at most
static const double MIN_GAIN = 1.1;        // in evidence, to be worth more tiles
static const double SOME_EVIDENCE = 0.15;  // one vehicle, fairly sure
static const double AMPLE_EVIDENCE = 3;    // six or seven, quite sure
static const double PRIOR_SIDE = 1280;     // of the scaled frame, until a vehicle has been seen
static const double FIRST_WAIT_S = 1, WAIT_GROWTH = 1.25, MAX_WAIT_S = 60;

// Finer scales go up to the frame's own resolution, each filling its tiles. Coarser ones are for a model that
// was trained from higher up than the camera is.
static void list_scales(gw_scale_search *search, const gw_detector *detector, const gw_image *frame,
                        const gw_region *region) {
    const gw_count_def *def = detector->def;
    bool is_given = def->tiles && def->scale > 0, is_open = def->tiles && !is_given;
    double *scales = search->scales;
    scales[0] = is_given ? def->scale : gw_fitting_scale(frame, detector->window);
    int count = 1;
    for (int across = 1; is_open && across <= MAX_TILES_ACROSS && count < GW_MAX_SCALES - COARSE_SCALES;
         across++) {
        double scale = fmin(1, gw_tiling_scale(frame, region, detector->window, def->tile_overlap, across));
        if (scale >= MIN_STEP * scales[count - 1]) scales[count++] = scale;
    }
    search->first_coarse = count;
    for (int halvings = 1; is_open && halvings <= COARSE_SCALES; halvings++)
        scales[count++] = scales[0] / (1 << halvings);
    search->count = count;
}

static int prior_choice(const gw_scale_search *search, const gw_image *frame) {
    int i = search->first_coarse - 1;
    while (i > 0 && search->scales[i] * fmax(frame->width, frame->height) > MIN_STEP * PRIOR_SIDE) i--;
    return i;
}

// What each scale shows in one frame.
typedef struct trial {
    gw_detections found[GW_MAX_SCALES];
    int tile_counts[GW_MAX_SCALES];
} trial;

static bool is_vehicle(const gw_detection *item, double min_score) {
    return !item->duplicate && item->kind != GW_NO_VEHICLE && item->score >= min_score;
}

// Seen from too close, a windscreen or a mirror passes for a car.
static bool is_part(gw_rectangle box, const gw_scale_search *search, const trial *now) {
    double area = box.width * box.height;
    for (int i = search->first_coarse; i < search->count; i++) {
        for (int j = 0; j < now->found[i].count; j++) {
            const gw_detection *whole = &now->found[i].items[j];
            if (is_vehicle(whole, SURE_SCORE) && area < PART_SHARE * whole->box.width * whole->box.height &&
                gw_rectangles_shared_area(box, whole->box) > area / 2)
                return true;
        }
    }
    return false;
}

// Finer scales always find more boxes, so doubtful ones must count against them.
static double evidence(const gw_scale_search *search, const trial *now, int scale, const gw_region *region,
                       double min_score) {
    double sum = 0, even_score = scale < search->first_coarse ? EVEN_SCORE : EVEN_COARSE_SCORE;
    for (int i = 0; i < now->found[scale].count; i++) {
        const gw_detection *item = &now->found[scale].items[i];
        if (is_vehicle(item, min_score) && gw_region_has(region, item->box.centre) &&
            !is_part(item->box, search, now))
            sum += item->score - even_score;
    }
    return fmax(0, sum);
}

bool gw_scale_try(gw_scale_search *search, const gw_detector *detector, const gw_image *frame,
                  const gw_region *region, double time_s, int threads, gw_detections *found, gw_error *err) {
    if (search->trials == 0) list_scales(search, detector, frame, region);
    trial now = {0};
    bool ok = true;
    for (int i = search->first_coarse; ok && i < search->count; i++)
        ok = gw_detect(detector, frame, region, search->scales[i], threads, &now.found[i],
                       &now.tile_counts[i], err);
    int prior = prior_choice(search, frame), best = 0, misses = 0;
    double *sums = search->evidence;
    for (int i = 0; ok && i < search->count; i++) {
        if (i < search->first_coarse) {
            // Finer scales cost ever more, so they are given up once they stop helping.
            if (misses >= (sums[best] >= AMPLE_EVIDENCE ? 1 : 2)) continue;
            ok = gw_detect(detector, frame, region, search->scales[i], threads, &now.found[i],
                           &now.tile_counts[i], err);
        }
        sums[i] += evidence(search, &now, i, region, detector->def->confidence);
        bool is_blind = sums[best] < SOME_EVIDENCE && sums[i] < SOME_EVIDENCE;
        bool is_better = is_blind
                             ? i <= prior
                             : sums[best] < SOME_EVIDENCE || sums[i] > MIN_GAIN * sums[best] + SOME_EVIDENCE;
        if (is_better) best = i;
        misses = i == best ? 0 : misses + !is_blind;
    }
    gw_detections replaced = *found;
    *found = now.found[best];
    now.found[best] = replaced;
    for (int i = 0; i < search->count; i++) gw_detections_free(&now.found[i]);
    search->scale = search->scales[best];
    search->tile_count = now.tile_counts[best];
    bool is_settled = search->count == 1 || sums[best] >= AMPLE_EVIDENCE;
    double wait_s = fmin(MAX_WAIT_S, FIRST_WAIT_S * pow(WAIT_GROWTH, search->trials++));
    search->next_trial_s = is_settled ? INFINITY : time_s + wait_s;
    return ok;
}
