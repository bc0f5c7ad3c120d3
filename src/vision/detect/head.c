#include "vision/detect/head.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    BOX_VALUES = 4,
    END_TO_END_VALUES = 6,
    MAX_END_TO_END_BOXES = 3000,
    COCO_VALUES = 84,
    DOTA_VALUES = 20
};

bool gw_shape_refuse(const char *role, const gw_shape *shape, const char *expected, gw_error *err) {
    gw_text sizes = {0};
    for (int i = 0; i < shape->rank; i++) {
        gw_text_add(&sizes, i ? "," : "");
        gw_text_addf(&sizes, shape->sizes[i] < 0 ? "?" : "%lld", (long long)shape->sizes[i]);
    }
    gw_error_set(err, GW_UNSUPPORTED, "unknown model layout: its %s has the shape [%s], where %s", role,
                 gw_text_string(&sizes), expected);
    gw_text_free(&sizes);
    return false;
}

static bool refuse(const gw_shape *shape, gw_error *err) {
    return gw_shape_refuse("output", shape,
                           "a YOLO11 detector has [1,4+classes,N], [1,5+classes,N] with oriented boxes, or "
                           "[1,N,6] end to end; export one with `yolo export format=onnx`",
                           err);
}

// Whether a head has this many candidates: one for each cell at a run of strides from 4 to 64.
static bool is_grid(int64_t candidates, const gw_shape *input) {
    for (int first = 4; first <= 64; first *= 2) {
        int64_t cells = 0;
        for (int stride = first; stride <= 64; stride *= 2) {
            cells += (input->sizes[2] / stride) * (input->sizes[3] / stride);
            if (cells == candidates) return true;
        }
    }
    return false;
}

// In a blank picture, scores are near 0 and angles are anything.
static bool are_angles(const float *row, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += row[i] < 0 || row[i] > 1 ? INFINITY : row[i];
    return sum > 0.1 * (double)count;
}

bool gw_head_recognise(gw_head *head, const char *task, const gw_shape *input, const float *output,
                       const gw_shape *shape, gw_error *err) {
    if (shape->rank != 3 || shape->sizes[0] != 1) return refuse(shape, err);
    int64_t rows = shape->sizes[1], columns = shape->sizes[2];
    int named = head->classes.count;
    bool says_oriented = strcmp(task, "obb") == 0, says_plain = strcmp(task, "detect") == 0;
    bool has_extras = strcmp(task, "segment") == 0 && rows > BOX_VALUES + named && is_grid(columns, input);
    head->values = rows;
    if (named && !says_oriented && (rows == BOX_VALUES + named || has_extras)) return true;
    head->oriented = true;
    if (named && (says_oriented || !*task) && rows == BOX_VALUES + named + 1) return true;
    if (columns == END_TO_END_VALUES + says_oriented && rows <= MAX_END_TO_END_BOXES) {
        head->end_to_end = true;
        head->oriented = says_oriented;
        head->values = columns;
        if (!named)
            gw_classes_guess(&head->classes, (says_oriented ? DOTA_VALUES - 1 : COCO_VALUES) - BOX_VALUES,
                             says_oriented);
        return true;
    }
    bool is_known = rows == COCO_VALUES || rows == DOTA_VALUES || (rows < columns && is_grid(columns, input));
    if (named || !is_known || rows <= BOX_VALUES + says_oriented || rows > GW_MAX_LABELS)
        return refuse(shape, err);
    head->oriented =
        says_oriented || (!says_plain && rows > BOX_VALUES + 1 &&
                          (rows == DOTA_VALUES || are_angles(output + (rows - 1) * columns, columns)));
    gw_classes_guess(&head->classes, (int)rows - BOX_VALUES - head->oriented, head->oriented);
    return true;
}

static bool add(const gw_head *head, gw_rectangle box, float score, int label, gw_detections *found,
                gw_error *err) {
    gw_kind kind = head->classes.labels[label].kind;
    bool is_real = isfinite(box.centre.x + box.centre.y + box.width + box.height + box.angle_rad + score) &&
                   box.width > 0 && box.height > 0;
    if (!is_real) return true;
    return gw_detections_add(found, (gw_detection){.box = box, .score = score, .label = label, .kind = kind},
                             err);
}

// A row is two corners, or else a centre and size; then the score, the class and any angle.
static bool decode_rows(const gw_head *head, const float *output, int64_t count, double min_score,
                        gw_detections *found, gw_error *err) {
    for (const float *v = output; v < output + count * head->values; v += head->values) {
        if (!(v[4] > min_score && v[5] >= 0 && v[5] < (float)head->classes.count)) continue;
        gw_rectangle box = {{(v[0] + v[2]) / 2, (v[1] + v[3]) / 2}, v[2] - v[0], v[3] - v[1], 0};
        if (head->oriented) box = (gw_rectangle){{v[0], v[1]}, v[2], v[3], v[6]};
        if (!add(head, box, v[4], (int)v[5], found, err)) return false;
    }
    return true;
}

// A candidate takes its best class of all, so a boat with a fair score as a car is still a boat.
static bool decode_columns(const gw_head *head, const float *output, int64_t count, double min_score,
                           gw_detections *found, gw_error *err) {
    float *restrict best = gw_alloc((size_t)count, sizeof *best, err);
    if (!best) return false;
    const float *scores = output + BOX_VALUES * count;
    for (int label = 0; label < head->classes.count; label++) {
        const float *row = scores + label * count;
        for (int64_t i = 0; i < count; i++) best[i] = row[i] > best[i] ? row[i] : best[i];
    }
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        if (best[i] <= min_score) continue;
        int label = 0;
        while (scores[label * count + i] != best[i]) label++;
        const float *v = output + i;
        gw_rectangle box = {
            {v[0], v[count]}, v[2 * count], v[3 * count], head->oriented ? v[(head->values - 1) * count] : 0};
        ok = add(head, box, best[i], label, found, err);
    }
    free(best);
    return ok;
}

bool gw_head_decode(const gw_head *head, const float *output, const gw_shape *shape, double min_score,
                    gw_detections *found, gw_error *err) {
    if (shape->rank != 3 || shape->sizes[0] != 1 || shape->sizes[head->end_to_end ? 2 : 1] != head->values)
        return refuse(shape, err);
    if (head->end_to_end) return decode_rows(head, output, shape->sizes[1], min_score, found, err);
    return decode_columns(head, output, shape->sizes[2], min_score, found, err);
}
