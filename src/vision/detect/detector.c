#include "vision/detect/detector.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { USUAL_SIDE = 640, USUAL_ORIENTED_SIDE = 1024, USUAL_STRIDE = 32, MIN_SIDE = 16, MAX_SIDE = 8192 };

static const double EDGE_PIXELS = 3;  // a box this near to a tile's edge may go on beyond it

// ---- Opening ----

typedef struct metadata {
    gw_text names, task, size, stride;
} metadata;

// The next whole number in a text such as "[640, 640]", or else `fallback`.
static int64_t next_number(const char **text, int64_t fallback) {
    char *end;
    long number = strtol(*text + strcspn(*text, "0123456789"), &end, 10);
    *text = end;
    return number > 0 ? number : fallback;
}

static bool find_window(gw_window *window, const gw_shape *input, const metadata *stated, gw_error *err) {
    const char *sizes = gw_text_string(&stated->size), *strides = gw_text_string(&stated->stride);
    bool is_oriented = strcmp(gw_text_string(&stated->task), "obb") == 0;
    int64_t height = next_number(&sizes, is_oriented ? USUAL_ORIENTED_SIDE : USUAL_SIDE);
    int64_t width = next_number(&sizes, height), stride = next_number(&strides, USUAL_STRIDE);
    const int64_t *size = input->sizes;
    if (size[2] >= 0) height = size[2];
    if (size[3] >= 0) width = size[3];
    if (input->rank != 4 || size[0] > 1 || (size[1] >= 0 && size[1] != GW_RGB) || height < MIN_SIDE ||
        width < MIN_SIDE || height > MAX_SIDE || width > MAX_SIDE || stride > MAX_SIDE) {
        return gw_shape_refuse("input", input, "a YOLO11 detector has [1,3,height,width]", err);
    }
    *window = (gw_window){(int)width, (int)height, size[2] < 0 && size[3] < 0 ? (int)stride : 0};
    return true;
}

static gw_shape input_shape(int width, int height) {
    return (gw_shape){4, {1, GW_RGB, height, width}};
}

// A file need not state the shape of its output, so the model is run to see it.
static bool find_head(gw_detector *detector, const metadata *stated, gw_error *err) {
    gw_window window = detector->window;
    gw_shape input = input_shape(window.width, window.height), shape;
    float *blank = gw_alloc((size_t)GW_RGB * window.width * window.height, sizeof *blank, err),
          *output = NULL;
    bool ok =
        blank && gw_classes_parse(&detector->head.classes, gw_text_string(&stated->names), err) &&
        detector->media->model_run(detector->model, blank, &input, &output, &shape, err) &&
        gw_head_recognise(&detector->head, gw_text_string(&stated->task), &input, output, &shape, err) &&
        gw_classes_settle(&detector->head.classes, detector->def->all_classes, err);
    free(output);
    free(blank);
    return ok;
}

static bool load(gw_detector *detector, gw_error *err) {
    const char *ending = strrchr(detector->path, '.');
    if (ending && strcmp(ending, ".pt") == 0)
        return gw_fail(err, GW_BAD_INPUT,
                       "this is a PyTorch file; convert it with `yolo export format=onnx`");
    const gw_media *media = detector->media;
    gw_shape input = {0};
    metadata stated = {0};
    gw_model_file *model = detector->model = media->model_open(detector->path, &input, err);
    bool ok = model && media->model_metadata(model, "names", &stated.names, err) &&
              media->model_metadata(model, "task", &stated.task, err) &&
              media->model_metadata(model, "imgsz", &stated.size, err) &&
              media->model_metadata(model, "stride", &stated.stride, err) &&
              find_window(&detector->window, &input, &stated, err) && find_head(detector, &stated, err);
    gw_text_free(&stated.names);
    gw_text_free(&stated.task);
    gw_text_free(&stated.size);
    gw_text_free(&stated.stride);
    return ok;
}

gw_detector *gw_detector_open(const gw_media *media, const char *path, const gw_count_def *def,
                              gw_error *err) {
    if (access(path, R_OK) != 0) {
        gw_file_fail(path, "open", err);
        return NULL;
    }
    gw_detector *detector = gw_alloc(1, sizeof *detector, err);
    if (!detector) return NULL;
    detector->media = media;
    detector->def = def;
    detector->path = path;
    if (load(detector, err)) return detector;
    gw_error_prefix(err, "%s", path);
    gw_detector_close(detector);
    return NULL;
}

void gw_detector_close(gw_detector *detector) {
    if (detector) detector->media->model_close(detector->model);
    free(detector);
}

// ---- Detecting ----

static bool is_cut(gw_rectangle box, const gw_tiles *tiles, int tile) {
    gw_bounds bounds = gw_bounds_grown(gw_rectangle_bounds(box), EDGE_PIXELS);
    int x = tiles->origins[tile].x, y = tiles->origins[tile].y;
    return (bounds.low.x < 0 && x > 0) ||
           (bounds.high.x > tiles->width && x + tiles->width < tiles->scaled_width) ||
           (bounds.low.y < 0 && y > 0) ||
           (bounds.high.y > tiles->height && y + tiles->height < tiles->scaled_height);
}

// Upright boxes end at the frame's edge. Those that lie in the padding are dropped.
static void move_to_frame(gw_detections *found, const gw_tiles *tiles, int tile, const gw_image *frame,
                          bool oriented) {
    gw_xy origin = {tiles->origins[tile].x, tiles->origins[tile].y};
    gw_view to_frame = {{1 / tiles->scale, 0}, gw_xy_times(origin, 1 / tiles->scale)};
    gw_bounds whole = {.high = {frame->width, frame->height}};
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        gw_detection detection = found->items[i];
        detection.tile = tile;
        detection.cut = is_cut(detection.box, tiles, tile);
        detection.box = gw_view_rectangle(to_frame, detection.box);
        gw_bounds seen = gw_bounds_shared(gw_rectangle_bounds(detection.box), whole);
        gw_xy size = gw_xy_minus(seen.high, seen.low);
        if (!oriented)
            detection.box = (gw_rectangle){gw_xy_between(seen.low, seen.high, 0.5), size.x, size.y, 0};
        if (size.x > 0 && size.y > 0) found->items[kept++] = detection;
    }
    found->count = kept;
}

static bool detect_in_tile(const gw_detector *detector, const gw_image *frame, const gw_tiles *tiles,
                           int tile, gw_detections *found, gw_error *err) {
    const gw_count_def *def = detector->def;
    const gw_head *head = &detector->head;
    gw_shape shape = input_shape(tiles->width, tiles->height), output_shape;
    float *input = gw_alloc((size_t)GW_RGB * tiles->width * tiles->height, sizeof *input, err),
          *output = NULL;
    bool ok =
        input && gw_tile_fill(input, tiles, tile, frame, err) &&
        detector->media->model_run(detector->model, input, &shape, &output, &output_shape, err) &&
        gw_head_decode(head, output, &output_shape, fmin(def->confidence, def->low_confidence), found, err);
    free(output);
    free(input);
    if (!ok) return gw_fail_within(err, "%s", detector->path);
    if (!head->end_to_end) gw_detections_suppress(found, def->nms_iou, head->oriented);
    move_to_frame(found, tiles, tile, frame, head->oriented);
    return true;
}

bool gw_detect(const gw_detector *detector, const gw_image *frame, const gw_region *region, double scale,
               int threads, gw_detections *found, int *tile_count, gw_error *err) {
    gw_tiles tiles;
    if (!gw_tiles_plan(&tiles, frame, region, detector->window, detector->def->tile_overlap, scale, err))
        return false;
    *tile_count = tiles.count;
    found->count = 0;
    bool ok = true;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads) if (threads > 1 && tiles.count > 1)
    for (int tile = 0; tile < tiles.count; tile++) {
        gw_detections own = {0};
        gw_error own_err;
        bool own_ok = detect_in_tile(detector, frame, &tiles, tile, &own, &own_err);
#pragma omp ordered
        {
            if (ok && !own_ok) *err = own_err;
            ok &= own_ok;
            for (int i = 0; ok && i < own.count; i++) ok = gw_detections_add(found, own.items[i], err);
        }
        gw_detections_free(&own);
    }
    if (ok) gw_detections_merge(found, detector->def->duplicate_iou, detector->head.oriented);
    return ok;
}
