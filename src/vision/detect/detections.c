#include "vision/detect/detections.h"

#include <stdlib.h>

#include "base/least.h"
#include "base/memory.h"

// Shares of the smaller box that lie in the other.
static const double PART_SHARE = 0.6;    // makes a cut box a part of a whole one
static const double JOINED_SHARE = 0.3;  // makes two cut boxes one

bool gw_detections_add(gw_detections *list, gw_detection detection, gw_error *err) {
    if (!gw_reserve((void *)&list->items, &list->capacity, (size_t)list->count + 1, sizeof detection, err))
        return false;
    list->items[list->count++] = detection;
    return true;
}

void gw_detections_free(gw_detections *list) {
    free(list->items);
    *list = (gw_detections){0};
}

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static bool is_vehicle(const gw_detection *item) {
    return item->kind != GW_NO_VEHICLE;
}

static int best_first(const void *first, const void *second) {
    const gw_detection *a = first, *b = second;
    if (is_vehicle(a) != is_vehicle(b)) return is_vehicle(b) - is_vehicle(a);
    if (a->cut != b->cut) return a->cut - b->cut;
    if (a->score != b->score) return compare(b->score, a->score);
    if (a->box.centre.y != b->box.centre.y) return compare(a->box.centre.y, b->box.centre.y);
    return a->box.centre.x != b->box.centre.x ? compare(a->box.centre.x, b->box.centre.x) : a->tile - b->tile;
}

static void sort(gw_detections *list) {
    if (list->count > 1) qsort(list->items, (size_t)list->count, sizeof *list->items, best_first);
}

static double area(gw_rectangle box) {
    return box.width * box.height;
}

static double iou(gw_rectangle a, gw_rectangle b, double shared_area) {
    return shared_area / (area(a) + area(b) - shared_area);
}

static double upright_iou(gw_rectangle a, gw_rectangle b) {
    gw_xy apart = gw_xy_minus(a.centre, b.centre);
    double width = fmin((a.width + b.width) / 2 - fabs(apart.x), fmin(a.width, b.width));
    double height = fmin((a.height + b.height) / 2 - fabs(apart.y), fmin(a.height, b.height));
    return width > 0 && height > 0 ? iou(a, b, width * height) : 0;
}

// One less the Hellinger distance between Gaussians with the boxes' own moments (ProbIoU; Llerena and
// others, 2021).
static double probabilistic_iou(gw_rectangle a, gw_rectangle b) {
    double xx = 0, yy = 0, xy = 0;  // the mean of the two covariances
    for (int i = 0; i < 2; i++) {
        gw_rectangle box = i ? b : a;
        double along = box.width * box.width / 24, across = box.height * box.height / 24;
        double c = cos(box.angle_rad), s = sin(box.angle_rad);
        xx += along * c * c + across * s * s;
        yy += along * s * s + across * c * c;
        xy += (along - across) * c * s;
    }
    gw_xy d = gw_xy_minus(a.centre, b.centre);
    double determinant = xx * yy - xy * xy;
    double bhattacharyya = (yy * d.x * d.x - 2 * xy * d.x * d.y + xx * d.y * d.y) / (8 * determinant) +
                           log(determinant * 144 / (area(a) * area(b))) / 2;
    return 1 - sqrt(1 - exp(-fmax(bhattacharyya, 0)));
}

static bool are_near(gw_rectangle a, gw_rectangle b) {
    double reach = (a.width + a.height + b.width + b.height) / 2;
    return fabs(a.centre.x - b.centre.x) < reach && fabs(a.centre.y - b.centre.y) < reach;
}

// An upright box yields only to one that is kept; an oriented one, to any with a higher score.
void gw_detections_suppress(gw_detections *list, double max_iou, bool oriented) {
    sort(list);
    gw_detection *items = list->items;
    int count = gw_least(list->count, 10 * GW_MAX_DETECTIONS);
    for (int i = 0; i < count; i++) {
        for (int better = 0; better < i && !items[i].duplicate; better++) {
            gw_rectangle a = items[better].box, b = items[i].box;
            if (items[better].label != items[i].label || !are_near(a, b)) continue;
            items[i].duplicate = oriented ? probabilistic_iou(a, b) >= max_iou
                                          : !items[better].duplicate && upright_iou(a, b) > max_iou;
        }
    }
    list->count = 0;
    for (int i = 0; i < count && list->count < GW_MAX_DETECTIONS; i++) {
        if (!items[i].duplicate) items[list->count++] = items[i];
    }
}

// Where its angle wraps round, a model gives one vehicle several boxes that cross each other.
static bool cross(gw_rectangle a, gw_rectangle b) {
    return area(a) < 2 * area(b) && area(b) < 2 * area(a) && gw_rectangle_has(a, b.centre);
}

// Whether `other` shows the same vehicle as `kept`, which may grow to hold it.
static bool absorb(gw_detection *kept, const gw_detection *other, double max_iou, bool oriented) {
    double shared = gw_rectangles_shared_area(kept->box, other->box);
    bool same = iou(kept->box, other->box, shared) > max_iou || (oriented && cross(kept->box, other->box));
    if (!is_vehicle(other)) return same;
    if (other->cut && other->tile != kept->tile) {
        double share = shared / fmin(area(kept->box), area(other->box));
        same |= share > (kept->cut ? JOINED_SHARE : PART_SHARE);
        if (same && kept->cut) kept->box = gw_rectangles_joined(kept->box, other->box);
    }
    if (same && other->score > kept->score) kept->score = other->score;
    return same;
}

void gw_detections_merge(gw_detections *list, double max_iou, bool oriented) {
    sort(list);
    list->count = gw_least(list->count, GW_MAX_DETECTIONS);
    for (int i = 0; i < list->count; i++) {
        gw_detection *other = &list->items[i];
        for (gw_detection *kept = list->items; kept < other && !other->duplicate; kept++)
            other->duplicate =
                !kept->duplicate && are_near(kept->box, other->box) && absorb(kept, other, max_iou, oriented);
    }
}
