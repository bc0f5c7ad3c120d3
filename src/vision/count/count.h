// Counts the vehicles in a video, stream or still.
#ifndef GW_VISION_COUNT_COUNT_H
#define GW_VISION_COUNT_COUNT_H

#include <stdatomic.h>
#include <time.h>

#include "base/progress.h"
#include "vision/settings.h"

enum { GW_COUNT_FORMAT = 1 };

typedef struct gw_count_job {
    const char *source;    // a path or a URL
    const char *detector;  // an ONNX file
    const char *lanes;     // LabelMe's JSON, or NULL for the whole frame
    const char *out;       // a folder, or NULL
    const time_t *start;   // the local time of the first frame, as if it were UTC; or NULL
    gw_count_def def;
    int threads;
    const atomic_bool *stop;  // or NULL; setting it ends a live stream, and cuts a file short
    gw_progress progress;
} gw_count_job;

// *summary is what summary.json holds, released with json_decref. A count that fails part of the way through
// still gives one, marked incomplete, and still writes its files.
bool gw_count(const gw_count_job *job, json_t **summary, gw_error *err);

#endif
