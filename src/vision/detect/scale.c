#include "vision/detect/scale.h"

enum { MAX_SCALES = 12, MAX_TILES_ACROSS = 16 };

static const double MIN_STEP = 1.25;       // between scales worth telling apart
static const double EVEN_SCORE = 0.4;      // a box that scores this is about as likely false as true
static const double MIN_GAIN = 1.1;        // in evidence, to be worth more tiles
static const double SOME_EVIDENCE = 0.15;  // one vehicle, fairly sure
static const double AMPLE_EVIDENCE = 3;    // six or seven, quite sure
static const double PRIOR_SIDE = 1280;     // of the scaled frame, until a vehicle has been seen
static const double FIRST_WAIT_S = 2, MAX_WAIT_S = 60;

// From the whole frame in one pass up to its own resolution, each filling its tiles.
static int list_scales(double *scales, const gw_detector *detector, const gw_image *frame,
                       const gw_region *region) {
    const gw_count_def *def = detector->def;
    bool is_given = def->tiles && def->scale > 0;
    scales[0] = is_given ? def->scale : gw_fitting_scale(frame, detector->window);
    int count = 1;
    for (int across = 1; def->tiles && !is_given && across <= MAX_TILES_ACROSS && count < MAX_SCALES;
         across++) {
        double scale = fmin(1, gw_tiling_scale(frame, region, detector->window, def->tile_overlap, across));
        if (scale >= MIN_STEP * scales[count - 1]) scales[count++] = scale;
    }
    return count;
}

// Finer scales always find more boxes, so doubtful ones must count against them.
static double evidence(const gw_detections *found, const gw_region *region, double min_score) {
    double sum = 0;
    for (const gw_detection *item = found->items; item && item < found->items + found->count; item++) {
        if (!item->duplicate && item->score >= min_score && gw_region_has(region, item->box.centre))
            sum += item->score - EVEN_SCORE;
    }
    return fmax(0, sum);
}

typedef struct trial {
    double scale, evidence;
    int tile_count;
} trial;

static double prior_scale(const double *scales, int count, const gw_image *frame) {
    while (count > 1 && scales[count - 1] * fmax(frame->width, frame->height) > MIN_STEP * PRIOR_SIDE)
        count--;
    return scales[count - 1];
}

bool gw_scale_try(gw_scale_search *search, const gw_detector *detector, const gw_image *frame,
                  const gw_region *region, double time_s, int threads, gw_detections *found, gw_error *err) {
    double scales[MAX_SCALES];
    int count = list_scales(scales, detector, frame, region), misses = 0;
    double prior = prior_scale(scales, count, frame);
    trial best = {0};
    gw_detections tried = {0};
    bool ok = true;
    for (int i = 0; ok && i < count && misses < (best.evidence >= AMPLE_EVIDENCE ? 1 : 2); i++) {
        trial now = {.scale = scales[i]};
        ok = gw_detect(detector, frame, region, now.scale, threads, &tried, &now.tile_count, err);
        now.evidence = evidence(&tried, region, detector->def->confidence);
        bool is_blind = best.evidence < SOME_EVIDENCE && now.evidence < SOME_EVIDENCE;
        bool is_better = is_blind ? now.scale <= prior
                                  : best.evidence < SOME_EVIDENCE ||
                                        now.evidence > MIN_GAIN * best.evidence + SOME_EVIDENCE;
        if (!is_better) {
            misses += !is_blind;
            continue;
        }
        gw_detections replaced = *found;
        *found = tried;
        tried = replaced;
        best = now;
        misses = 0;
    }
    gw_detections_free(&tried);
    if (search->trials++ == 0 || best.evidence > fmax(SOME_EVIDENCE, search->best_evidence)) {
        search->scale = best.scale;
        search->tile_count = best.tile_count;
        search->best_evidence = best.evidence;
    }
    search->total_evidence += best.evidence;
    bool settled = count == 1 || search->total_evidence >= AMPLE_EVIDENCE;
    search->next_trial_s = settled ? INFINITY : time_s + fmin(MAX_WAIT_S, FIRST_WAIT_S + time_s / 2);
    return ok;
}
