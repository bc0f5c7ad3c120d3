#include <libavutil/pixdesc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "vision/module/module.h"

enum { FIXED_ONE = 1 << 16, MIN_FRAME_SIDE = 16 };

static bool make_scaler(gw_converter *converter, const AVFrame *frame, const gw_image *image, bool exact,
                        gw_error *err) {
    int source[] = {frame->width, frame->height, frame->format, (int)frame->color_range,
                    (int)frame->colorspace};
    if (converter->scaler && memcmp(source, converter->source, sizeof source) == 0) return true;
    memcpy(converter->source, source, sizeof source);
    sws_freeContext(converter->scaler);
    converter->scaler = sws_getContext(
        frame->width, frame->height, frame->format, image->width, image->height, AV_PIX_FMT_RGB24,
        SWS_BILINEAR | (exact ? SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT : 0), NULL, NULL, NULL);
    if (!converter->scaler) {
        return gw_fail(err, GW_UNSUPPORTED, "cannot convert pixels of the format %s",
                       av_get_pix_fmt_name(frame->format));
    }
    const int *matrix = sws_getCoefficients((int)frame->colorspace);
    (void)sws_setColorspaceDetails(converter->scaler, matrix, frame->color_range == AVCOL_RANGE_JPEG, matrix,
                                   1, 0, FIXED_ONE, FIXED_ONE);
    return true;
}

// The display matrix takes (x, y) to (m[0] x + m[3] y, m[1] x + m[4] y).
static void turn_upright(gw_image *image, const gw_image *stored, const int32_t *m, bool sideways) {
    bool flip_x = (sideways ? m[1] : m[0]) < 0, flip_y = (sideways ? m[3] : m[4]) < 0;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++) {
            int from_x = sideways ? y : x, from_y = sideways ? x : y;
            if (flip_x) from_x = stored->width - 1 - from_x;
            if (flip_y) from_y = stored->height - 1 - from_y;
            memcpy(gw_pixel(image, x, y), gw_pixel(stored, from_x, from_y), GW_RGB);
        }
    }
}

bool gw_convert(gw_converter *converter, gw_image *image, const AVFrame *frame, bool exact, gw_error *err) {
    const AVFrameSideData *display = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (display && display->size >= sizeof converter->display)
        memcpy(converter->display, display->data, sizeof converter->display);
    const int32_t *m = converter->display;
    bool sideways = llabs(m[1]) > llabs(m[0]), turned = sideways || m[0] < 0 || m[4] < 0;
    if (!converter->width) {
        converter->width = sideways ? frame->height : frame->width;
        converter->height = sideways ? frame->width : frame->height;
    }
    int width = converter->width, height = converter->height;
    if (fmin(width, height) < MIN_FRAME_SIDE || fmax(width, height) > GW_MAX_FRAME_SIDE) {
        return gw_fail(err, GW_UNSUPPORTED, "the picture is %dx%d; each side must have from %d to %d pixels",
                       width, height, MIN_FRAME_SIDE, GW_MAX_FRAME_SIDE);
    }
    gw_image *target = turned ? &converter->unturned : image;
    if (!gw_image_shape(image, width, height, GW_RGB, err) ||
        !gw_image_shape(target, sideways ? height : width, sideways ? width : height, GW_RGB, err) ||
        !make_scaler(converter, frame, target, exact, err)) {
        return false;
    }
    int status =
        sws_scale(converter->scaler, (const uint8_t *const *)frame->data, frame->linesize, 0, frame->height,
                  (uint8_t *[4]){target->pixels}, (int[4]){(int)target->stride_bytes});
    if (status < 0) return gw_fail(err, GW_RUN_FAILED, "cannot convert a frame: %s", av_err2str(status));
    if (turned) turn_upright(image, target, m, sideways);
    return true;
}

void gw_converter_free(gw_converter *converter) {
    sws_freeContext(converter->scaler);
    gw_image_free(&converter->unturned);
}
