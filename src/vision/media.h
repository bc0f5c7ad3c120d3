// FFmpeg and ONNX Runtime, behind one table. They are slow to load and may be missing, so the code that calls
// them (src/vision/module) is a shared module, which lies beside the program and is loaded on demand.
#ifndef GW_VISION_MEDIA_H
#define GW_VISION_MEDIA_H

#include <stdatomic.h>

#include "base/text.h"
#include "vision/image.h"

enum { GW_MAX_FRAME_SIDE = 16384, GW_MAX_TENSOR_RANK = 8 };

typedef struct gw_video_def {
    const char *source;  // a path or a URL
    const char *name;    // stands for it in messages, since a URL may hold a password
    bool is_url;
    double rate_hz;    // the first frame in each 1 / rate_hz is read
    double timeout_s;  // of a URL's silence
    bool skip_damage;  // a live stream always does
    int threads;
    const atomic_bool *stop;  // or NULL; once set, the video ends
} gw_video_def;

typedef struct gw_video_state {
    bool is_still, is_live;
    double length_s;  // as the file states it, or 0
    double time_s;    // of the frame last read, from the first
    double end_s;     // of all that has been decoded
    int damaged;      // packets and frames that were skipped
} gw_video_state;

typedef enum gw_video_result { GW_VIDEO_FRAME, GW_VIDEO_END, GW_VIDEO_FAILED } gw_video_result;

typedef struct gw_shape {
    int rank;
    int64_t sizes[GW_MAX_TENSOR_RANK];  // negative where the model leaves one open
} gw_shape;

typedef struct gw_video gw_video;
typedef struct gw_film gw_film;
typedef struct gw_model_file gw_model_file;

// Each `close` takes NULL.
typedef struct gw_media {
    const char *version;

    // Frames are RGB, upright, and all of the first one's size.
    gw_video *(*video_open)(const gw_video_def *def, gw_video_state *state, gw_error *err);
    gw_video_result (*video_read)(gw_video *video, gw_image *frame, gw_video_state *state, gw_error *err);
    void (*video_close)(gw_video *video);

    // Writes an MP4 or, for a still, a JPEG. A live one can be played even if it is never finished.
    gw_film *(*film_open)(const char *path, const gw_image *first, const gw_video_state *like, double rate_hz,
                          gw_error *err);
    bool (*film_add)(gw_film *film, const gw_image *frame, double time_s, gw_error *err);
    bool (*film_finish)(gw_film *film, gw_error *err);
    void (*film_close)(gw_film *film);

    // A model with one input. Runs take one thread each, and may overlap. *output is the model's first,
    // released with free().
    gw_model_file *(*model_open)(const char *path, gw_shape *input, gw_error *err);
    bool (*model_metadata)(const gw_model_file *model, const char *key, gw_text *value, gw_error *err);
    bool (*model_run)(const gw_model_file *model, float *input, const gw_shape *input_shape, float **output,
                      gw_shape *output_shape, gw_error *err);
    void (*model_close)(gw_model_file *model);
} gw_media;

// The module stays loaded until the process ends.
const gw_media *gw_media_load(gw_error *err);

#endif
