// What the files of the module share. vision/media.h describes the functions of its table.
#ifndef GW_VISION_MODULE_MODULE_H
#define GW_VISION_MODULE_MODULE_H

#include <libavutil/frame.h>
#include <libswscale/swscale.h>

#include "vision/media.h"

gw_video *gw_video_open(const gw_video_def *def, gw_video_state *state, gw_error *err);
gw_video_result gw_video_read(gw_video *video, gw_image *frame, gw_video_state *state, gw_error *err);
void gw_video_close(gw_video *video);

gw_film *gw_film_open(const char *path, const gw_image *first, const gw_video_state *like, double rate_hz,
                      gw_error *err);
bool gw_film_add(gw_film *film, const gw_image *frame, double time_s, gw_error *err);
bool gw_film_finish(gw_film *film, gw_error *err);
void gw_film_close(gw_film *film);

gw_model_file *gw_model_file_open(const char *path, gw_shape *input, gw_error *err);
bool gw_model_file_metadata(const gw_model_file *model, const char *key, gw_text *value, gw_error *err);
bool gw_model_file_run(const gw_model_file *model, float *input, const gw_shape *input_shape, float **output,
                       gw_shape *output_shape, gw_error *err);
void gw_model_file_close(gw_model_file *model);

// Keeps FFmpeg from printing, and forgets the last error that it logged on this thread.
void gw_ffmpeg_listen(void);

// That error, or "".
const char *gw_ffmpeg_complaint(void);

// Turns decoded frames into upright RGB. A zeroed struct is ready.
typedef struct gw_converter {
    struct SwsContext *scaler;
    int source[5];       // the width, height, format, range and matrix that the scaler is for
    int width, height;   // upright, of the first frame
    int32_t display[9];  // FFmpeg's display matrix; all 0 for none
    gw_image unturned;
} gw_converter;

// `exact` interpolates the colour planes, as picture viewers do.
bool gw_convert(gw_converter *converter, gw_image *image, const AVFrame *frame, bool exact, gw_error *err);
void gw_converter_free(gw_converter *converter);

#endif
